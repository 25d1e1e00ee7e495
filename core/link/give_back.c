#include "core/link/give_back.h"

#include "core/clients/tool_filter.h"
#include "core/base/json.h"
#include "core/link/extract.h"
#include "core/link/passed_variables.h"
#include "core/link/entry_keys.h"
#include "core/link/entry_writer.h"
#include "core/link/original.h"
#include "core/link/update.h"

static string_list names_in(const struct table *table)
{
    string_list names = {0};
    for (void *at = table_first(table); at; at = table_next(table, at))
        string_list_add(&names, table_key(at).data);
    return names;
}

static struct table secrets_of(const struct recorded_entry *entry)
{
    struct table names = {0};
    template_add_names(entry->original, &names);
    return names;
}

void eject_add_needs(const struct link_record *record, const struct result *profile,
                     struct table *secrets)
{
    FOR_EACH(entry, &record->entries) {
        const char *name = (*entry)->profile;
        const struct table names = secrets_of(*entry);
        for (void *at = table_first(&names); at; at = table_next(&names, at)) {
            const struct secret *secret = table_get(&profile->inputs.secrets, table_key(at));
            if (secret && secret->manager != &env_manager && name &&
                strcmp(name, profile->inputs.profile.name) == 0)
                table_put(secrets, table_key(at), secret);
        }
    }
    if (record->unfinished)
        eject_add_needs(record->unfinished, profile, secrets);
}

static const struct inputs *inputs_of(const struct client_config *config, const char *profile)
{
    const struct catalog *catalog = &config->home->catalog;
    const struct result *named = catalog_profile(catalog, profile);
    return named ? &named->inputs : NULL;
}

/* A locked manager must not turn a token into a reference for good. */
static void check_secrets(struct client_config *config, const struct recorded_entry *entry)
{
    const struct inputs *inputs = inputs_of(config, entry->profile);
    const struct table names = secrets_of(entry);
    for (void *at = inputs ? table_first(&names) : NULL; at; at = table_next(&names, at)) {
        const struct secret *secret = table_get(&inputs->secrets, table_key(at));
        if (secret && secret->failure)
            config->file.fault = (struct fault){
                format("the secret %s cannot be had: %s", secret->name, secret->failure),
                format(
                    "see to that; or to leave a reference in its place, run: mcpconf secret rm %s",
                    secret->name)};
    }
}

/* `exec` has applied the filter so far. */
static void add_settings(const struct client *client, const struct definition *definition,
                         json_t *keys, struct ejected *ejected)
{
    json_t *settings = settings_of(client, definition);
    const json_t *required = required_keys(client, ejected->name);
    const char *key;
    json_t *value;
    json_object_foreach(settings, key, value)
        if (!json_object_get(keys, key) ||
            json_equal(json_object_get(keys, key), json_object_get(required, key)))
            json_object_set(keys, key, value);
    const struct tool_lists tools = tool_lists_of(&definition->server, client, POLICY_MASK);
    ejected->loses_filter = (tools.only && !setting_key(client, ROLE_ONLY_TOOLS)) ||
                            (tools.without && !setting_key(client, ROLE_WITHOUT_TOOLS));
}

static json_t *as_it_is_now(const struct client_config *config, const struct recorded_entry *entry,
                            const struct definition *definition, json_t *keys,
                            struct ejected *ejected)
{
    const struct inputs *own = inputs_of(config, entry->profile);
    struct native_options options = {own ? own : &definition->context->inputs,
                                     own ? secrets_of(entry) : (struct table){0}};
    json_t *start = native_keys(config->client, definition, &options);
    ejected->as = start ? EJECTED_AS_IT_IS_NOW : EJECTED_UNFIT;
    if (!start)
        return NULL;
    FOR_EACH(use, &definition->server.uses)
        if (use->name && table_get(&options.revealed, text_of(use->name)) &&
            !table_get(&options.referred, text_of(use->name)))
            string_list_add(&ejected->tokens, use->name);
    ejected->referred = names_in(&options.referred);
    ejected->has_dead_reference = options.has_dead_reference;
    keys = with_start_keys(config->client, keys, start);
    if (entry->origin != FROM_CLIENT || !entry->original)
        add_settings(config->client, definition, keys, ejected);
    return keys;
}

/* The own keys of an entry that was cleaned, under any that the user has given it since. */
static json_t *own_keys_for(const struct client_config *config, const struct recorded_entry *entry,
                            json_t *present)
{
    const struct client *client = config->client;
    json_t *keys =
        original_filled(own_keys_of(client, entry->original), inputs_of(config, entry->profile));
    if (!keys)
        keys = json_object();
    json_t *own = own_keys_of(client, present);
    const char *key;
    json_t *value;
    json_object_foreach(own, key, value)
        if (!entry->was_cleaned || !json_equal(value, json_object_get(entry->settings, key)))
            json_object_set(keys, key, value);
    if (!entry->original && !present)
        json_object_update(keys, required_keys(client, path_last(entry->path)));
    return keys;
}

/* With no mcpconf.yaml left, the record is all that there is to go by. */
static json_t *given_back(struct client_config *config, struct recorded_entry *entry,
                          json_t *present, struct ejected *ejected)
{
    const struct client *client = config->client;
    const struct offer offer = entry_offer(config, entry);
    const struct definition *definition =
        offer.first ? definition_for(&offer.definitions, entry->profile) : NULL;
    const bool is_unedited =
        definition ? entry->original_of && strcmp(entry->original_of, definition->digest) == 0
                   : !catalog_has_sources(&config->home->catalog);
    json_t *original = is_unedited && entry->original
                           ? original_filled(entry->original, inputs_of(config, entry->profile))
                           : NULL;
    json_t *keys = own_keys_for(config, entry, present);
    const struct table names = secrets_of(entry);
    ejected->as = original ? EJECTED_AS_IT_WAS : EJECTED_GONE;
    if (!original && !definition)
        return NULL;
    check_secrets(config, entry);
    if (!original)
        return as_it_is_now(config, entry, definition, keys, ejected);
    ejected->tokens = names_in(&names);
    return with_start_keys(client, keys, start_keys_of(client, original));
}

static void keep_users_variables(const struct client *client, json_t *present, json_t *keys)
{
    json_t *others = variables_not_carried(client, present);
    if (keys && others && !json_object_get(keys, "url"))
        json_object_update_missing(json_member_or_new(keys, env_key_of(client), json_object),
                                   others);
}

/* Returns whether there is anything to tell. */
static bool eject_entry(struct client_config *config, struct recorded_entry *entry,
                        struct ejected *ejected)
{
    json_t *present = client_config_entry(config, entry->path);
    const bool is_intact = entry_is_intact(config, entry);
    if (entry->state == ENTRY_IS_PARKED || (entry->state == ENTRY_WAS_CLEANED && present)) {
        ejected->as = entry->state == ENTRY_IS_PARKED ? EJECTED_GONE : EJECTED_NAME_TAKEN;
        return entry->origin != FROM_LINK;
    }
    if (is_intact && entry->origin == FROM_LINK &&
        !has_users_keys(config->client, present, entry->settings)) {
        ejected->as = EJECTED_TAKEN_OUT;
        client_config_put(config, entry->path, NULL);
        return true;
    }
    const bool is_ours = is_intact && (entry->state == ENTRY_CALLS_EXEC || entry->was_cleaned);
    if (!is_ours && entry->state != ENTRY_WAS_CLEANED)
        return false;
    json_t *keys = given_back(config, entry, present, ejected);
    keep_users_variables(config->client, present, keys);
    client_config_put(config, entry->path, keys);
    return true;
}

static bool holds_nothing(const struct node *node, const json_t *skeleton)
{
    FOR_EACH(member, &node->members)
        if (!json_object_getn(skeleton, member->key.data, member->key.size) &&
            !holds_nothing(member->value, NULL))
            return false;
    return node_is_container(node) || node->kind == NODE_NULL;
}

/*
 * The edits so far say what the file is to mean. The patches bring back its bytes as far as they
 * still fit, and then whatever differs from that meaning is edited.
 */
static void restore_layout(struct client_config *config, struct saved_file file, bool has_secrets)
{
    const struct node *intended = edit_intended(&config->file, NAMES(NULL));
    if (!intended)
        return;
    const json_t *passes = config->record->undo;
    for (size_t i = json_array_size(passes); i-- > 0;) {
        const json_t *pass = json_array_get(passes, i);
        const char *profile = json_member_string(pass, "profile");
        if (has_secrets || !profile)
            undo_apply(&file, json_object_get(pass, "patches"), inputs_of(config, profile));
    }
    const char *skeleton = config->client->user_entry.skeleton;
    config->removes_file = config->record->made_file && file.bytes.size == 0 &&
                           holds_nothing(intended, skeleton ? json_loads(skeleton, 0, NULL) : NULL);
    if (!config->removes_file)
        edit_become(&file, NAMES(NULL), intended);
    if (edit_root(&file))
        config->file = file;
}

/* The edits are left behind, so that the copy is the file as it is on disk. */
static struct saved_file unedited(struct client_config *config)
{
    edit_root(&config->file);
    return config->file;
}

ejected_list config_eject(struct client_config *config)
{
    ejected_list list = {0};
    const struct saved_file file = unedited(config);
    struct link_record *record = config->record;
    bool patches_fit = true;
    FOR_EACH(listed, &record->entries) {
        struct recorded_entry *entry = *listed;
        struct ejected ejected = {path_last(entry->path), entry->folder};
        if (!config->file.fault.cause && file.original.data && entry->state != ENTRY_IS_FORGOTTEN &&
            eject_entry(config, entry, &ejected))
            *VECTOR_ADD(&list) = ejected;
        patches_fit &= ejected.as != EJECTED_NAME_TAKEN;
    }
    if (list.count > 0 && patches_fit)
        restore_layout(config, file, true);
    record->entries.count = 0;
    record->is_linked = false;
    return list;
}

static void unlink_entry(struct client_config *config, struct recorded_entry *entry)
{
    json_t *present = client_config_entry(config, entry->path);
    const bool is_clients = entry->origin == FROM_CLIENT;
    const bool leaves =
        entry_is_intact(config, entry) && (entry->state == ENTRY_CALLS_EXEC || !is_clients);
    const struct offer offer = entry_offer(config, entry);
    if (leaves && is_clients && entry->original && offer.first && !entry->was_cleaned) {
        struct originals originals = {&offer.first->context->inputs};
        json_object_update(entry->original = json_copy(entry->original),
                           original_of(&originals, config, entry->path, offer.first,
                                       own_keys_of(config->client, present)));
    }
    if (leaves)
        client_config_put(config, entry->path, NULL);
    entry->was_cleaned = is_clients && (leaves || entry->state == ENTRY_WAS_CLEANED);
    entry->state = entry->was_cleaned ? ENTRY_WAS_CLEANED : ENTRY_IS_FORGOTTEN;
}

void config_unlink(struct client_config *config)
{
    const struct saved_file file = unedited(config);
    if (config->file.fault.cause)
        return;
    FOR_EACH(entry, &config->record->entries)
        if ((*entry)->state != ENTRY_IS_FORGOTTEN)
            unlink_entry(config, *entry);
    restore_layout(config, file, false);
    config->record->is_linked = false;
    config->record->profile = NULL;
}
