/* A plan's edits of mcpconf.yaml, and the proof that each server resolves as its entries did. */
#include "core/base/json.h"
#include "core/clients/audience.h"
#include "core/clients/writer.h"
#include "core/edit/server_edit.h"
#include "core/link/entry_keys.h"
#include "core/link/import_plan.h"
#include "core/secrets/fetch.h"

struct planned_server *plan_server_named(const struct import_plan *plan, const char *folder,
                                         const char *name)
{
    return table_get(&plan->by_name, name_in_folder(folder, name));
}

bool planned_comes_from(const struct planned_server *server, const struct client *client)
{
    FOR_EACH(imported, &server->from)
        if (imported->client == client)
            return true;
    return false;
}

/* What each client keeps of its own, where several entries become one server. */

static const struct timeout {
    const char *key;
    enum role role;
} timeouts[] = {{"timeout", ROLE_TIMEOUT}, {"connect_timeout", ROLE_CONNECT_TIMEOUT}};

static json_t *settings_of(struct planned_server *server, const struct client *client)
{
    return json_member_or_new(json_member_or_new(server->gains, "clients", json_object),
                              client->name, json_object);
}

bool planned_reaches(const struct planned_server *server, const struct client *client)
{
    const string_list only = json_strings(json_object_get(server->gains, "only"));
    if (only.count > 0)
        return string_list_has(&only, client->name);
    return server->entry || (server->existing && client_gets(client, server->existing->entry));
}

void planned_withhold(struct planned_server *server, const struct client *client)
{
    if (client && planned_reaches(server, client) && !planned_comes_from(server, client))
        entry_set(settings_of(server, client), "enabled", json_false());
}

/*
 * Whether the key goes into the server itself, and not under `clients`. It does if all entries
 * agree, or if one comes from no client's file and so has no other place.
 */
static bool is_shared(const struct planned_server *server, const char *key)
{
    const json_t *first = json_object_get(server->from.items->converted, key);
    bool all_agree = true;
    FOR_EACH(imported, &server->from) {
        const json_t *value = json_object_get(imported->converted, key);
        if (value && !imported->client)
            return true;
        all_agree &= json_equal(value, first);
    }
    return all_agree;
}

static bool have_one_filter(const struct planned_server *server)
{
    FOR_EACH(imported, &server->from)
        if (strcmp(imported->filter, server->from.items->filter) != 0)
            return false;
    return true;
}

static void merge_entries(struct planned_server *server)
{
    FOR_EACH(imported, &server->from) {
        json_object_update_missing(json_object_get(server->entry, "clients"),
                                   json_object_get(imported->converted, "clients"));
        json_object_update_missing(server->entry, json_deep_copy(imported->converted));
    }
    for (size_t i = 0; i < COUNT_OF(timeouts); i++)
        if (!is_shared(server, timeouts[i].key))
            json_object_del(server->entry, timeouts[i].key);
    if (!have_one_filter(server)) {
        json_object_del(server->entry, "includeTools");
        json_object_del(server->entry, "excludeTools");
    }
    entry_set(server->entry, "enabled", server->is_off ? json_false() : NULL);
}

/* What must stand under clients.X for the entry's client to have what it had. */
static json_t *wanted_settings(const struct planned_server *server,
                               const struct imported_entry *imported)
{
    const struct found_server *found = imported->server;
    const json_t *own = imported->converted;
    json_t *settings = json_object();
    if (!text_is(found->entry->name, server->name))
        entry_set(settings, "name", json_from_text(found->entry->name));
    if (found->is_off && !server->is_off)
        entry_set(settings, "enabled", json_false());
    for (size_t i = 0; i < COUNT_OF(timeouts); i++) {
        const char *key = timeouts[i].key;
        const struct part *part =
            server->existing ? server_part(server->existing, timeouts[i].role) : NULL;
        const json_t *shared = part ? seconds(part->seconds) : json_object_get(server->entry, key);
        if (!json_equal(json_object_get(own, key), shared))
            entry_set(settings, key, json_object_get(own, key));
    }
    const json_t *own_keys =
        json_object_get(json_object_get(own, "clients"), imported->client->name);
    json_object_update(settings, json_deep_copy(own_keys));
    const bool has_filter = server->entry
                                ? have_one_filter(server)
                                : filter_of(server->existing, imported->client)[0] != '\0';
    if (!has_filter) {
        put_at_key(settings, "tools/include", json_object_get(own, "includeTools"));
        put_at_key(settings, "tools/exclude", json_object_get(own, "excludeTools"));
    }
    return settings;
}

static json_t *written_settings(const struct entry *entry, const struct client *client)
{
    json_t *settings = json_object();
    for (; entry; entry = entry->change) {
        const struct node *node = node_get(node_get(entry->node, "clients"), client->name);
        if (node)
            json_object_update_recursive(settings, node_to_json(node, NULL, NULL));
    }
    return settings;
}

/* Takes what is written out of `wanted`. Returns a key that has another value there, or NULL. */
static const char *subtract(json_t *wanted, const json_t *written)
{
    const char *clash = NULL;
    FOR_EACH_JSON(item, wanted) {
        const json_t *present = json_object_get(written, item.key);
        const bool are_maps = json_is_object(item.value) && json_is_object(present);
        if (present &&
            (are_maps ? subtract(item.value, present) != NULL : !json_equal(item.value, present)))
            clash = text_string(text_of(item.key));
        if (present && (!are_maps || json_object_size(item.value) == 0))
            json_object_del(wanted, item.key);
    }
    return clash;
}

static void add_settings(struct planned_server *server, const struct client *client,
                         json_t *settings)
{
    if (json_object_size(settings) > 0)
        json_object_update_missing(settings_of(server, client), settings);
}

/*
 * Adds the entry's client to a server that the profile has, without changing anything that the user
 * has written. Returns why the entry must stay in its file then, or NULL.
 */
static const char *join_existing(const struct import_plan *plan, struct planned_server *server,
                                 const struct imported_entry *imported)
{
    const struct client *client = imported->client;
    if (server->is_off && !imported->server->is_off)
        return "it is disabled in mcpconf";
    if (!client)
        return NULL;
    const struct audience audience = audience_of(server->existing->entry, client);
    if (audience.disabler && !imported->server->is_off)
        return "it is disabled for this client in mcpconf";
    if (audience.only && imported->record)
        return "its `only` in mcpconf leaves this client out";
    if (audience.only) {
        const string_list names = only_names(audience.only);
        json_object_update_missing(server->gains,
                                   json_pack("{so}", "only", json_from_strings(&names)));
        list_name_once(server->gains, "only", client->name);
    }
    json_t *wanted = wanted_settings(server, imported);
    const char *clash = subtract(wanted, written_settings(server->existing->entry, client));
    /* These settings were converted only on trial, so their references lead to no stored secret. */
    if (strstr(json_line(wanted), "${"))
        return plan->aim == AIM_CLEAN ? "its own settings hold a secret or a reference" : NULL;
    /* What an earlier import wrote, and is gone, the user has removed. */
    if (!imported->record)
        add_settings(server, client, wanted);
    return clash && plan->aim == AIM_CLEAN
               ? format("clients.%s.%s in mcpconf says otherwise", client->name, clash)
               : NULL;
}

/*
 * Whether a new server gets an `only`. A second server of one name, or a second way to one URL, is
 * not for the other clients: they would have it beside the first, and their rules by name would not
 * hold for it.
 */
static bool is_for_its_clients_only(const struct import_plan *plan,
                                    const struct planned_server *server)
{
    if (planned_comes_from(server, NULL) ||
        (plan->is_for_projects && plan_server_named(plan, NULL, server->name)))
        return false;
    const struct imported_entry *first = server->from.items;
    const bool is_second = !text_is(first->server->entry->name, server->name) ||
                           (server->like && server->match_key.proxy != NO_PROXY);
    return plan->aim == AIM_LINK || first->needs_its_client ||
           (is_second && plan->aim != AIM_LINK_AND_SHARE);
}

static void settle_new(const struct import_plan *plan, struct planned_server *server)
{
    merge_entries(server);
    const bool has_only = is_for_its_clients_only(plan, server);
    FOR_EACH(imported, &server->from) {
        if (has_only)
            list_name_once(server->gains, "only", imported->client->name);
        if (imported->client)
            add_settings(server, imported->client, wanted_settings(server, imported));
        /* An entry that stays in its file must not get a linked twin there. */
        if (imported->client && plan_links(plan) && imported->server->stays_because)
            entry_set(settings_of(server, imported->client), "enabled", json_false());
    }
}

/*
 * If the entry's name now belongs to another server, this keeps that one from the entry's client,
 * or renames it there. The client's rules and logins go by the name.
 */
static void clear_the_name(const struct import_plan *plan, const struct imported_entry *imported)
{
    const char *name = text_string(imported->server->entry->name);
    struct planned_server *other = plan_server_named(plan, imported->folder, name);
    const struct client *client = imported->client;
    if (!other || !client || imported->record || planned_comes_from(other, client))
        return;
    /* In a second config folder the name is another account's, and the first keeps its server. */
    if (plan_links(plan) && found_is_moved(&plan->comparison.request->process, imported->file))
        return;
    if (plan->aim != AIM_LINK_AND_SHARE)
        planned_withhold(other, client);
    else if (planned_reaches(other, client))
        entry_set(settings_of(other, client), "name", json_string(format("%s-shared", name)));
}

void plan_settle_clients(struct import_plan *plan)
{
    FOR_EACH(server, &plan->servers) {
        if (server->entry) {
            settle_new(plan, server);
            continue;
        }
        FOR_EACH(imported, &server->from) {
            const char *reason = join_existing(plan, server, imported);
            if (!imported->server->stays_because)
                imported->server->stays_because = reason;
        }
    }
    FOR_EACH(server, &plan->servers)
        FOR_EACH(imported, &server->from)
            clear_the_name(plan, imported);
}

/* The edits. */

/* The key of the folder's rule, as it is written or is to be. With no folder it is NULL. */
static const char *rule_key(const struct import_plan *plan, const struct config_edit *config,
                            const char *folder)
{
    const struct member *rule = folder ? table_get(&plan->rules, text_of(folder)) : NULL;
    return rule ? text_string(rule->key) : folder ? config_label(config, folder) : NULL;
}

/* Each value goes in by itself, so that what the maps hold already stays. */
static void put_members(struct saved_file *file, const char *const *path, json_t *map)
{
    FOR_EACH_JSON(member, map)
        if (json_object_size(member.value) > 0)
            put_members(file, key_path_below(path, member.key), member.value);
        else
            edit_put(file, key_path_below(path, member.key), member.value);
}

static void write_server(const struct import_plan *plan, const struct planned_server *server,
                         struct config_edit *config)
{
    const struct entry_target target =
        entry_target(config, rule_key(plan, config, server->folder), server->name);
    if (!server->entry) {
        put_members(target.file, target.path, server->gains);
        return;
    }
    json_t *entry = json_copy(server->entry);
    json_object_del(entry, "clients");
    json_object_update(entry, server->gains);
    json_object_update_missing(json_object_get(entry, "clients"),
                               json_object_get(server->entry, "clients"));
    json_object_update_missing(entry, server->entry);
    edit_put(target.file, target.path, entry);
}

/*
 * Turns a project's switches into folder rules. That is done for an existing server too, since an
 * earlier run may have been killed between the profile's file and the main one.
 */
static void write_switches(const struct import_plan *plan, const struct found_server *found,
                           struct config_edit *config)
{
    FOR_EACH(project, &found->off_in) {
        const char *folder = folder_canonical(*project, plan->comparison.files);
        const struct member *rule = table_get(&plan->rules, text_of(folder));
        const struct node *enabled = rule ? node_get(rule->value, "enable") : NULL;
        if (!node_lists(enabled, text_of(found->own_name)) &&
            !text_is(node_text(enabled), found->own_name))
            edit_add_item(config->main, NAMES("folders", rule_key(plan, config, folder), "disable"),
                          found->own_name);
    }
}

/* Declares a new secret in the files, and in the context in which the servers are proved. */
static void write_secret(const struct extracted_secret *extracted, struct config_edit *config,
                         const struct manager *store, struct result *context)
{
    const char *name = extracted->name, *address = extracted->address;
    const bool is_variable = extracted->manager == &env_manager;
    struct secret *secret = arena_alloc(sizeof *secret);
    *secret = (struct secret){
        name,    {config->main->path},           is_variable ? &env_manager : &file_manager,
        address, .user_home = config->user_home, .value = extracted->value};
    secret_read_file(secret, context->files);
    table_put(&context->inputs.secrets, text_of(name), secret);
    if (extracted->value.data)
        secret_store_prepare(config, store, name, extracted->value);
    else
        edit_put(config->own, NAMES("secrets", name),
                 json_from_label(is_variable ? format("env://%s", address)
                                             : format("file://%s", config_label(config, address))));
}

static bool resolves_as_before(struct result context, const struct planned_server *server,
                               const struct entry *written)
{
    const struct arena_mark mark = arena_mark();
    context.files = &(struct files){0};
    const struct server resolved = resolve_written(&context, written);
    bool is_equal =
        strings_equal(server->match_key.identity, match_key_of(&context, &resolved).identity);
    FOR_EACH(imported, &server->from)
        is_equal =
            is_equal && strings_equal(filter_of(&resolved, imported->client), imported->filter);
    arena_rewind(mark);
    return is_equal;
}

const char *plan_write(const struct import_plan *plan, struct config_edit *config)
{
    FOR_EACH(server, &plan->servers)
        write_server(plan, server, config);
    /* A linked client keeps its own switches, and a rule would hold for the other clients too. */
    FOR_EACH(server, &plan->servers)
        FOR_EACH(imported, &server->from)
            if (!plan_links(plan) && !imported->record)
                write_switches(plan, imported->server, config);
    struct result context = plan->comparison;
    context.inputs.secrets.object = json_copy(context.inputs.secrets.object);
    FOR_EACH(extracted, &plan->extractor.secrets)
        if (extracted->is_new)
            write_secret(extracted, config, plan->store, &context);

    const struct node *own = node_or_empty(node_get(edit_root(config->own), "mcp_servers"));
    struct source source = {config->own->path, .root = own, .is_own = true};
    struct profile_servers written = {&context};
    profile_servers_list(&written, &(source_list){&source, 1}, edit_root(config->main));
    FOR_EACH(server, &plan->servers) {
        /* The caller reports a file's fault. */
        if (!server->entry || config->own->fault.cause || config->main->fault.cause)
            continue;
        const struct entry *entry =
            table_get(&written.by_name, name_in_folder(server->folder, server->name));
        if (!entry || !resolves_as_before(context, server, entry))
            return format("\"%s\" would not resolve to what its client has, so nothing was "
                          "changed; move it by hand",
                          server->name);
    }
    return NULL;
}
