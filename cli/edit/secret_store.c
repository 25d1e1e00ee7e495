#include "cli/edit/secret_store.h"

#include "cli/supply.h"
#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/secrets/secret_store.h"
#include "core/system/io.h"

enum { MARK_DIGITS = 8 };

static const char *const store_names[] = {"env", "keyring", "pass", NULL};

bool complete_stores(const struct invocation *invocation, string_list *candidates)
{
    (void)invocation;
    *candidates = string_list_of(store_names);
    return true;
}

/* `where` starts the message. */
static bool find_store(const char *name, const char *where, const struct manager **store)
{
    *store = strcmp(name, "env") == 0 ? NULL : manager_named(name);
    if (is_one_of(name, store_names))
        return true;
    const string_list names = string_list_of(store_names);
    complain("%sthere is no store \"%s\": use env, keyring or pass%s", where, name,
             did_you_mean(name, &names));
    return false;
}

bool secret_store_named(const char *name, const struct manager **store)
{
    return find_store(name ? name : "env", "", store);
}

bool secret_store_choose(const struct config_edit *config, const char *flag,
                         const struct manager **store)
{
    struct saved_file *file =
        node_get(edit_root(config->own), "store") ? config->own : config->main;
    const struct node *key = node_get(edit_root(file), "store");
    if (flag || !key || key->kind == NODE_NULL)
        return secret_store_named(flag, store);
    return find_store(text_label(node_text(key)),
                      format("%s: ", position_label((struct position){file->path, key->line})),
                      store);
}

const char *secret_store_label(const struct config_edit *config, const struct manager *store)
{
    return store ? store->name : config_label(config, config->secrets.path);
}

static struct secret *declared(const struct config_edit *config, const char *name)
{
    return table_get(&config->result->inputs.secrets, text_of(name));
}

/* The mark keeps apart the items of home folders that share a keyring or a password store. */
static const char *new_address(const struct config_edit *config, const struct manager *store,
                               const char *name)
{
    const struct profile *profile = &config->result->inputs.profile;
    const char *home = folder_canonical(profile->config_home, &(struct files){0});
    return store->address_for(profile->name,
                              format("%s@%.*s", name, MARK_DIGITS, digest_of(text_of(home))));
}

static const char *adoption_path(const struct config_edit *config, const struct secret *item)
{
    const char *key = format("%s\n%s://%s", config->result->inputs.profile.config_home,
                             item->manager->name, item->address);
    return format("%s/adopted/%s", config->state.folder, digest_of(text_of(key)));
}

const struct secret *secret_store_item(const struct config_edit *config, const char *name)
{
    const struct secret *secret = declared(config, name);
    const struct manager *store = secret ? secret->manager : NULL;
    if (!store || !store->address_for)
        return NULL;
    /* Version 0.2 made its items without the mark. */
    const char *unmarked = store->address_for(config->result->inputs.profile.name, name);
    const bool is_ours =
        is_one_of(secret->address, NAMES(new_address(config, store, name), unmarked)) ||
        files_locate(&(struct files){0}, adoption_path(config, secret), &(struct file){0}) == 0;
    return is_ours ? secret : NULL;
}

const char *secret_store_lacks(const struct config_edit *config, const struct secret *secret)
{
    if (!secret || !secret->manager || !secret->manager->address_for)
        return NULL;
    const struct caller caller = caller_of(config->result, has_terminal());
    return secret_store_read(&caller, secret, &(struct text){0});
}

/* If the note cannot be saved, the value only gets a new address. */
void secret_store_adopt(const struct config_edit *config, const struct manager *store,
                        const char *name)
{
    const struct secret *secret = declared(config, name);
    if (!store || !secret || secret->manager != store || secret_store_item(config, name))
        return;
    const char *own = new_address(config, store, name);
    const bool differs_in_mark = strlen(secret->address) == strlen(own) &&
                                 strncmp(secret->address, own, strlen(own) - MARK_DIGITS) == 0;
    if (differs_in_mark && secret_store_lacks(config, secret))
        state_save(&config->state, adoption_path(config, secret), text_of(""));
}

/* Where a new value goes: the item that the name has in this store, else a new one. */
static struct secret item_for(const struct config_edit *config, const struct manager *store,
                              const char *name)
{
    const struct secret *old = secret_store_item(config, name);
    /* The manager runs in that file's folder, which a new profile does not have yet. */
    const bool has_folder = files_is_folder(&(struct files){0}, path_parent(config->own->path));
    return (struct secret){name,
                           {(has_folder ? config->own : config->main)->path},
                           store,
                           old && old->manager == store ? old->address
                                                        : new_address(config, store, name),
                           .user_home = config->user_home};
}

void secret_store_link(struct config_edit *config, const char *name, const char *address)
{
    struct saved_file *own = config->own;
    /* An import links many new names, and each look at the file would cost a pass over it. */
    const bool is_new =
        !declared(config, name) && !table_get(&config->result->inputs.bindings, text_of(name));
    const struct member *old = is_new ? NULL : edit_find(edit_root(own), NAMES("secrets", name));
    const struct node *keys = old ? old->value : NULL;
    if (!(keys && binding_is_in(keys)) && !(address && node_get(keys, "from"))) {
        if (address)
            edit_put(own, NAMES("secrets", name), json_from_label(address));
        else
            edit_remove_and_prune(own, NAMES("secrets", name));
        return;
    }
    if (address)
        edit_put(own, NAMES("secrets", name, "from"), json_from_label(address));
    const struct manager *manager =
        address ? manager_for_address((struct text[]){text_of(address)}) : NULL;
    if (!manager || !manager->has_accounts)
        edit_remove(own, NAMES("secrets", name, "account"));
    for (const char *const *key = address ? NAMES("command")
                                          : NAMES("command", "from", "env", "ttl", "timeout");
         *key; key++)
        edit_remove(own, NAMES("secrets", name, *key));
}

void secret_store_prepare(struct config_edit *config, const struct manager *store, const char *name,
                          struct text value)
{
    dotenv_put(&config->secrets, name, store ? (struct text){0} : value);
    const struct secret *old = secret_store_item(config, name);
    if (old && old->manager == store)
        return;
    secret_store_link(config, name,
                      store ? format("%s://%s", store->name, item_for(config, store, name).address)
                            : NULL);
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
                 store == &keyring_manager ? "Nothing was changed. Unlock the keyring, or where "
                                             "there is none, use --store pass or --store env."
                                           : "Nothing was changed; --store env always works.");
    forget_secrets(&config->state, config->result->inputs.profile.folder, name);
    arena_close(lock);
    return !failure;
}

bool secret_store_delete(const struct config_edit *config, const struct secret *item)
{
    const struct caller caller = caller_of(config->result, has_terminal());
    const char *failure = secret_store_remove(&caller, item);
    if (failure)
        complain("%s may still be in %s, as %s: %s", item->name, item->manager->name, item->address,
                 failure);
    return !failure;
}
