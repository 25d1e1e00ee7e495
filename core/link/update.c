#include "core/link/update.h"

#include "core/clients/client_servers.h"
#include "core/base/json.h"
#include "core/link/passed_variables.h"
#include "core/link/entry_keys.h"
#include "core/link/entry_writer.h"
#include "core/link/original.h"

static bool is_same(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) == 0 : one == other;
}

/* The entries that a file has. */

void entry_note_offer(struct recorded_entry *entry, const struct client *client,
                      const struct offer *offer)
{
    const struct definition *definition = definition_for(&offer->definitions, entry->profile);
    entry->definition = definition->digest;
    entry->name = offer->name;
    entry->mark = offer->mark;
    entry->is_on = offer->is_on;
    entry->settings = settings_of(client, definition);
}

static bool has_entry_for(const struct client_config *config, const char *server,
                          const char *folder)
{
    FOR_EACH(entry, &config->record->entries)
        if (is_same((*entry)->server, server) && is_same((*entry)->folder, folder))
            return true;
    return false;
}

struct offer entry_offer(const struct client_config *config, struct recorded_entry *entry)
{
    const struct catalog *catalog = &config->home->catalog;
    const bool is_gone = catalog_find(catalog, entry->server, entry->folder).count == 0;
    const string_list *alike = is_gone && entry->definition
                                   ? table_get(&catalog->by_digest, text_of(entry->definition))
                                   : NULL;
    for (size_t i = 0; alike && i < alike->count; i++) {
        const struct offer offer =
            catalog_offer(catalog, config->client, alike->items[i], entry->folder);
        if (offer.first && !has_entry_for(config, offer.server, entry->folder) &&
            !table_get(&config->record->left_out, text_of(offer.server))) {
            entry->server = offer.server;
            return offer;
        }
    }
    return catalog_offer(catalog, config->client, entry->server, entry->folder);
}

bool entry_is_intact(struct client_config *config, const struct recorded_entry *entry)
{
    if (entry->state == ENTRY_CALLS_EXEC)
        return client_config_call(config, entry->path, &(struct exec_call){0});
    json_t *keys = client_config_entry(config, entry->path);
    return entry->state == ENTRY_IS_DIRECT && keys &&
           is_same(entry->direct_keys, start_keys_digest(config->client, keys));
}

/* NULL if the entry would hold a secret, or the client cannot take it. */
static json_t *direct_keys(const struct client_config *config, const struct recorded_entry *entry,
                           const struct offer *offer)
{
    const struct definition *definition = definition_for(&offer->definitions, entry->profile);
    json_t *original = entry->original && is_same(entry->original_of, definition->digest)
                           ? original_filled(entry->original, NULL)
                           : NULL;
    if (original)
        return start_keys_of(config->client, original);
    FOR_EACH(part, &definition->server.parts)
        if (!role_traits(part->role)->is_tuning && value_needs_hiding(part->value) &&
            definition->server.uses.count == 0)
            return NULL;
    return native_keys(config->client, definition,
                       &(struct native_options){&definition->context->inputs});
}

/* The user may have given our entry variables of their own. */
static json_t *renewed_exec_keys(const struct client_config *config, const struct offer *offer,
                                 json_t *keys)
{
    const struct client *client = config->client;
    json_t *start = exec_keys(config, offer, keys);
    json_t *others = variables_not_carried(client, keys);
    if (others)
        json_object_update(json_member_or_new(start, env_key_of(client), json_object), others);
    return start;
}

/* A URL in the file would serve every folder and profile, so another server goes through `exec`. */
static bool is_everywhere(const struct catalog *catalog, const struct offer *offer)
{
    return !offer->first->folder && offer->first->context->inputs.profile.name ==
                                        catalog->profiles.items[0]->inputs.profile.name;
}

static bool can_be_bridged(const struct offer *offer)
{
    const struct server *server = &offer->first->server;
    return !offer->is_direct ||
           (!server_part(server, ROLE_BRIDGE) && !server_part(server, ROLE_HEADERS_HELPER) &&
            (server->transport == TRANSPORT_HTTP || server->transport == TRANSPORT_SSE));
}

struct updater {
    struct client_config *config;
    enum update_kind kind;
    struct originals originals;
    path_list touched;
    bool cuts_users_text; /* That may hold a secret, so the pass's bytes are not recorded. */
};

static json_t *with_route(struct updater *updater, struct recorded_entry *entry,
                          const struct offer *offer, json_t *keys)
{
    struct client_config *config = updater->config;
    const struct client *client = config->client;
    const bool is_changed = entry->mark && !is_same(entry->mark, offer->mark);
    const bool was_direct = entry->state == ENTRY_IS_DIRECT;
    const bool may_be_direct = was_direct || entry->origin == FROM_CLIENT ||
                               is_everywhere(&config->home->catalog, offer) ||
                               !can_be_bridged(offer);
    json_t *direct =
        is_changed && offer->is_direct && may_be_direct ? direct_keys(config, entry, offer) : NULL;
    if (direct) {
        updater->cuts_users_text |= was_direct;
        entry->state = ENTRY_IS_DIRECT;
        return with_start_keys(client, keys, direct);
    }
    if (was_direct && !is_changed)
        return keys;
    if (was_direct && entry->origin == FROM_CLIENT && !entry->original) {
        updater->originals.inputs = &offer->first->context->inputs;
        entry->original = original_of(&updater->originals, config, entry->path, offer->first,
                                      start_keys_of(client, keys));
        entry->original_of = entry->definition;
    } else {
        updater->cuts_users_text |= was_direct && !entry->original;
    }
    struct exec_call call = {0};
    client_config_call(config, entry->path, &call);
    entry->state = ENTRY_CALLS_EXEC;
    if (was_direct || updater->kind == UPDATE_ALL || !is_same(call.server, entry->server))
        return with_start_keys(client, keys, renewed_exec_keys(config, offer, keys));
    carry_servers_variables(client, offer, keys);
    return keys;
}

/* `exec` applies a filter itself, so an entry that calls it gets none that could go stale. */
static void apply_settings(const struct client *client, const struct recorded_entry *entry,
                           json_t *former, json_t *keys)
{
    const char *key;
    json_t *value;
    json_object_foreach(former, key, value)
        if (!json_object_get(entry->settings, key) && json_equal(value, json_object_get(keys, key)))
            json_object_del(keys, key);
    json_object_foreach(entry->settings, key, value) {
        const bool is_needless = entry->state == ENTRY_CALLS_EXEC && is_filter_key(client, key) &&
                                 (!json_object_get(keys, key) || entry->origin != FROM_CLIENT);
        if (!json_equal(value, json_object_get(former, key)) && !is_needless)
            json_object_set(keys, key, value);
    }
    json_object_update_missing(keys, required_keys(client, path_last(entry->path)));
}

/* Returns NULL if the entry leaves the file. It stays if it has anything of the user's. */
static json_t *with_switch(const struct client *client, struct recorded_entry *entry, json_t *keys)
{
    const bool is_bare = !has_users_keys(client, keys, entry->settings);
    const bool keeps_place = entry->origin == FROM_CLIENT &&
                             (client->user_entry.switch_key || entry->state == ENTRY_IS_DIRECT);
    if (!entry->is_on && is_bare && !keeps_place) {
        entry->state = ENTRY_IS_PARKED;
        return NULL;
    }
    switch_entry(client, keys, entry->is_on);
    return keys;
}

static void rename_entry(struct client_config *config, struct recorded_entry *entry, json_t *keys)
{
    const char *const *path = path_with_last(entry->path, entry->name);
    if (client_config_entry(config, path))
        return;
    client_config_put(config, entry->path, NULL);
    struct recorded_entry *moved = client_config_record(config, path, entry->server);
    *moved = *entry;
    moved->path = path;
    entry->state = ENTRY_IS_FORGOTTEN;
    if (config->client->user_entry.repeats_name)
        json_object_set(keys, "name", json_from_label(moved->name));
    client_config_put(config, path, keys);
}

static void update_entry(struct updater *updater, struct recorded_entry *entry,
                         const struct offer *offer)
{
    struct client_config *config = updater->config;
    const struct recorded_entry former = *entry;
    json_t *keys = with_route(updater, entry, offer, client_config_entry(config, entry->path));
    entry_note_offer(entry, config->client, offer);
    if (former.mark && !json_equal(former.settings, entry->settings))
        apply_settings(config->client, entry, former.settings, keys);
    entry->direct_keys =
        entry->state == ENTRY_IS_DIRECT ? start_keys_digest(config->client, keys) : NULL;
    if (former.mark && former.is_on != entry->is_on)
        keys = with_switch(config->client, entry, keys);
    client_config_put(config, entry->path, keys);
    *VECTOR_ADD(&updater->touched) = entry->path;
    if (keys && former.mark && !is_same(former.name, entry->name)) {
        rename_entry(config, entry, keys);
        updater->cuts_users_text = true;
    }
}

static void follow(struct updater *updater, struct recorded_entry *entry)
{
    struct client_config *config = updater->config;
    if (entry->state == ENTRY_WAS_CLEANED || entry->state == ENTRY_IS_FORGOTTEN)
        return;
    const struct offer offer = entry_offer(config, entry);
    const bool is_intact = entry_is_intact(config, entry);
    if (offer.first && is_intact) {
        update_entry(updater, entry, &offer);
    } else if (is_intact && (entry->mark || updater->kind == UPDATE_ALL)) {
        client_config_put(config, entry->path, NULL);
        entry->state = ENTRY_IS_FORGOTTEN;
        updater->cuts_users_text = true;
    } else if (!is_intact && (entry->state != ENTRY_IS_PARKED || !offer.first)) {
        table_put(&config->record->left_out, text_of(entry->server), entry);
        entry->state = ENTRY_IS_FORGOTTEN;
    }
}

/* The entries that a file lacks. */

static struct text in_folder(const char *server, const char *folder)
{
    return text_of(format("%zu %s%s", strlen(server), server, folder ? folder : ""));
}

static void add_present(const struct client_config *config, struct table *present)
{
    FOR_EACH(entry, &config->record->entries)
        if ((*entry)->state == ENTRY_CALLS_EXEC || (*entry)->state == ENTRY_IS_DIRECT)
            table_put(present, in_folder((*entry)->server, (*entry)->folder), *entry);
}

static bool is_present(const struct table *present, const struct offer *offer)
{
    if (table_get(present, in_folder(offer->server, NULL)))
        return true;
    FOR_EACH(definition, &offer->definitions)
        if (!(*definition)->folder ||
            !table_get(present, in_folder(offer->server, (*definition)->folder)))
            return false;
    return true;
}

typedef VECTOR(struct offer) offer_list;

/* Each has the name under which the client takes it. */
static offer_list missing_offers(const struct client_config *config, const struct table *present)
{
    const struct catalog *catalog = &config->home->catalog;
    offer_list offers = {0};
    server_list servers = {0};
    for (void *at = table_first(&catalog->by_name); at; at = table_next(&catalog->by_name, at)) {
        const struct offer offer = catalog_offer(catalog, config->client, table_key(at).data, NULL);
        if (offer.is_on && offer.first->server.status != SERVER_MALFORMED &&
            !is_present(present, &offer)) {
            *VECTOR_ADD(&offers) = offer;
            *VECTOR_ADD(&servers) = offer.first->server;
        }
    }
    const client_server_list named = client_servers(config->client, &servers);
    for (size_t i = 0; i < named.count && i < offers.count; i++)
        offers.items[i].accepted_name = text_string(named.items[i].name);
    return offers;
}

void config_leave_out_others(struct client_config *config)
{
    struct table present = {0};
    add_present(config, &present);
    const offer_list offers = missing_offers(config, &present);
    FOR_EACH(offer, &offers)
        table_put(&config->record->left_out, text_of(offer->server), config);
}

/* An entry that was parked or cleaned comes back with its record. */
static struct recorded_entry *record_addition(struct updater *updater, const char *const *path,
                                              const struct offer *offer)
{
    const struct recorded_entry *former = client_config_recorded(updater->config, path);
    struct recorded_entry *entry = client_config_record(updater->config, path, offer->server);
    if (former && is_same(former->server, offer->server))
        *entry = *former;
    else
        entry->origin = updater->kind == UPDATE_ALL ? FROM_LINK : FROM_LATER;
    entry_note_offer(entry, updater->config->client, offer);
    return entry;
}

static const char *add_entry(struct updater *updater, const struct offer *offer)
{
    struct client_config *config = updater->config;
    const struct client *client = config->client;
    const char *const *path = client_config_path_for(config, offer->accepted_name);
    if (edit_intended(&config->file, path))
        return "the file has an entry of its own under that name, which `mcpconf import --link` "
               "takes";
    const bool is_direct = !can_be_bridged(offer) ||
                           (offer->is_direct && is_everywhere(&config->home->catalog, offer));
    json_t *start = is_direct ? direct_keys(config, &(struct recorded_entry){0}, offer)
                              : exec_keys(config, offer, NULL);
    if (!start)
        return "it cannot be bridged, and the client cannot take it as it is";
    struct recorded_entry *entry = record_addition(updater, path, offer);
    entry->state = is_direct ? ENTRY_IS_DIRECT : ENTRY_CALLS_EXEC;
    json_t *keys = with_start_keys(client, required_keys(client, offer->accepted_name), start);
    apply_settings(client, entry, NULL, keys);
    entry->direct_keys = is_direct ? start_keys_digest(client, keys) : NULL;
    client_config_put(config, path, keys);
    *VECTOR_ADD(&updater->touched) = path;
    return NULL;
}

/* A server that was off in between is no longer left out, so `enable` brings it back. */
static void add_entries(struct updater *updater, const struct table *present)
{
    struct client_config *config = updater->config;
    const offer_list offers = missing_offers(config, present);
    struct table left_out = {0};
    FOR_EACH(offer, &offers) {
        const struct text name = text_of(offer->server);
        const bool stays_out =
            updater->kind == UPDATE_CHANGES && table_get(&config->record->left_out, name);
        const char *obstacle = stays_out ? NULL : add_entry(updater, offer);
        if (obstacle)
            string_list_add(&config->remarks,
                            format("\"%s\" is left out: %s", offer->server, obstacle));
        if (stays_out || obstacle)
            table_put(&left_out, name, config);
    }
    config->record->left_out = left_out;
}

/* The patches of a pass take their secrets from one profile, and an update has none. */
static void follow_all(struct client_config *config, enum update_kind kind)
{
    struct updater updater = {config, kind};
    const size_t count = config->record->entries.count;
    for (size_t i = 0; i < count && !config->file.fault.cause; i++)
        follow(&updater, config->record->entries.items[i]);
    const bool is_storable =
        !updater.cuts_users_text && !table_first(&updater.originals.in_file.by_text);
    client_config_end_pass(config, &updater.touched,
                           is_storable ? originals_finder(&updater.originals) : NULL, NULL);
}

void configs_update(const config_list *configs, enum update_kind kind)
{
    struct table present = {0};
    FOR_EACH(config, configs) {
        follow_all(*config, kind);
        add_present(*config, &present);
    }
    FOR_EACH(config, configs) {
        struct updater updater = {*config, kind};
        if (!(*config)->gets_new_entries || !edit_root(&(*config)->file))
            continue;
        add_entries(&updater, &present);
        client_config_end_pass(*config, &updater.touched,
                               kind == UPDATE_ALL ? &(struct secret_finder){0} : NULL, NULL);
    }
}
