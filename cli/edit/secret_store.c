#include "cli/edit/secret_store.h"

#include "cli/supply.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/secrets/secret_store.h"
#include "core/system/io.h"

bool complete_stores(const struct invocation *invocation, string_list *candidates)
{
    (void)invocation;
    *candidates = string_list_of(NAMES("env", "keyring", "pass"));
    return true;
}

bool secret_store_named(const char *name, const struct manager **store)
{
    *store = name ? manager_named(name) : NULL;
    if (!name || strcmp(name, "env") == 0 || (*store && (*store)->store_command))
        return true;
    const string_list names = string_list_of(NAMES("env", "keyring", "pass"));
    complain("there is no store \"%s\": use env, keyring or pass%s", name,
             did_you_mean(name, &names));
    return false;
}

const char *secret_store_label(const struct config_edit *config, const struct manager *store)
{
    return store ? store->name : config_label(config, config->secrets.path);
}

static struct secret item_for(const struct config_edit *config, const struct manager *store,
                              const char *name)
{
    /* The manager runs in that file's folder, which a new profile does not have yet. */
    const bool has_folder = files_is_folder(&(struct files){0}, path_parent(config->own->path));
    return (struct secret){name,
                           {(has_folder ? config->own : config->main)->path},
                           store,
                           store->address_for(config->result->inputs.profile.name, name),
                           .user_home = config->user_home};
}

void secret_store_prepare(struct config_edit *config, const struct manager *store, const char *name,
                          struct text value)
{
    dotenv_put(&config->secrets, name, store ? (struct text){0} : value);
    if (!store) {
        edit_remove_and_prune(config->own, NAMES("secrets", name));
        return;
    }
    const struct member *old = edit_find(edit_root(config->own), NAMES("secrets", name));
    const bool has_options = old && node_get(old->value, "from");
    edit_put(
        config->own, NAMES("secrets", name, has_options ? "from" : NULL),
        json_from_label(format("%s://%s", store->name, item_for(config, store, name).address)));
}

bool secret_store_send(const struct config_edit *config, const struct manager *store,
                       const char *name, struct text value)
{
    if (!store)
        return true;
    struct secret item = item_for(config, store, name);
    /* pass rewrites an entry in place. */
    const struct caller caller = caller_of(config->result, has_terminal());
    int *lock = secret_lock_fetch(&item, state_fetch_locks(&config->state), &caller);
    const char *failure = secret_store_write(&caller, &item, value);
    if (failure)
        complain("cannot put %s in %s: %s. %s", name, store->name, failure,
                 store == &keyring_manager
                     ? "A machine with no desktop has no keyring: use --store pass, or --store env."
                     : "Nothing was changed; --store env always works.");
    forget_secrets(&config->state, config->result->inputs.profile.folder, name);
    arena_close(lock);
    return !failure;
}

bool secret_store_delete(const struct config_edit *config, const struct secret *secret)
{
    const struct manager *store = secret->manager;
    if (!store || !store->remove_command ||
        strcmp(secret->address, item_for(config, store, secret->name).address) != 0)
        return true;
    const struct caller caller = caller_of(config->result, has_terminal());
    const char *failure = secret_store_remove(&caller, secret);
    if (failure)
        complain("%s may still be in %s: %s", secret->name, store->name, failure);
    return !failure;
}
