#include "core/edit/profile_edit.h"

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/config/home_paths.h"
#include "core/secrets/fetch.h"
#include "core/start/fetching.h"
#include "core/system/io.h"

enum { HOME_ID_DIGITS = 8 };

const char *config_label(const struct config_edit *config, const char *path)
{
    return path_with_tilde(path, config->user_home);
}

struct secret *secret_declared(const struct config_edit *config, const char *name)
{
    return table_get(&config->result->inputs.secrets, text_of(name));
}

const struct binding *secret_binding(const struct config_edit *config, const char *name)
{
    return table_get(&config->result->inputs.bindings, text_of(name));
}

const struct table *secret_env_lines(const struct config_edit *config)
{
    return &config->result->inputs.scope.items[0].by_name;
}

const struct variable *secret_env_line(const struct config_edit *config, const char *name)
{
    return table_get(secret_env_lines(config), text_of(name));
}

/* The home folder's id keeps apart the items of home folders that share a keyring or pass. */
static const char *address_in(const char *home, const struct profile *profile,
                              const struct manager *store, const char *name)
{
    return store->address_for(profile->name,
                              format("%s@%s", name, short_digest(home, HOME_ID_DIGITS)));
}

static const char *new_address(const struct config_edit *config, const struct manager *store,
                               const char *name)
{
    const char *home = folder_canonical(config->profile->config_home, &(struct files){0});
    return address_in(home, config->profile, store, name);
}

const char *secret_address(const struct secret *secret)
{
    if (secret->shared_from)
        return format("profile://%s", secret->shared_from);
    return secret->manager && secret->address
               ? format("%s://%s", secret->manager->name, secret->address)
               : NULL;
}

/* The file whose presence says that secret_store_adopt() has made the item ours. */
static const char *adoption_path(const struct config_edit *config, const struct secret *item)
{
    return state_path(&config->state, "adopted",
                      format("%s\n%s", config->profile->config_home, secret_address(item)));
}

const struct secret *secret_store_item(const struct config_edit *config, const char *name)
{
    const struct secret *secret = secret_declared(config, name);
    const struct manager *store = secret ? secret->manager : NULL;
    if (!store || !store->address_for || secret->shared_from)
        return NULL;
    /* Version 0.2 made its items without the home folder's id. */
    bool is_ours =
        strings_equal(secret->address, store->address_for(config->profile->name, name)) ||
        files_locate(&(struct files){0}, adoption_path(config, secret), &(struct file){0}) == 0;
    const string_list homes =
        home_real_paths(config->profile->config_home, &config->result->request->process.environment,
                        &(struct files){0});
    FOR_EACH(home, &homes)
        is_ours |= strings_equal(secret->address, address_in(*home, config->profile, store, name));
    return is_ours ? secret : NULL;
}

bool secret_is_stored(const struct config_edit *config, const char *name)
{
    const struct variable *line = secret_env_line(config, name);
    /* The last line of an unquoted key in base64 reads as a name whose value is only padding. */
    return secret_declared(config, name) ||
           (line && text_is_utf8(text_of(name)) && text_span(line->value, "=") < line->value.size);
}

string_list secret_names(const struct config_edit *config)
{
    const struct inputs *inputs = &config->result->inputs;
    const struct table *const tables[] = {secret_env_lines(config), &inputs->secrets,
                                          &inputs->bindings};
    string_list names = {0};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (void *at = table_first(tables[i]); at; at = table_next(tables[i], at))
            if (tables[i] == &inputs->bindings || secret_is_stored(config, table_key(at).data))
                string_list_add(&names, table_key(at).data);
    return string_list_unique(&names);
}

json_t *secret_users(const struct result *result, enum names_wanted wanted)
{
    json_t *users = json_object();
    FOR_EACH(server, &result->servers) {
        struct table seen = {0};
        FOR_EACH(use, &server->uses)
            if ((use->is_missing || wanted == ALL_NAMES) && !table_get(&seen, text_of(use->name))) {
                table_put(&seen, text_of(use->name), use);
                json_array_append(json_member_or_new(users, use->name, json_array),
                                  json_from_label(server->entry->label));
            }
    }
    return users;
}

const char *secret_name_in_folder(const char *rule, const char *name)
{
    enum { FOLDER_ID_DIGITS = 4 };
    const char *folder =
        format("IN_%s_%s", text_string(path_basename(rule)), short_digest(rule, FOLDER_ID_DIGITS));
    return format("%s_%s", reference_as_variable(text_of(folder)).data, name);
}

const char *secret_unknown(const struct config_edit *config, const char *name)
{
    const string_list names = secret_names(config);
    return format("the profile %s has no secret %s%s", config->profile->name, name,
                  secret_binding(config, name) ? "" : did_you_mean(name, &names));
}

const char *const store_names[] = {"env", "keyring", "pass", NULL};

/* Under a misspelt key, the user's choice of a manager would lose to the .env file. */
static const char *store_under_wrong_key(struct saved_file *file)
{
    FOR_EACH_MEMBER(member, edit_root(file))
        if (is_one_of(text_label(node_text(member->value)), store_names) &&
            !is_one_of(text_label(member->key), NAMES("store", "extends")) &&
            !text_starts_with(member->key, "x-"))
            return format("%s: \"%s\" means nothing here; did you mean \"store\"?",
                          position_label((struct position){file->path, member->line}),
                          text_label(member->key));
    return NULL;
}

const char *store_for_new(const struct config_edit *config, const char *flag,
                          const struct manager **store)
{
    struct saved_file *file =
        node_get(edit_root(config->own), "store") ? config->own : config->main;
    const struct node *key = node_given(edit_root(file), "store");
    const char *name = flag ? flag : key ? text_label(node_text(key)) : "env";
    const string_list names = string_list_of(store_names);
    *store = manager_named(name);
    if (flag)
        return NULL;
    if (!key || string_list_has(&names, name)) {
        const char *slip = store_under_wrong_key(config->own);
        return slip ? slip : store_under_wrong_key(config->main);
    }
    return format("%s: there is no store \"%s\": use env, keyring or pass%s",
                  position_label((struct position){file->path, key->line}), name,
                  did_you_mean(name, &names));
}

const char *secret_store_label(const struct config_edit *config, const struct manager *store)
{
    return store ? store->name : config_label(config, config->secrets.path);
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
    const struct node *keys = edit_intended(own, NAMES("secrets", name));
    /* A declaration with a binding or with options stays a map. Any other is only its address. */
    const bool stays_map = (keys && binding_is_in(keys)) || (address && node_get(keys, "from"));
    if (address)
        edit_put(own, NAMES("secrets", name, stays_map ? "from" : NULL), json_from_label(address));
    else if (!stays_map)
        edit_remove_and_prune(own, NAMES("secrets", name));
    if (!stays_map)
        return;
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

const char *secret_store_lacks(const struct config_edit *config, const struct secret *secret)
{
    if (secret && secret->manager == &profile_manager)
        return secret->failure;
    if (!secret || !secret->manager || !secret->manager->address_for)
        return NULL;
    const struct caller caller = caller_of(config->result, has_terminal());
    return secret_store_read(&caller, secret, &(struct text){0});
}

/* If the adoption cannot be saved, no harm is done: the value then gets a new address. */
void secret_store_adopt(const struct config_edit *config, const struct manager *store,
                        const char *name)
{
    const struct secret *secret = secret_declared(config, name);
    if (!store || !secret || secret->manager != store || secret->shared_from ||
        secret_store_item(config, name))
        return;
    const char *own = new_address(config, store, name);
    const bool differs_in_id = strlen(secret->address) == strlen(own) &&
                               strncmp(secret->address, own, strlen(own) - HOME_ID_DIGITS) == 0;
    if (differs_in_id && secret_store_lacks(config, secret))
        state_save(&config->state, adoption_path(config, secret), text_of(""));
}

const char *secret_outdate(const struct config_edit *config, const struct secret *secret)
{
    const int error = cache_outdate(&config->state, secret);
    return error < 0 ? format("a mount may go on serving the old value of %s: %s", secret->name,
                              state_describe_error(config->state.folder, error))
                     : NULL;
}

const char *secret_store_value(const struct config_edit *config, const struct manager *store,
                               const char *name, struct text value)
{
    if (!store)
        return NULL;
    const struct secret item = item_for(config, store, name);
    const struct caller caller = caller_of(config->result, has_terminal());
    /* pass rewrites an entry in place, so no fetch may run meanwhile. */
    int *lock = secret_lock_fetch(&item, &config->state, &caller);
    const char *failure = secret_store_write(&caller, &item, value);
    const char *not_outdated = secret_outdate(config, &item);
    arena_close(lock);
    if (!failure)
        return not_outdated;
    return format("cannot put %s in %s: %s. %s", name, store->name, failure,
                  store == &keyring_manager ? "Nothing was changed. Unlock the keyring, or where "
                                              "there is none, use --store pass or --store env."
                                            : "Nothing was changed; --store env always works.");
}

const char *secret_delete_item(const struct config_edit *config, const struct secret *item)
{
    const struct caller caller = caller_of(config->result, has_terminal());
    const char *failure = secret_store_remove(&caller, item);
    return failure ? format("%s may still be in %s, as %s: %s", item->name, item->manager->name,
                            item->address, failure)
                   : secret_outdate(config, item);
}
