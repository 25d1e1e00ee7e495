/* `profile ls` and `profile rm`. */
#include <errno.h>
#include <unistd.h>

#include "cli/columns.h"
#include "cli/commands/command_table.h"
#include "cli/edit/secret_list.h"
#include "cli/edit/secret_store.h"
#include "cli/logins.h"
#include "cli/prompt.h"
#include "cli/supply.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/system/io.h"

static struct {
    bool json, yes;
} options;

/* The profile in force may be the very thing that is wrong, so this opens the one that is named. */
static bool open_profile(const struct invocation *invocation, const char *name, unsigned use,
                         struct config_edit *config)
{
    struct invocation *there = arena_copy(invocation, sizeof *there);
    there->settings.value[SETTING_PROFILE] = name;
    return config_open(there, use, config);
}

static struct own_file own_file_of(const struct config_edit *config, const char *name)
{
    const struct profile *profile = &config->result->inputs.profile;
    if (strcmp(name, "default") == 0)
        return profile->main_file;
    return own_file_load(format("%s/profiles/%s", profile->config_home, name),
                         config->result->files, &(struct findings){0});
}

static enum exit_status command_profile_ls(const struct invocation *invocation)
{
    struct config_edit config;
    if (!open_profile(invocation, "default", 0, &config))
        return STATUS_FAILED;
    const struct profile *home = &config.result->inputs.profile;
    const string_list names = profile_names_with_rules(home);
    json_t *list = json_array();
    struct columns table = {0};
    columns_add(&table, TONE_HEADING, NAMES("PROFILE", "ISOLATED", "FOLDERS"));
    FOR_EACH(name, &names) {
        const string_list keys = profile_rule_keys(&home->main_file, *name);
        const struct node *isolated = node_get(own_file_of(&config, *name).root, "isolated");
        const bool is_isolated = isolated && json_is_true(isolated->typed);
        json_t *folders = json_array();
        FOR_EACH(key, &keys)
            json_array_append(folders,
                              json_from_label(folder_rule_path(text_of(*key), config.user_home)));
        json_array_append(list, json_pack("{ss so sb}", "name", *name, "folders", folders,
                                          "isolated", is_isolated));
        columns_add(&table, TONE_PLAIN,
                    NAMES(*name, is_isolated ? "yes" : "no", join(&keys, ", ")));
    }
    if (options.json)
        print_json(list);
    else
        columns_print(&table);
    return STATUS_OK;
}

/* Takes the default profile's config. */
static enum exit_status check_removable(const struct config_edit *config, const char *name)
{
    const struct profile *home = &config->result->inputs.profile;
    const string_list names = profile_names_with_rules(home);
    bool exists = false;
    FOR_EACH(other, &names) {
        const struct own_file file = own_file_of(config, *other);
        exists |= strcmp(*other, name) == 0;
        if (text_is(node_text(node_get(file.root, "extends")), name))
            return complain("the profile %s extends it; change that in %s first", *other,
                            file.path);
    }
    if (!exists)
        return complain("there is no profile \"%s\"%s", name, did_you_mean(name, &names));
    const struct saved_file active = saved_open(path_join(home->config_home, "active_profile"));
    if (text_is(text_trim(active.plain), name))
        return complain("%s names it; change that first", active.path);
    return STATUS_OK;
}

/* Hermes keeps much more in a profile's folder, and a linked folder is someone else's too. */
static enum exit_status check_folder_is_ours(const char *folder)
{
    const string_list paths = io_glob(folder, "{*,.[!.]*}");
    if (io_read_link(folder, &(const char *){0}) == 0)
        return complain("%s is a link; remove it yourself, and run this again", folder);
    FOR_EACH(path, &paths)
        if (!is_one_of(text_string(path_basename(*path)), NAMES(OWN_FILE_NAME, ".env")))
            return complain("%s is not mcpconf's to delete; move it away first", *path);
    return STATUS_OK;
}

static login_list logins_of_profile(const struct result *result)
{
    const login_list all = logins_of_home(result);
    login_list own = {0};
    FOR_EACH(login, &all)
        if (strcmp(login->profile, result->inputs.profile.name) == 0)
            *VECTOR_ADD(&own) = *login;
    return own;
}

static string_list what_would_be_lost(const struct config_edit *config)
{
    string_list losses = {0};
    const char *name;
    json_t *where, *secrets = secrets_stored(config);
    json_object_foreach(secrets, name, where)
        string_list_add(&losses, format("the secret %s", name));
    FOR_EACH_MEMBER(server, node_get(edit_root(config->own), "mcp_servers"))
        string_list_add(&losses, format("its entry \"%s\"", text_label(server->key)));
    const login_list logins = logins_of_profile(config->result);
    FOR_EACH(login, &logins)
        string_list_add(&losses, format("the login to %s", login->server));
    return losses;
}

static bool is_agreed(const struct config_edit *config)
{
    const string_list losses = what_would_be_lost(config);
    if (losses.count == 0 || options.yes)
        return true;
    say("This deletes %s.", join(&losses, ", "));
    return ask_to_go_ahead();
}

/* The files name what is in the stores, so they must stay if any of that is left. */
static bool empty_stores(const struct config_edit *config)
{
    const struct table *secrets = &config->result->inputs.secrets;
    for (void *at = table_first(secrets); at; at = table_next(secrets, at)) {
        const struct secret *item = secret_store_item(config, table_key(at).data);
        if (item && !secret_store_delete(config, item))
            return false;
    }
    const struct caller caller = caller_of(config->result, has_terminal());
    const login_list logins = logins_of_profile(config->result);
    FOR_EACH(login, &logins) {
        if (login_end(&caller, login) != STATUS_OK)
            return false;
        log_login(config->invocation, config->result, ACCESS_LOGOUT, login->server);
    }
    return true;
}

static enum exit_status remove_folder(const struct config_edit *config)
{
    const char *folder = config->result->inputs.profile.folder;
    io_remove(config->secrets.path);
    io_remove(config->own->path);
    forget_secrets(&config->state, folder, NULL);
    if (rmdir(folder) < 0 && errno != ENOENT)
        return complain("cannot remove %s: %s", folder, strerror(errno));
    return STATUS_OK;
}

static enum exit_status remove_profile(const struct config_edit *config, const char *name)
{
    struct config_edit home;
    if (!open_profile(config->invocation, "default", CONFIG_TO_EDIT, &home))
        return STATUS_FAILED;
    const string_list keys = profile_rule_keys(&home.result->inputs.profile.main_file, name);
    FOR_EACH(key, &keys)
        edit_remove_and_prune(home.main, NAMES("folders", *key, "profile"));
    if (config_check(&home) != STATUS_OK || !empty_stores(config) ||
        remove_folder(config) != STATUS_OK || config_save(&home) != STATUS_OK)
        return STATUS_FAILED;
    say("Removed the profile %s.", name);
    FOR_EACH(key, &keys)
        say("%s has no profile of its own any more.", *key);
    return STATUS_OK;
}

static enum exit_status command_profile_rm(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    if (strcmp(name, "default") == 0)
        return complain("the profile default is the home folder itself, and cannot be removed");
    struct config_edit home, config;
    if (!open_profile(invocation, "default", 0, &home) ||
        check_removable(&home, name) != STATUS_OK || !open_profile(invocation, name, 0, &config) ||
        check_folder_is_ours(config.result->inputs.profile.folder) != STATUS_OK ||
        !is_agreed(&config))
        return STATUS_FAILED;
    return remove_profile(&config, name);
}

static const struct flag ls_flags[] = {{"json", .on = &options.json}, {0}};

static const struct flag rm_flags[] = {{"yes", 'y', .on = &options.yes}, {0}};

const struct command profile_ls_command = {
    .name = "profile ls",
    .synopsis = "[--json]",
    .summary = "list the profiles, with their folders",
    .run = command_profile_ls,
    .flags = ls_flags,
};

const struct command profile_rm_command = {
    .name = "profile rm",
    .synopsis = "NAME [--yes]",
    .summary = "delete a profile, with its secrets, logins and folder rules",
    .run = command_profile_rm,
    .flags = rm_flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_profiles,
};
