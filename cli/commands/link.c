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

static void link_project(const struct invocation *invocation)
{
    const string_list *words = &invocation->arguments;
    if (words->count == 0 || words->count > 2)
        die_of_usage("link takes an editor and a folder, or --user, or --list");
    const struct client *client = client_named(words->items[0]);
    const string_list editors = linkable_clients();
    if (!client || !client->linked_file)
        die_of_usage("link takes %s, not \"%s\"%s", join(&editors, " or "), words->items[0],
                     client ? "; --user serves every client" : "");
    struct file folder = {argument_path(invocation, words->count > 1 ? words->items[1] : ".")};
    if (files_locate(&(struct files){0}, folder.path, &folder) < 0 || !S_ISDIR(folder.mode))
        die("%s is not a folder", folder.path);
    const struct project_link link =
        project_link_in(require_state(invocation), client, folder.path);
    if (options.remove)
        project_link_remove(&link);
    else
        project_link_make(invocation, &link);
}

static void list_links(const struct invocation *invocation)
{
    const struct state *state = require_state(invocation);
    const struct link_home home = links_open(invocation, state);
    found_list linked = {0};
    FOR_EACH(file, &home.located) {
        const struct arena_mark mark = arena_mark();
        const bool is_linked = !file->is_backup && link_home_has_touched(&home, file) &&
                               linked_file_open(&home, file)->record->is_linked;
        arena_rewind(mark);
        if (is_linked)
            *VECTOR_ADD(&linked) = *file;
    }
    const project_link_list projects = project_links(state);
    FOR_EACH(link, &projects)
        *VECTOR_ADD(&linked) = (struct found_file){link->path, .client = link->client};
    json_t *list = json_array();
    struct columns table = {0};
    FOR_EACH(file, &linked) {
        json_array_append(list, json_pack("{ss so}", "client", file->client->name, "path",
                                          json_from_label(file->path)));
        columns_add(&table, TONE_PLAIN, NAMES(file->client->name, links_label(&home, file->path)));
    }
    if (options.json)
        print_json(list);
    else
        columns_print(&table);
}

static bool unlink_client(const struct link_home *home, const struct client *client)
{
    bool is_done = true;
    const linked_file_list files = linked_files_of(home, client, FILES_LINKED);
    FOR_EACH(file, &files) {
        eject_only_entries(*file);
        if (links_save(*file))
            say("mcpconf's entries are out of %s.", links_label(home, (*file)->saved.path));
        else
            is_done = false;
    }
    return is_done;
}

/* Without --profile a file keeps the one that it has; an empty one takes that away. */
static bool link_client(const struct invocation *invocation, const struct link_home *home,
                        const struct client *client)
{
    const linked_file_list files = linked_files_of(home, client, FILES_TO_LINK);
    if (files.count == 0)
        say("%s is not linked: mcpconf reads its file, or it runs in a sandbox.", client->name);
    FOR_EACH(file, &files)
        if (invocation->given[SETTING_PROFILE])
            (*file)->record->profile = invocation->settings.value[SETTING_PROFILE];
    if (!links_update(home, &files, (struct update){UPDATE_ALL}))
        return false;
    FOR_EACH(file, &files) {
        const char *profile = (*file)->record->profile;
        say("%s: %s is linked.", client->name, links_label(home, (*file)->saved.path));
        if (client->starter.folder_sign != BY_DIRECTORY)
            say("  Where it does not say which folder is open, its servers use %s.",
                profile ? format("the profile %s", profile) : "the profile of your home folder");
    }
    return true;
}

static enum exit_status link_user(const struct invocation *invocation)
{
    const string_list *names = &invocation->arguments;
    FOR_EACH(name, names)
        if (!client_argument(*name))
            return STATUS_USAGE;
    const struct link_home home =
        links_open(invocation, &config_open(invocation, CONFIG_TO_EDIT)->state);
    bool is_done = true, has_client = false;
    for (const struct client *const *client = clients; *client; client++) {
        if (names->count > 0 ? !string_list_has(names, (*client)->name)
                             : !client_is_installed(&home, *client))
            continue;
        has_client = true;
        const struct arena_mark mark = arena_mark();
        is_done &= options.remove ? unlink_client(&home, *client)
                                  : link_client(invocation, &home, *client);
        arena_rewind(mark);
    }
    if (!has_client && !options.remove)
        die("no known client is installed; name one, as in: mcpconf link --user claude");
    return is_done ? STATUS_OK : STATUS_FAILED;
}

static enum exit_status command_link(const struct invocation *invocation)
{
    if (options.list && (options.remove || invocation->arguments.count > 0))
        die_of_usage("--list takes nothing but --json");
    if (options.json && !options.list)
        die_of_usage("--json goes with --list");
    if (invocation->given[SETTING_PROFILE] && !options.user)
        die_of_usage("--profile goes with --user; `mcpconf use` gives a folder a profile");
    if (options.user && !options.list)
        return link_user(invocation);
    (options.list ? list_links : link_project)(invocation);
    return STATUS_OK;
}

/* Without --user the editor comes first, and then a folder. */
static bool complete_arguments(const struct invocation *invocation, string_list *candidates)
{
    if (string_list_has(&invocation->arguments, "--user"))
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
    .run = command_link,
    .flags = flags,
    .most_arguments = ANY_NUMBER,
    .complete = complete_arguments,
};
