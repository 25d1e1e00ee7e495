#include "cli/edit/secret_store.h"

#include "cli/supply.h"
#include "core/base/json.h"
#include "core/base/spelling.h"
#include "core/edit/dotenv_edit.h"
#include "core/system/io.h"

bool store_named(const char *name, const struct manager **store)
{
    *store = name ? manager_named(name) : NULL;
    if (!name || strcmp(name, "env") == 0 || (*store && (*store)->store_command))
        return true;
    const string_list names = string_list_of(NAMES("env", "keyring", "pass"));
    complain("there is no store \"%s\": use env, keyring or pass%s", name,
             did_you_mean(name, &names));
    return false;
}

const char *store_label(const struct home *home, const struct manager *store)
{
    return store ? store->name : home_label(home, home->secrets.path);
}

static struct secret item_for(const struct home *home, const struct manager *store,
                              const char *name)
{
    return (struct secret){name,
                           {home->own->path},
                           store,
                           store->address_for(home->result->inputs.profile.name, name),
                           .user_home = home->user_home};
}

void store_prepare_secret(struct home *home, const struct manager *store, const char *name,
                          struct text value)
{
    dotenv_put(&home->secrets, name, store ? (struct text){0} : value);
    if (!store) {
        edit_remove_and_prune(home->own, NAMES("secrets", name));
        return;
    }
    const struct member *old = edit_find(edit_root(home->own), NAMES("secrets", name));
    const bool has_options = old && node_get(old->value, "from");
    edit_put(home->own, NAMES("secrets", name, has_options ? "from" : NULL),
             json_from_label(format("%s://%s", store->name, item_for(home, store, name).address)));
}

static const char *why_unfit(const struct manager *store, struct text value)
{
    if (store->holds_one_line && text_contains(value, "\n"))
        return "it has several lines, and only the first would be read";
    return store->longest_value && value.size > store->longest_value ? "it is too long" : NULL;
}

static const char *send_and_read_back(const struct caller *caller, struct secret *item,
                                      struct text value)
{
    const struct manager *store = item->manager;
    const struct text input =
        store->holds_one_line ? text_of(format("%s\n", text_string(value))) : value;
    const char *failure =
        call_run(caller, item, store->store_command(item->address), input).failure;
    if (failure)
        return failure;
    secrets_settle(&(secret_list){&item, 1},
                   &(struct supplier){.may_fetch = true, .has_terminal = caller->has_terminal},
                   caller, &(struct files){0});
    return item->failure                     ? item->failure
           : text_equals(item->value, value) ? NULL
                                             : "it does not read back as it was sent";
}

bool store_send_secret(const struct home *home, const struct manager *store, const char *name,
                       struct text value)
{
    if (!store)
        return true;
    struct secret item = item_for(home, store, name);
    /* pass rewrites an entry in place. */
    const struct caller caller = caller_of(home->result, has_terminal());
    int *lock = secret_bar_fetches(&item, store_fetch_locks(&home->store), &caller);
    const char *failure = why_unfit(store, value);
    if (!failure)
        failure = send_and_read_back(&caller, &item, value);
    if (failure)
        complain("cannot put %s in %s: %s. %s", name, store->name, failure,
                 store == &keyring_manager
                     ? "A machine with no desktop has no keyring: use --store pass, or --store env."
                     : "Nothing was changed; --store env always works.");
    forget_secrets(&home->store, home->result->inputs.profile.folder, name);
    arena_close(lock);
    return !failure;
}

bool store_delete_secret(const struct home *home, const struct secret *secret)
{
    const struct manager *store = secret->manager;
    if (!store || !store->remove_command ||
        strcmp(secret->address, item_for(home, store, secret->name).address) != 0)
        return true;
    const struct caller caller = caller_of(home->result, has_terminal());
    const char *failure =
        call_run(&caller, secret, store->remove_command(secret->address), (struct text){0}).failure;
    if (failure)
        complain("%s may still be in %s: %s", secret->name, store->name, failure);
    return !failure;
}
