#include "cli/columns.h"
#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/link/links.h"
#include "cli/link/project_link.h"
#include "core/base/json.h"
#include "core/clients/known_clients.h"
#include "core/link/give_back.h"

static struct {
    bool remove, user, list, json;
} options;

static string_list linkable_clients(void)
{
    string_list names = {0};
    for (const struct client *const *client = clients; *client; client++)
        if ((*client)->linked_file)
            string_list_add(&names, (*client)->name);
    return names;
}

static enum exit_status link_project(const struct invocation *invocation)
{
    const string_list *words = &invocation->arguments;
    if (words->count == 0 || words->count > 2)
        return complain_of_usage("link takes an editor and a folder, or --user, or --list");
    const struct client *client = client_named(words->items[0]);
    const string_list editors = linkable_clients();
    if (!client || !client->linked_file)
        return complain_of_usage("link takes %s, not \"%s\"%s", join(&editors, " or "),
                                 words->items[0], client ? "; --user serves every client" : "");
    struct file folder = {argument_path(invocation, words->count > 1 ? words->items[1] : ".")};
    if (files_locate(&(struct files){0}, folder.path, &folder) < 0 || !S_ISDIR(folder.mode))
        return complain("%s is not a folder", folder.path);
    struct state state;
    if (!open_state(state_folder(invocation), &state))
        return STATUS_FAILED;
    const struct project_link link = project_link_in(&state, client, folder.path);
    return options.remove ? project_link_remove(&link) : project_link_make(invocation, &link);
}

static void add_link(json_t *links, const struct client *client, const char *path)
{
    json_array_append(links,
                      json_pack("{ss so}", "client", client->name, "path", json_from_label(path)));
}

static enum exit_status list_links(const struct invocation *invocation)
{
    struct state state;
    if (!open_state(state_folder(invocation), &state))
        return STATUS_FAILED;
    const struct link_home home = links_open(invocation, &state);
    json_t *links = json_array();
    FOR_EACH(file, &home.located) {
        const struct client_config *config =
            link_home_may_have_linked(&home, file) ? client_config_open(&home, file) : NULL;
        if (config && config->record->is_linked)
            add_link(links, file->client, file->path);
    }
    const project_link_list projects = project_links(&state);
    FOR_EACH(link, &projects)
        add_link(links, link->client, link->path);
    if (options.json) {
        print_json(links);
        return STATUS_OK;
    }
    struct columns table = {0};
    for (size_t i = 0; i < json_array_size(links); i++)
        columns_add(
            &table, TONE_PLAIN,
            NAMES(json_member_string(json_array_get(links, i), "client"),
                  links_label(&home, json_member_string(json_array_get(links, i), "path"))));
    columns_print(&table);
    return STATUS_OK;
}

static bool unlink_client(const struct link_home *home, const struct client *client)
{
    bool is_done = true;
    const config_list configs = configs_to_update(home, client, UPDATE_CHANGES);
    FOR_EACH(config, &configs) {
        config_unlink(*config);
        if (links_save(*config))
            say("mcpconf's entries are out of %s.", links_label(home, (*config)->file.path));
        else
            is_done = false;
    }
    return is_done;
}

static void tell_of_link(const struct client_config *config)
{
    const char *profile = config->record->profile;
    say("%s: %s is linked.", config->client->name, links_label(config->home, config->file.path));
    if (config->client->user_entry.has_no_workspace)
        say("  Where it does not say which folder is open, its servers use %s.",
            profile ? format("the profile %s", profile) : "the profile of your home folder");
}

/* Without --profile a file keeps the one that it has; an empty one takes that away. */
static bool link_client(const struct invocation *invocation, const struct link_home *home,
                        const struct client *client)
{
    const config_list configs = configs_to_update(home, client, UPDATE_ALL);
    if (configs.count == 0)
        say("%s is not linked: mcpconf reads its file, or it runs in a sandbox.", client->name);
    FOR_EACH(config, &configs)
        if (invocation->given[SETTING_PROFILE])
            (*config)->record->profile = invocation->settings.value[SETTING_PROFILE];
    configs_update(&configs, UPDATE_ALL);
    bool is_done = true;
    FOR_EACH(config, &configs)
        if (links_save(*config))
            tell_of_link(*config);
        else
            is_done = false;
    return is_done;
}

static enum exit_status link_user(const struct invocation *invocation)
{
    const string_list *names = &invocation->arguments;
    FOR_EACH(name, names)
        if (!client_argument(*name))
            return STATUS_USAGE;
    struct config_edit config;
    if (!config_open(invocation, CONFIG_TO_EDIT, &config))
        return STATUS_FAILED;
    struct link_home home = links_open(invocation, &config.state);
    if (!links_prepare(&home))
        return STATUS_FAILED;
    bool is_done = true, has_client = false;
    for (const struct client *const *client = clients; *client; client++) {
        if (names->count > 0 ? !is_named(*client, names) : !client_is_installed(&home, *client))
            continue;
        has_client = true;
        is_done &= options.remove ? unlink_client(&home, *client)
                                  : link_client(invocation, &home, *client);
    }
    if (!has_client && !options.remove)
        return complain(
            "no known client is installed; name one, as in: mcpconf link --user claude");
    return is_done ? STATUS_OK : STATUS_FAILED;
}

static enum exit_status command_link(const struct invocation *invocation)
{
    if (options.list && (options.remove || invocation->arguments.count > 0))
        return complain_of_usage("--list takes nothing but --json");
    if (options.json && !options.list)
        return complain_of_usage("--json goes with --list");
    if (invocation->given[SETTING_PROFILE] && !options.user)
        return complain_of_usage(
            "--profile goes with --user; `mcpconf use` gives a folder a profile");
    return (options.list ? list_links : options.user ? link_user : link_project)(invocation);
}

/* Without --user the editor comes first, and then a folder. */
static bool complete_arguments(const struct invocation *invocation, string_list *candidates)
{
    FOR_EACH(word, &invocation->arguments)
        if (strcmp(*word, "--user") == 0)
            return complete_any_client(invocation, candidates);
    FOR_EACH(word, &invocation->arguments)
        if (client_named(*word))
            return false;
    *candidates = linkable_clients();
    return true;
}

static const struct flag flags[] = {
    {"user", .on = &options.user},     PROFILE_FLAG,
    {"remove", .on = &options.remove}, {"list", .on = &options.list},
    {"json", .on = &options.json},     {0},
};

const struct command link_command = {
    .name = "link",
    .synopsis =
        "[--remove] (--user [--profile NAME] [CLIENT...] | vscode|cursor [DIR]) | --list [--json]",
    .summary = "make a client's own file, or one project's, serve the servers",
    .run = command_link,
    .flags = flags,
    .most_arguments = ANY_NUMBER,
    .complete = complete_arguments,
};
