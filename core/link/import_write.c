#include "core/link/import_write.h"

#include "core/clients/audience.h"
#include "core/clients/translation.h"
#include "core/base/json.h"

static const struct timeout {
    const char *key;
    enum role role;
} timeouts[] = {{"timeout", ROLE_TIMEOUT}, {"connect_timeout", ROLE_CONNECT_TIMEOUT}};

static json_t *settings_of(struct planned_server *server, const struct client *client)
{
    if (!server->clients)
        server->clients = json_object();
    return json_member_or_new(server->clients, client->name, json_object);
}

static bool is_listed(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (text_is(json_text(json_array_get(names, i)), name))
            return true;
    return false;
}

bool per_client_reaches(const struct planned_server *server, const struct client *client)
{
    if (server->only)
        return is_listed(server->only, client->name);
    return server->entry || (server->existing && client_gets(client, server->existing->entry));
}

void per_client_withhold(struct planned_server *server, const struct client *client)
{
    if (client && per_client_reaches(server, client) && !planned_comes_from(server, client))
        entry_set(settings_of(server, client), "enabled", json_false());
}

/* An entry that is no client's has no place of its own, so its value holds for all. */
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

static json_t *shared_timeout(const struct planned_server *server, const struct timeout *timeout)
{
    const struct part *part =
        server->existing ? server_part(server->existing, timeout->role) : NULL;
    return part ? seconds(part->seconds) : json_object_get(server->entry, timeout->key);
}

static void add_filter(json_t *settings, const struct planned_server *server,
                       const struct imported_entry *imported)
{
    const bool has_it = server->entry ? have_one_filter(server)
                                      : filter_of(server->existing, imported->client)[0] != '\0';
    if (has_it || !imported->filter[0])
        return;
    json_t *tools = json_member_or_new(settings, "tools", json_object);
    entry_set(tools, "include", json_object_get(imported->converted, "includeTools"));
    entry_set(tools, "exclude", json_object_get(imported->converted, "excludeTools"));
}

/* What must stand under clients.X for the entry's client to have what it had. */
static json_t *wanted_settings(const struct planned_server *server,
                               const struct imported_entry *imported)
{
    const struct found_server *found = imported->server;
    json_t *settings = json_object();
    if (!text_is(found->entry->name, server->name))
        entry_set(settings, "name", json_from_text(found->entry->name));
    if (found->is_off && !server->is_off)
        entry_set(settings, "enabled", json_false());
    for (size_t i = 0; i < COUNT_OF(timeouts); i++) {
        json_t *own = json_object_get(imported->converted, timeouts[i].key);
        if (!json_equal(own, shared_timeout(server, &timeouts[i])))
            entry_set(settings, timeouts[i].key, own);
    }
    const json_t *own_keys = json_object_get(imported->converted, "clients");
    json_object_update(settings, json_deep_copy(json_object_get(own_keys, imported->client->name)));
    add_filter(settings, server, imported);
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

/* Takes what is written out of `wanted`. Returns a key that is written with another value, or NULL.
 */
static const char *subtract(json_t *wanted, const json_t *written)
{
    const char *clash = NULL;
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(wanted, next, key, value)
    {
        const json_t *present = json_object_get(written, key);
        const bool are_maps = json_is_object(value) && json_is_object(present);
        if (present && (are_maps ? subtract(value, present) != NULL : !json_equal(value, present)))
            clash = text_string(text_of(key));
        if (present && (!are_maps || json_object_size(value) == 0))
            json_object_del(wanted, key);
    }
    return clash;
}

static void add_to_only(struct planned_server *server, const struct entry *layer,
                        const struct client *client)
{
    const string_list names = layer ? only_names(layer) : (string_list){0};
    if (!server->only)
        server->only = json_from_strings(&names);
    if (!is_listed(server->only, client->name))
        json_array_append(server->only, json_string(client->name));
}

static void add_settings(struct planned_server *server, const struct client *client,
                         json_t *settings)
{
    if (json_object_size(settings) > 0)
        json_object_update_missing(settings_of(server, client), settings);
}

/* What the user has written holds. Returns why the entry must stay in its file then, or NULL. */
static const char *join_existing(const struct import_plan *plan, struct planned_server *server,
                                 const struct imported_entry *imported)
{
    const struct client *client = imported->client;
    const struct audience audience = audience_of(server->existing->entry, client);
    if (audience.disabler && !imported->server->is_off)
        return "it is disabled for this client in mcpconf";
    if (audience.only && imported->record)
        return "its `only` in mcpconf leaves this client out";
    if (audience.only)
        add_to_only(server, audience.only, client);
    json_t *wanted = wanted_settings(server, imported);
    const char *clash = subtract(wanted, written_settings(server->existing->entry, client));
    /* Its references were made on trial, and lead to no stored secret. */
    if (strstr(json_line(wanted), "${"))
        return plan->aim == AIM_CLEAN ? "its own settings hold a secret or a reference" : NULL;
    /* What an earlier import wrote, and is gone, the user has removed. */
    if (!imported->record)
        add_settings(server, client, wanted);
    return clash && plan->aim == AIM_CLEAN
               ? format("clients.%s.%s in mcpconf says otherwise", client->name, clash)
               : NULL;
}

static void settle_existing(const struct import_plan *plan, struct planned_server *server)
{
    FOR_EACH(imported, &server->from) {
        struct found_server *found = imported->server;
        const char *reason = server->is_off && !found->is_off ? "it is disabled in mcpconf"
                             : imported->client ? join_existing(plan, server, imported)
                                                : NULL;
        if (reason && !found->stays_because)
            found->stays_because = reason;
    }
}

/*
 * A second server of a name, or a second way to a URL, is not for the other clients: they would
 * have it beside the first, where their rules by name do not hold.
 */
static bool is_for_its_clients_only(const struct import_plan *plan,
                                    const struct planned_server *server)
{
    if (planned_comes_from(server, NULL))
        return false;
    const struct found_server *first = server->from.items->server;
    const bool is_second = !text_is(first->entry->name, server->name) ||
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
            add_to_only(server, NULL, imported->client);
        if (imported->client)
            add_settings(server, imported->client, wanted_settings(server, imported));
        /* Its client keeps the entry that it has. */
        if (imported->client && plan_links(plan) && imported->server->stays_because)
            entry_set(settings_of(server, imported->client), "enabled", json_false());
    }
}

/* Rules and logins go by the name, so a client must not get another server under one that it had.
 */
static void clear_the_name(const struct import_plan *plan, const struct imported_entry *imported)
{
    const char *name = text_string(imported->server->entry->name);
    struct planned_server *other = plan_server_named(plan, imported->folder, name);
    const struct client *client = imported->client;
    if (!other || !client || imported->record || planned_comes_from(other, client))
        return;
    if (plan->aim != AIM_LINK_AND_SHARE)
        per_client_withhold(other, client);
    else if (per_client_reaches(other, client))
        entry_set(settings_of(other, client), "name", json_string(format("%s-shared", name)));
}

void per_client_settle(struct import_plan *plan)
{
    FOR_EACH(server, &plan->servers)
        (server->entry ? settle_new : settle_existing)(plan, server);
    FOR_EACH(server, &plan->servers)
        FOR_EACH(imported, &server->from)
            clear_the_name(plan, imported);
}
