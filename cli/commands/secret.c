#include "cli/mounting.h"
#include "cli/columns.h"
#include "cli/commands/command_table.h"
#include "cli/edit/secret_list.h"
#include "cli/edit/secret_value.h"
#include "cli/prompt.h"
#include "cli/supply.h"
#include "core/base/json.h"
#include "core/system/io.h"

static struct {
    const char *store;
    const char *duration;
    bool json, missing;
} options;

/* The word is not quoted: NAME=value is a likely slip. */
static bool check_name(const char *name)
{
    const bool is_valid = name[0] && !name[strspn(name, REFERENCE_NAME_CHARACTERS)];
    if (!is_valid)
        complain("a secret's name has only letters, digits, _, - and .; its value comes from stdin "
                 "or a prompt");
    return is_valid;
}

static const struct profile *profile_of(const struct config_edit *config)
{
    return &config->result->inputs.profile;
}

static struct secret *linked(const struct config_edit *config, const char *name)
{
    return table_get(&config->result->inputs.secrets, text_of(name));
}

static const struct binding *binding_of(const struct config_edit *config, const char *name)
{
    return table_get(&config->result->inputs.bindings, text_of(name));
}

static const char *servers_label(const json_t *servers)
{
    const string_list names = json_strings(servers);
    return join(&names, ", ");
}

/* Dotfiles bring the address of an item to a second machine, but not the item. */
static void add_absent_items(const struct config_edit *config, json_t *missing)
{
    json_t *stored = json_object();
    FOR_EACH(server, &config->result->servers)
        FOR_EACH(secret, &server->unfetched)
            json_array_append(json_member_or_new(stored, (*secret)->name, json_array),
                              json_from_label(server->entry->label));
    const char *name;
    json_t *servers;
    json_object_foreach(stored, name, servers) {
        const char *failure = secret_store_lacks(config, linked(config, name));
        if (failure) {
            tell("%s cannot be had: %s.", name, failure);
            json_object_set(missing, name, servers);
        }
    }
}

static enum exit_status ask_for_missing(const struct invocation *invocation)
{
    struct config_edit config;
    if (!config_open(invocation, CONFIG_FOR_HERE, &config))
        return STATUS_FAILED;
    enum exit_status status = STATUS_OK;
    const char *name;
    json_t *servers, *missing = secrets_missing(config.result);
    add_absent_items(&config, missing);
    json_object_foreach(missing, name, servers)
        if (!can_ask())
            status = complain("there is no terminal to ask for %s; pipe it to: %s", name,
                              secret_set_command_line(invocation, name));
        else if (secret_ask(invocation, options.store, name, servers_label(servers),
                            &(bool){false}) != STATUS_OK)
            return STATUS_FAILED;
    if (json_object_size(missing) == 0)
        say("The profile %s has every secret that its servers need here.",
            profile_of(&config)->name);
    return status;
}

static enum exit_status command_secret_set(const struct invocation *invocation)
{
    if (options.missing == (invocation->arguments.count > 0))
        return complain_of_usage("secret set takes a NAME, or --missing");
    if (!secret_store_named(options.store, &(const struct manager *){0}))
        return STATUS_USAGE;
    if (options.missing)
        return ask_for_missing(invocation);
    const char *name = invocation->arguments.items[0];
    return check_name(name) ? secret_set(invocation, options.store, name) : STATUS_USAGE;
}

static enum exit_status command_secret_link(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    const char *address = invocation->arguments.items[1];
    struct text rest = text_of(address);
    const struct manager *manager = manager_for_address(&rest);
    if (!check_name(name))
        return STATUS_USAGE;
    if (!manager || rest.size == 0 || !text_is_utf8(rest))
        return complain_of_usage("an address starts with one of %s", manager_schemes());
    struct config_edit config;
    if (!config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT | CONFIG_MAKES_PROFILE, &config))
        return STATUS_FAILED;
    secret_store_link(&config, name, address);
    if (secret_save(&config, name) != STATUS_OK)
        return STATUS_FAILED;
    say("%s of the profile %s now comes from %s.", name, profile_of(&config)->name, manager->name);
    secret_tell_of_binding(&config, name);
    if (table_get(&config.result->inputs.scope.items[0].by_name, text_of(name)))
        say("Its old value is still in %s, unused.", config_label(&config, config.secrets.path));
    const struct secret *item = secret_store_item(&config, name);
    if (item && (item->manager != manager || !text_is(rest, item->address)))
        say("Its old value is still in %s, unused, as %s.", item->manager->name, item->address);
    return STATUS_OK;
}

/* Adds the keys that the secret has to the item, and returns them as one cell. */
static const char *add_limits(const struct config_edit *config, const char *name, json_t *item)
{
    const struct binding *binding = binding_of(config, name);
    const struct secret *secret = linked(config, name);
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

static void add_missing(json_t *all, json_t *missing)
{
    const char *name;
    json_t *servers;
    json_object_foreach(missing, name, servers) {
        if (!json_object_get(all, name))
            json_object_set(all, name, json_pack("{ss ss}", "store", "none", "address", ""));
        json_object_set(json_object_get(all, name), "needed_by", servers);
    }
}

static const char *where_label(const struct config_edit *config, const json_t *where)
{
    const json_t *servers = json_object_get(where, "needed_by");
    return servers ? format("not set, but needed by %s", servers_label(servers))
                   : config_label(config, json_member_string(where, "address"));
}

static enum exit_status command_secret_ls(const struct invocation *invocation)
{
    struct config_edit config;
    if (!config_open(invocation, CONFIG_FOR_HERE, &config))
        return STATUS_FAILED;
    json_t *all = secrets_stored(&config);
    add_missing(all, secrets_missing(config.result));
    json_t *list = json_array();
    struct columns table = {0};
    const char *name;
    json_t *where;
    json_object_foreach(all, name, where) {
        json_t *item = json_pack("{ss}", "name", name);
        json_object_update(item, where);
        json_array_append(list, item);
        columns_add(&table, TONE_PLAIN,
                    NAMES(name, json_member_string(where, "store"), where_label(&config, where),
                          add_limits(&config, name, item)));
    }
    if (options.json)
        print_json(list);
    else
        columns_print(&table);
    return STATUS_OK;
}

static enum exit_status command_secret_rm(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    struct config_edit config;
    if (!check_name(name))
        return STATUS_USAGE;
    if (!config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT, &config))
        return STATUS_FAILED;
    if (binding_of(&config, name) && !secret_is_stored(&config, name))
        return complain("%s has no value to remove; to unbind it, edit %s", name,
                        position_label(binding_of(&config, name)->at));
    return secret_remove(&config, name);
}

/* With NULL for a name, all of the profile's. */
static void forget_once_fetched(const struct config_edit *config, const char *name)
{
    const struct caller caller = caller_of(config->result, has_terminal());
    const struct table *secrets = &config->result->inputs.secrets;
    for (void *at = table_first(secrets); at; at = table_next(secrets, at))
        if (!name || text_is(table_key(at), name))
            arena_close(
                secret_lock_fetch(table_value(at), state_fetch_locks(&config->state), &caller));
    forget_secrets(&config->state, profile_of(config)->folder, name);
}

/* The secrets that are named, or with no name those that the servers need. */
static bool forget_for_refresh(const struct config_edit *config, const string_list *names,
                               secret_list *secrets)
{
    FOR_EACH(name, names) {
        if (!json_object_get(secrets_stored(config), *name)) {
            complain_of_unknown_secret(config, *name);
            return false;
        }
        forget_once_fetched(config, *name);
        if (linked(config, *name))
            *VECTOR_ADD(secrets) = linked(config, *name);
    }
    if (names->count == 0) {
        forget_once_fetched(config, NULL);
        FOR_EACH(server, &config->result->servers)
            FOR_EACH(secret, &server->unfetched)
                *VECTOR_ADD(secrets) = *secret;
    }
    return true;
}

/* In a terminal it fetches at once, since the daemon could not prompt. */
static enum exit_status command_secret_refresh(const struct invocation *invocation)
{
    const double seconds = options.duration ? text_to_seconds(options.duration) : 0;
    if (options.duration && seconds <= 0)
        return complain_of_usage("--for takes a time such as 30m or 10h");
    struct config_edit config;
    secret_list secrets = {0};
    if ((options.duration && !automount(invocation, default_mount_folder(invocation))) ||
        !config_open(invocation, CONFIG_FOR_HERE, &config) ||
        !forget_for_refresh(&config, &invocation->arguments, &secrets))
        return STATUS_FAILED;
    struct fetch_options fetching = fetch_options_for(invocation, &config.state, MAY_PROMPT);
    fetching.keep_seconds = seconds;
    if (fetching.has_terminal || options.duration)
        result_fetch_secrets(config.result, &secrets, &fetching);
    FOR_EACH(secret, &secrets)
        if ((*secret)->failure)
            return complain("%s cannot be had: %s", (*secret)->name, (*secret)->failure);
    return STATUS_OK;
}

static const struct flag set_flags[] = {
    PROFILE_FLAG, STORE_FLAG(&options.store), {"missing", .on = &options.missing}, {0}};

static const struct flag ls_flags[] = {PROFILE_FLAG, {"json", .on = &options.json}, {0}};

static const struct flag refresh_flags[] = {PROFILE_FLAG, {"for", .value = &options.duration}, {0}};

static const struct flag profile_only[] = {PROFILE_FLAG, {0}};

const struct command secret_set_command = {
    .name = "secret set",
    .synopsis = "(NAME | --missing) [--store STORE] [--profile NAME]",
    .summary = "store a value from stdin or a prompt; STORE is env, keyring or pass",
    .run = command_secret_set,
    .flags = set_flags,
    .most_arguments = 1,
    .complete = complete_secrets,
};

const struct command secret_link_command = {
    .name = "secret link",
    .synopsis = "NAME ADDRESS [--profile NAME]",
    .summary = "take a secret from a password manager",
    .run = command_secret_link,
    .flags = profile_only,
    .fewest_arguments = 2,
    .most_arguments = 2,
    .complete = complete_secrets,
};

const struct command secret_ls_command = {
    .name = "secret ls",
    .synopsis = "[--json] [--profile NAME]",
    .summary = "list the secrets' names, and those that are needed and not set",
    .run = command_secret_ls,
    .flags = ls_flags,
    .complete = complete_secrets,
};

const struct command secret_rm_command = {
    .name = "secret rm",
    .synopsis = "NAME [--profile NAME]",
    .summary = "remove a secret",
    .run = command_secret_rm,
    .flags = profile_only,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_secrets,
};

const struct command secret_refresh_command = {
    .name = "secret refresh",
    .synopsis = "[NAME...] [--for DURATION] [--profile NAME]",
    .summary = "forget fetched values, and fetch them again",
    .run = command_secret_refresh,
    .flags = refresh_flags,
    .most_arguments = ANY_NUMBER,
    .complete = complete_secrets,
};
