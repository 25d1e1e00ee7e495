#include "cli/edit/secret_copy.h"

#include "cli/edit/secret_list.h"
#include "cli/edit/secret_value.h"
#include "cli/supply.h"
#include "core/base/json.h"
#include "core/base/path.h"

static const char *profile_name(const struct config_edit *config)
{
    return config->result->inputs.profile.name;
}

bool secret_open_target(const struct config_edit *from, const char *profile,
                        struct config_edit *target)
{
    struct invocation *there = arena_copy(from->invocation, sizeof *there);
    there->settings.value[SETTING_PROFILE] = profile;
    if (!config_open(there, 0, target))
        return false;
    if (strcmp(profile_name(target), profile_name(from)) != 0)
        return true;
    complain("%s is the profile in force here; name the one to take it from with --profile",
             profile);
    return false;
}

bool secret_check_copy(const struct config_edit *from, const struct config_edit *target,
                       const char *name)
{
    if (!secret_is_stored(from, name))
        complain_of_unknown_secret(from, name);
    else if (target && secret_is_stored(target, name))
        complain("the profile %s has its own %s; to replace it, first run: mcpconf secret rm %s "
                 "--profile %s",
                 profile_name(target), name, path_quoted(name), profile_name(target));
    else
        return true;
    return false;
}

static bool check_line(const struct config_edit *from, const char *name, struct text key,
                       const struct variable *variable)
{
    FOR_EACH(expansion, &variable->expansions)
        if (text_is(key, name) || text_is(expansion->name, name)) {
            complain("%s cannot move, because %s expands %s; write the value there first", name,
                     config_label(from, position_label(variable->at)), text_label(expansion->name));
            return false;
        }
    return true;
}

bool secret_check_leaving(const struct config_edit *from, const char *name)
{
    const struct table *variables = &from->result->inputs.scope.items[0].by_name;
    for (void *at = table_first(variables); at; at = table_next(variables, at))
        if (table_value(at) && !check_line(from, name, table_key(at), table_value(at)))
            return false;
    return true;
}

static struct secret *declared(const struct config_edit *config, const char *name)
{
    return table_get(&config->result->inputs.secrets, text_of(name));
}

/* No data after a message. */
static struct text value_of(struct config_edit *config, const char *name)
{
    struct secret *secret = declared(config, name);
    if (!secret) {
        const struct table *variables = &config->result->inputs.scope.items[0].by_name;
        return ((const struct variable *)table_get(variables, text_of(name)))->value;
    }
    const struct fetch_options options =
        fetch_options_for(config->invocation, &config->state, MAY_PROMPT);
    result_fetch_secrets(config->result, &(secret_list){&secret, 1}, &options);
    if (!secret->value.data)
        complain("%s cannot be had: %s", name,
                 secret->failure ? secret->failure : "it has no stored value");
    return secret->value;
}

/* A relative path starts at the folder of its mcpconf.yaml, so it cannot be copied as it is. */
static const char *portable_address(const struct config_edit *from, const struct secret *secret)
{
    const char *address = secret->address;
    if (secret->manager->follows_file && address[0] != '~' && !path_is_absolute(address))
        address = config_label(from, path_join(path_parent(secret->at.file), address));
    return format("%s://%s", secret->manager->name, address);
}

/* The target's own binding stays. */
static void copy_keys(struct config_edit *from, struct config_edit *target, const char *name,
                      const char *const *keys)
{
    const struct node *written = node_get(node_get(edit_root(from->own), "secrets"), name);
    const bool is_bound = table_get(&target->result->inputs.bindings, text_of(name));
    for (; *keys; keys++)
        if (node_get(written, *keys) && !(is_bound && is_one_of(*keys, NAMES("servers", "hosts"))))
            edit_put(target->own, NAMES("secrets", name, *keys),
                     node_to_json(node_get(written, *keys), NULL, NULL));
}

static enum exit_status copy_link(struct config_edit *from, struct config_edit *target,
                                  const struct secret *secret)
{
    if (!secret->manager)
        return complain("%s cannot be had: %s", secret->name, secret->failure);
    copy_keys(from, target, secret->name,
              NAMES("command", "account", "env", "ttl", "timeout", "servers", "hosts"));
    const bool has_keys = edit_find(edit_root(target->own), NAMES("secrets", secret->name));
    if (secret->address)
        edit_put(target->own, NAMES("secrets", secret->name, has_keys ? "from" : NULL),
                 json_from_label(portable_address(from, secret)));
    if (secret_save(target, secret->name) != STATUS_OK)
        return STATUS_FAILED;
    say("%s of the profile %s now comes from %s.", secret->name, profile_name(target),
        secret->manager->name);
    return STATUS_OK;
}

enum exit_status secret_copy(struct config_edit *from, struct config_edit *target,
                             const char *store, const char *name)
{
    const struct secret *secret = declared(from, name);
    if (secret && !store && !secret_store_item(from, name))
        return copy_link(from, target, secret);
    /* A value in a manager must not drop into a file only because --store was left out. */
    if (secret && !store)
        store = secret->manager->name;
    const struct text value = value_of(from, name);
    if (!value.data)
        return STATUS_FAILED;
    copy_keys(from, target, name, NAMES("servers", "hosts"));
    /* Storing a value keeps only a binding that the profile is known to have. */
    struct table *bindings = &target->result->inputs.bindings;
    const struct binding *binding = table_get(&from->result->inputs.bindings, text_of(name));
    if (binding && !table_get(bindings, text_of(name)))
        table_put(
            bindings, text_of(name),
            arena_copy(
                &(struct binding){name, {target->own->path}, binding->servers, binding->hosts},
                sizeof *binding));
    return secret_put(target, store, name, value);
}

enum exit_status secret_change_store(struct config_edit *config, const char *store,
                                     const char *name)
{
    const struct text value = value_of(config, name);
    return value.data ? secret_put(config, store, name, value) : STATUS_FAILED;
}
