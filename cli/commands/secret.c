#include "cli/columns.h"
#include "cli/commands/table.h"
#include "cli/edit/secret_store.h"
#include "cli/prompt.h"
#include "cli/supply.h"
#include "core/base/json.h"
#include "core/base/spelling.h"
#include "core/edit/dotenv_edit.h"
#include "core/system/io.h"

/* The word is not quoted: NAME=value is a likely slip. */
static bool check_name(const char *name)
{
    const bool is_valid = name[0] && !name[strspn(name, REFERENCE_NAME_CHARACTERS)];
    if (!is_valid)
        complain("a secret's name has only letters, digits, _, - and .; its value comes from stdin "
                 "or a prompt");
    return is_valid;
}

static const struct profile *profile_of(const struct home *home)
{
    return &home->result->inputs.profile;
}

static struct secret *linked(const struct home *home, const char *name)
{
    return table_get(&home->result->inputs.secrets, text_of(name));
}

static enum exit_status save_and_forget(struct home *home, const char *name)
{
    const enum exit_status status = home_save(home);
    forget_secrets(&home->store, profile_of(home)->folder, name);
    return status;
}

enum exit_status command_secret_set(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    const struct manager *store;
    if (!check_name(name) || !store_named(invocation->store, &store))
        return STATUS_USAGE;
    struct text value;
    const int error = read_secret_value(name, &value);
    if (error < 0)
        return complain("cannot read the value: %s", strerror(-error));
    if (value.size == 0 || !text_is_utf8(value) || memchr(value.data, '\0', value.size))
        return complain("the value is empty, or is not text; nothing was changed");
    struct home home;
    if (!home_open(invocation, HOME_FOR_HERE | HOME_TO_EDIT | HOME_MAKES_PROFILE, &home))
        return STATUS_FAILED;
    const struct secret *old = linked(&home, name);
    if (!invocation->store && old && !(old->manager && old->manager->store_command))
        return complain(
            "%s is linked in %s; change it in its manager, or name a --store to move it to", name,
            position_label(old->at));
    store = invocation->store || !old ? store : old->manager;
    store_prepare_secret(&home, store, name, value);
    if (home_check(&home) != STATUS_OK || !store_send_secret(&home, store, name, value) ||
        save_and_forget(&home, name) != STATUS_OK)
        return STATUS_FAILED;
    say("%s of the profile %s is in %s.", name, profile_of(&home)->name, store_label(&home, store));
    return STATUS_OK;
}

enum exit_status command_secret_link(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    const char *address = invocation->arguments.items[1];
    struct text rest = text_of(address);
    const struct manager *manager = manager_for_address(&rest);
    if (!check_name(name))
        return STATUS_USAGE;
    if (!manager || rest.size == 0 || !text_is_utf8(rest))
        return complain_of_usage("an address starts with one of %s", manager_schemes());
    struct home home;
    if (!home_open(invocation, HOME_FOR_HERE | HOME_TO_EDIT | HOME_MAKES_PROFILE, &home))
        return STATUS_FAILED;
    edit_put(home.own, NAMES("secrets", name), json_string(address));
    if (save_and_forget(&home, name) != STATUS_OK)
        return STATUS_FAILED;
    say("%s of the profile %s now comes from %s.", name, profile_of(&home)->name, manager->name);
    if (table_get(&home.result->inputs.scope.items[0].by_name, text_of(name)))
        say("Its old value is still in %s, unused.", home_label(&home, home.secrets.path));
    return STATUS_OK;
}

/* name -> where it comes from */
static json_t *all_secrets(const struct home *home)
{
    json_t *all = json_object();
    const struct table *variables = &home->result->inputs.scope.items[0].by_name;
    for (void *at = table_first(variables); at; at = table_next(variables, at)) {
        const struct variable *variable = table_value(at);
        /* A line of an unquoted key reads as a name with no value. */
        if (variable && text_is_utf8(table_key(at)) &&
            text_span(variable->value, "=") < variable->value.size)
            json_put(all, table_key(at),
                     json_pack("{ss so}", "store", "env", "address",
                               json_from_label(home->secrets.path)));
    }
    const struct table *secrets = &home->result->inputs.secrets;
    for (void *at = table_first(secrets); at; at = table_next(secrets, at)) {
        const struct secret *secret = table_value(at);
        const char *store = secret->manager ? secret->manager->name : "unknown";
        const char *address = !secret->manager  ? position_label(secret->at)
                              : secret->address ? format("%s://%s", store, secret->address)
                                                : secret->command.items[0];
        json_put(all, table_key(at),
                 json_pack("{ss so}", "store", store, "address", json_from_label(address)));
    }
    return all;
}

static enum exit_status complain_of_unknown(const struct home *home, const char *name)
{
    string_list names = {0};
    json_t *all = all_secrets(home);
    for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at))
        string_list_add(&names, json_object_iter_key(at));
    return complain("the profile %s has no secret %s%s", profile_of(home)->name, name,
                    did_you_mean(name, &names));
}

enum exit_status command_secret_ls(const struct invocation *invocation)
{
    struct home home;
    if (!home_open(invocation, HOME_FOR_HERE, &home))
        return STATUS_FAILED;
    json_t *all = all_secrets(&home);
    json_t *list = json_array();
    struct columns table = {0};
    const char *name;
    json_t *where;
    json_object_foreach(all, name, where) {
        json_t *item = json_pack("{ss}", "name", name);
        json_object_update(item, where);
        json_array_append(list, item);
        columns_add(&table, TONE_PLAIN,
                    NAMES(name, json_member_string(where, "store"),
                          home_label(&home, json_member_string(where, "address"))));
    }
    if (invocation->given & FLAG_JSON)
        print_json(list);
    else
        columns_print(&table);
    return STATUS_OK;
}

enum exit_status command_secret_rm(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    struct home home;
    if (!check_name(name))
        return STATUS_USAGE;
    if (!home_open(invocation, HOME_FOR_HERE | HOME_TO_EDIT, &home))
        return STATUS_FAILED;
    dotenv_put(&home.secrets, name, (struct text){0});
    edit_remove_and_prune(home.own, NAMES("secrets", name));
    if (!saved_is_changed(&home.secrets) && !linked(&home, name))
        return complain_of_unknown(&home, name);
    if (save_and_forget(&home, name) != STATUS_OK ||
        (linked(&home, name) && !store_delete_secret(&home, linked(&home, name))))
        return STATUS_FAILED;
    say("Removed %s from the profile %s.", name, profile_of(&home)->name);
    return STATUS_OK;
}

/* With NULL for a name, all of the profile's. */
static void forget_once_fetched(const struct home *home, const char *name)
{
    const struct caller caller = caller_of(home->result, has_terminal());
    const struct table *secrets = &home->result->inputs.secrets;
    for (void *at = table_first(secrets); at; at = table_next(secrets, at))
        if (!name || text_is(table_key(at), name))
            arena_close(
                secret_bar_fetches(table_value(at), store_fetch_locks(&home->store), &caller));
    forget_secrets(&home->store, profile_of(home)->folder, name);
}

/* In a terminal it fetches at once, since the daemon could not prompt. */
enum exit_status command_secret_refresh(const struct invocation *invocation)
{
    struct home home;
    if (!home_open(invocation, HOME_FOR_HERE, &home))
        return STATUS_FAILED;
    secret_list secrets = {0};
    FOR_EACH(name, &invocation->arguments) {
        if (!json_object_get(all_secrets(&home), *name))
            return complain_of_unknown(&home, *name);
        forget_once_fetched(&home, *name);
        if (linked(&home, *name))
            *VECTOR_ADD(&secrets) = linked(&home, *name);
    }
    if (invocation->arguments.count == 0) {
        forget_once_fetched(&home, NULL);
        FOR_EACH(server, &home.result->servers)
            FOR_EACH(secret, &server->unfetched)
                *VECTOR_ADD(&secrets) = *secret;
    }
    const struct supplier supplier = supplier_for(invocation, &home.store, MAY_PROMPT);
    if (supplier.has_terminal)
        result_supply(home.result, &secrets, &supplier);
    FOR_EACH(secret, &secrets)
        if ((*secret)->failure)
            return complain("%s cannot be had: %s", (*secret)->name, (*secret)->failure);
    return STATUS_OK;
}
