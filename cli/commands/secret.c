/* `secret set`, `link`, `ls`, `rm`, `refresh`, `cp` and `mv`. */
#include "cli/commands/command_table.h"
#include "cli/edit/secrets.h"
#include "cli/mounting.h"
#include "cli/prompt.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/spelling.h"

static struct {
    const char *store, *duration, *to;
    bool json, missing, all, here;
} options;

/* The message does not quote the word: a user may have typed NAME=value by mistake. */
static const char *name_argument(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    if (!name[0] || name[strspn(name, REFERENCE_NAME_CHARACTERS)])
        die_of_usage(
            "a secret's name has only letters, digits, _, - and .; its value comes from stdin "
            "or a prompt");
    return name;
}

static void ask_for_missing(const struct invocation *invocation)
{
    struct table open = {0};
    secrets_ask_missing(invocation, options.store, &open);
    if (!table_first(&open))
        say("The profile has every secret that its servers need here.");
    else if (!can_ask())
        die("there is no terminal to ask in; pipe each value to `mcpconf secret set NAME`");
}

static enum exit_status command_secret_set(const struct invocation *invocation)
{
    if (options.missing == (invocation->arguments.count > 0) || (options.missing && options.here))
        die_of_usage("secret set takes a NAME and perhaps --here, or --missing");
    if (options.missing) {
        ask_for_missing(invocation);
    } else {
        const char *name = name_argument(invocation);
        secret_store(invocation, options.store, name, secret_read(name),
                     SECRET_TELLS_USERS | (options.here ? SECRET_FOR_HERE : 0));
    }
    return STATUS_OK;
}

static enum exit_status command_secret_link(const struct invocation *invocation)
{
    const char *name = name_argument(invocation);
    const char *address = invocation->arguments.items[1];
    struct text rest = text_of(address);
    const struct manager *manager = manager_for_address(&rest);
    if (!manager || rest.size == 0 || !text_is_utf8(rest))
        die_of_usage("an address starts with one of %s", manager_schemes());
    struct config_edit *config = config_open(invocation, CONFIG_TO_ADD);
    const string_list profiles = profile_names(config->profile->config_home);
    if (manager == &profile_manager && text_is(rest, config->profile->name))
        die("%s is the profile in force here; profile:// takes the name of another", rest.data);
    if (manager == &profile_manager && !string_list_has(&profiles, rest.data))
        die("profile:// takes the name of another profile%s", did_you_mean(rest.data, &profiles));
    secret_store_link(config, name, address);
    secret_save(config, name,
                manager == &profile_manager ? format("now comes from the profile %s", rest.data)
                                            : format("now comes from %s", manager->name));
    if (secret_env_line(config, name))
        say("Its old value is still in %s, unused.", config_label(config, config->secrets.path));
    const struct secret *item = secret_store_item(config, name);
    if (item && (item->manager != manager || !text_is(rest, item->address)))
        say("Its old value is still in %s, unused, as %s.", item->manager->name, item->address);
    return STATUS_OK;
}

/* Starts the name's item in the list, with its store and its address. */
static json_t *item_of(const struct config_edit *config, const char *name)
{
    const struct secret *secret = secret_declared(config, name);
    const struct binding *binding = secret_binding(config, name);
    const char *store = "none", *address = binding ? position_label(binding->at) : "";
    if (secret && (secret->shared_from || secret->manager)) {
        store = secret->shared_from ? "profile" : secret->manager->name;
        address = secret_address(secret) ? secret_address(secret) : secret->command.items[0];
    } else if (secret_is_stored(config, name)) {
        store = secret ? "unknown" : "env";
        address = secret ? position_label(secret->at) : config->secrets.path;
    }
    return json_pack("{ss ss so}", "name", name, "store", store, "address",
                     json_from_label(address));
}

/* Adds the name's account and binding to its item, and returns them as one cell. */
static const char *add_limits(const struct config_edit *config, const char *name, json_t *item)
{
    const struct binding *binding = secret_binding(config, name);
    const struct secret *secret = secret_declared(config, name);
    string_list words = {0};
    if (secret && secret->account) {
        json_object_set(item, "account", json_from_label(secret->account));
        string_list_add(&words, format("account %s", secret->account));
    }
    if (binding) {
        json_object_set(item, "servers", json_from_strings(&binding->servers));
        json_object_set(item, "hosts", json_from_strings(&binding->hosts));
        string_list_add(&words, format("only for %s", binding_label(binding)));
    }
    return join(&words, ", ");
}

static enum exit_status command_secret_ls(const struct invocation *invocation)
{
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE);
    const json_t *missing = secret_users(config->result, MISSING_NAMES);
    const json_t *used = secret_users(config->result, ALL_NAMES);
    string_list names = secret_names(config);
    FOR_EACH_JSON(needed, missing)
        if (!secret_is_stored(config, needed.key) && !secret_binding(config, needed.key))
            string_list_add(&names, needed.key);
    json_t *list = json_array();
    struct columns table = {0};
    FOR_EACH(name, &names) {
        json_t *item = item_of(config, *name);
        json_array_append(list, item);
        const string_list needy = json_strings(json_object_get(missing, *name));
        const bool is_unused = !json_object_get(used, *name);
        if (needy.count > 0)
            json_object_set(item, "needed_by", json_from_strings(&needy));
        if (is_unused)
            json_object_set(item, "unused", json_true());
        const char *where = needy.count > 0
                                ? format("not set, but needed by %s", join(&needy, ", "))
                                : config_label(config, json_member_string(item, "address"));
        columns_add(&table, TONE_PLAIN,
                    NAMES(*name, json_member_string(item, "store"), where,
                          add_limits(config, *name, item), is_unused ? "unused here" : NULL));
    }
    if (options.json)
        print_json(list);
    else
        columns_print(&table);
    return STATUS_OK;
}

static void remove_here(struct config_edit *config, const char *name)
{
    const char *const *path = NAMES("folders", config_rule_here(config), "secrets", name);
    const struct node *written = edit_intended(config->main, path);
    if (!written)
        die("%s has no %s of its own", config_label(config, folder_here(config->invocation)), name);
    const char *alias = text_string(node_text(written));
    edit_remove_and_prune(config->main, path);
    /* A name that the user has written there may serve other folders too. */
    if (starts_with(alias, "IN_") && secret_is_stored(config, alias))
        secret_remove(config, alias);
    else
        config_save(config);
}

static enum exit_status command_secret_rm(const struct invocation *invocation)
{
    const char *name = name_argument(invocation);
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT);
    if (options.here)
        remove_here(config, name);
    else if (secret_binding(config, name) && !secret_is_stored(config, name))
        die("%s has no value to remove; to unbind it, edit %s", name,
            position_label(secret_binding(config, name)->at));
    else
        secret_remove(config, name);
    return STATUS_OK;
}

/* Drops the cached values of these names, or of all. Gives the secrets to fetch again. */
static secret_list forget(const struct config_edit *config, const string_list *named)
{
    const string_list names = named->count > 0 ? *named : secret_names(config);
    secret_list secrets = {0};
    FOR_EACH(name, &names) {
        if (!secret_is_stored(config, *name) && !secret_binding(config, *name))
            die_on(secret_unknown(config, *name));
        die_on(secret_outdate(config, secret_declared(config, *name)));
        if (named->count > 0 && secret_declared(config, *name))
            *VECTOR_ADD(&secrets) = secret_declared(config, *name);
    }
    if (named->count == 0)
        FOR_EACH(server, &config->result->servers)
            FOR_EACH(secret, &server->unfetched)
                *VECTOR_ADD(&secrets) = *secret;
    return secrets;
}

/* In a terminal it fetches at once, since the daemon could not prompt. */
static enum exit_status command_secret_refresh(const struct invocation *invocation)
{
    const double seconds = options.duration ? text_to_seconds(options.duration) : 0;
    if (options.duration && seconds <= 0)
        die_of_usage("--for takes a time such as 30m or 10h");
    if (options.duration)
        automount(invocation, default_mount_folder(invocation));
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE);
    const secret_list secrets = forget(config, &invocation->arguments);
    struct fetch_options fetching = fetch_options_for(config->result->request, MAY_PROMPT);
    fetching.keep_seconds = seconds;
    if (fetching.has_terminal || options.duration)
        result_fetch_secrets(config->result, &secrets, &fetching);
    FOR_EACH(secret, &secrets)
        if ((*secret)->failure)
            die("%s cannot be had: %s", (*secret)->name, (*secret)->failure);
    return STATUS_OK;
}

static const struct flag set_flags[] = {PROFILE_FLAG,
                                        STORE_FLAG(&options.store),
                                        {"missing", .on = &options.missing},
                                        {"here", .on = &options.here},
                                        {0}};

static const struct flag rm_flags[] = {PROFILE_FLAG, {"here", .on = &options.here}, {0}};

static const struct flag ls_flags[] = {PROFILE_FLAG, {"json", .on = &options.json}, {0}};

static const struct flag refresh_flags[] = {PROFILE_FLAG, {"for", .value = &options.duration}, {0}};

static const struct flag profile_only[] = {PROFILE_FLAG, {0}};

const struct command secret_set_command = {
    .name = "secret set",
    .run = command_secret_set,
    .flags = set_flags,
    .most_arguments = 1,
    .complete = complete_secrets,
};

const struct command secret_link_command = {
    .name = "secret link",
    .run = command_secret_link,
    .flags = profile_only,
    .fewest_arguments = 2,
    .most_arguments = 2,
    .complete = complete_secrets,
};

const struct command secret_ls_command = {
    .name = "secret ls",
    .run = command_secret_ls,
    .flags = ls_flags,
    .complete = complete_secrets,
};

const struct command secret_rm_command = {
    .name = "secret rm",
    .run = command_secret_rm,
    .flags = rm_flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_secrets,
};

const struct command secret_refresh_command = {
    .name = "secret refresh",
    .run = command_secret_refresh,
    .flags = refresh_flags,
    .most_arguments = ANY_NUMBER,
    .complete = complete_secrets,
};

/* `secret cp` and `secret mv`. */

/*
 * Gives the names that `--all` moves: those that we have put in another store. What the user has
 * linked stays in its manager.
 */
static string_list names_in_other_stores(const struct config_edit *config)
{
    const char *source = profile_source_in(config->profile->config_home, config->result->files);
    if (source && text_is(path_basename(source), "config.yaml") &&
        strcmp(options.store, "env") != 0)
        die("Hermes reads %s too, and no other store; name the secrets to move",
            config_label(config, config->secrets.path));
    const string_list all = secret_names(config);
    string_list names = {0};
    FOR_EACH(name, &all) {
        const struct secret *item = secret_store_item(config, *name);
        const bool is_in_env = !secret_declared(config, *name) && secret_is_stored(config, *name);
        if ((item || is_in_env) && strcmp(item ? item->manager->name : "env", options.store) != 0)
            string_list_add(&names, *name);
    }
    return names;
}

static enum exit_status copy_or_move(const struct invocation *invocation,
                                     enum secrets_transfer transfer)
{
    if (options.to && !profile_name_is_valid(text_of(options.to)))
        die_of_usage("--to takes a profile's name; for a store, use --store");
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT);
    const string_list names =
        options.all ? names_in_other_stores(config) : string_list_unique(&invocation->arguments);
    if (names.count == 0)
        say("The profile %s has no secret to move.", config->profile->name);
    secrets_transfer(config, &names, options.to, options.store, transfer);
    return STATUS_OK;
}

static enum exit_status command_secret_cp(const struct invocation *invocation)
{
    if (!options.to)
        die_of_usage("secret cp needs --to PROFILE");
    return copy_or_move(invocation, SECRETS_COPY);
}

static enum exit_status command_secret_mv(const struct invocation *invocation)
{
    if (options.all == (invocation->arguments.count > 0) || (options.all && options.to) ||
        (!options.to && !options.store))
        die_of_usage(
            "secret mv takes NAME... --to PROFILE, or NAME... or --all with --store STORE");
    return copy_or_move(invocation, SECRETS_MOVE);
}

static const struct flag cp_flags[] = {PROFILE_FLAG,
                                       STORE_FLAG(&options.store),
                                       {"to", .value = &options.to, .complete = complete_profiles},
                                       {0}};

static const struct flag mv_flags[] = {PROFILE_FLAG,
                                       STORE_FLAG(&options.store),
                                       {"to", .value = &options.to, .complete = complete_profiles},
                                       {"all", .on = &options.all},
                                       {0}};

const struct command secret_cp_command = {
    .name = "secret cp",
    .run = command_secret_cp,
    .flags = cp_flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .complete = complete_secrets,
};

const struct command secret_mv_command = {
    .name = "secret mv",
    .run = command_secret_mv,
    .flags = mv_flags,
    .most_arguments = ANY_NUMBER,
    .complete = complete_secrets,
};
