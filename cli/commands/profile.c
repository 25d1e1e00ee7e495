/* `profile ls` and `profile rm`. */
#include <errno.h>
#include <unistd.h>

#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/logins.h"
#include "cli/prompt.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/system/io.h"

static struct {
    bool json, yes;
} options;

static enum exit_status command_profile_ls(const struct invocation *invocation)
{
    const struct config_edit *config = config_open_profile(invocation, "default", 0);
    const struct profile *home = config->profile;
    const string_list names = profile_names_with_rules(home);
    json_t *list = json_array();
    struct columns table = {0};
    columns_add(&table, TONE_HEADING, NAMES("PROFILE", "ISOLATED", "FOLDERS"));
    FOR_EACH(name, &names) {
        string_list keys = profile_rule_keys(&home->main_file, "folders", *name);
        const string_list remotes = profile_rule_keys(&home->main_file, "remotes", *name);
        const struct own_file own = config_file_of(config, *name);
        const bool is_isolated =
            profile_is_isolated(&home->main_file, &own, *name, &(struct findings){0});
        json_t *folders = json_array();
        FOR_EACH(key, &keys)
            json_array_append(folders,
                              json_from_label(folder_rule_path(text_of(*key), config->user_home)));
        json_array_append(list,
                          json_pack("{ss so so* sb}", "name", *name, "folders", folders, "remotes",
                                    remotes.count > 0 ? json_from_strings(&remotes) : NULL,
                                    "isolated", is_isolated));
        string_list_add_all(&keys, remotes);
        columns_add(&table, TONE_PLAIN,
                    NAMES(*name, is_isolated ? "yes" : "no", join(&keys, ", ")));
    }
    if (options.json)
        print_json(list);
    else
        columns_print(&table);
    return STATUS_OK;
}

/* `config` is the default profile's. */
static void check_removable(const struct config_edit *config, const char *name)
{
    const struct profile *home = config->profile;
    const string_list names = profile_names_with_rules(home);
    FOR_EACH(other, &names) {
        const struct own_file file = config_file_of(config, *other);
        if (text_is(node_text(node_get(file.root, "extends")), name))
            die("the profile %s extends it; change that in %s first", *other, file.path);
    }
    if (!string_list_has(&names, name))
        die("there is no profile \"%s\"%s", name, did_you_mean(name, &names));
    const struct saved_file active = saved_open(path_join(home->config_home, "active_profile"));
    if (text_is(text_trim(active.plain), name))
        die("%s names it; change that first", active.path);
}

/* Hermes keeps much more in a profile's folder, and a linked folder is someone else's too. */
static void check_folder_is_ours(const char *folder)
{
    const string_list paths = io_glob(folder, "{*,.[!.]*}");
    if (io_read_link(folder, &(const char *){0}) == 0)
        die("%s is a link; remove it yourself, and run this again", folder);
    FOR_EACH(path, &paths)
        if (!is_one_of(text_string(path_basename(*path)), NAMES(OWN_FILE_NAME, ".env")))
            die("%s is not mcpconf's to delete; move it away first", *path);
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

static void confirm_losses(const struct config_edit *config)
{
    string_list losses = {0};
    const string_list secrets = secret_names(config);
    FOR_EACH(secret, &secrets)
        string_list_add(&losses, format("the secret %s", *secret));
    FOR_EACH_MEMBER(server, node_get(edit_root(config->own), "mcp_servers"))
        string_list_add(&losses, format("its entry \"%s\"", text_label(server->key)));
    const login_list logins = logins_of_profile(config->result);
    FOR_EACH(login, &logins)
        string_list_add(&losses, format("the login to %s", login->server));
    if (losses.count > 0) {
        say("This deletes %s.", join(&losses, ", "));
        require_go_ahead();
    }
}

/* The files go last: only they say which items the profile has, should deleting one fail. */
static void delete_profile(const struct config_edit *config)
{
    const struct table *secrets = &config->result->inputs.secrets;
    for (void *at = table_first(secrets); at; at = table_next(secrets, at)) {
        const struct secret *item = secret_store_item(config, table_key(at).data);
        die_on(item ? secret_delete_item(config, item) : secret_outdate(config, table_value(at)));
    }
    const struct caller caller = caller_of(config->result, has_terminal());
    const login_list logins = logins_of_profile(config->result);
    FOR_EACH(login, &logins) {
        die_unless(login_end(&caller, login) == STATUS_OK);
        log_login(config->invocation, &(struct login_target){config->result}, ACCESS_LOGOUT,
                  login->server, NULL);
    }
    io_remove(config->secrets.path);
    io_remove(config->own->path);
    if (rmdir(config->profile->folder) < 0 && errno != ENOENT)
        die("cannot remove %s: %s", config->profile->folder, strerror(errno));
}

static enum exit_status command_profile_rm(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    if (strcmp(name, "default") == 0)
        die("the profile default is the home folder itself, and cannot be removed");
    check_removable(config_open_profile(invocation, "default", 0), name);
    const struct config_edit *config = config_open_profile(invocation, name, 0);
    check_folder_is_ours(config->profile->folder);
    if (!options.yes)
        confirm_losses(config);

    /* An entry leaves a linked file only for a command whose arguments name its server. */
    struct invocation naming = *invocation;
    naming.arguments = (string_list){0};
    FOR_EACH_MEMBER(server, node_get(edit_root(config->own), "mcp_servers"))
        string_list_add(&naming.arguments, text_string(server->key));
    struct config_edit *home = config_open_profile(&naming, "default", CONFIG_TO_EDIT);
    string_list keys = {0};
    for (const char *const *section = RULE_SECTIONS; *section; section++) {
        const string_list own = profile_rule_keys(&home->profile->main_file, *section, name);
        FOR_EACH(key, &own) {
            edit_remove_and_prune(home->main, NAMES(*section, *key, "profile"));
            string_list_add(&keys, *key);
        }
    }
    config_check(home);
    delete_profile(config);
    config_save(home);
    say("Removed the profile %s.", name);
    FOR_EACH(key, &keys)
        say("%s has no profile of its own any more.", *key);
    return STATUS_OK;
}

static const struct flag ls_flags[] = {{"json", .on = &options.json}, {0}};

static const struct flag rm_flags[] = {{"yes", 'y', .on = &options.yes}, {0}};

const struct command profile_ls_command = {
    .name = "profile ls",
    .run = command_profile_ls,
    .flags = ls_flags,
};

const struct command profile_rm_command = {
    .name = "profile rm",
    .run = command_profile_rm,
    .flags = rm_flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_profiles,
};
