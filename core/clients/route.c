#include "core/clients/route.h"

#include "core/clients/tool_filter.h"

bool client_expresses(const struct client *client, enum role role)
{
    /* OpenCode's nested time-outs are of its second version, and are only read. */
    const struct dialect_key *key = key_for_role(client->dialect.keys, role);
    return client->format.file_name && key && !strchr(key->path, '/');
}

bool client_speaks(const struct client *client, enum transport transport)
{
    if (transport == TRANSPORT_SSE)
        return client->format.file_name && !client->format.lacks_sse;
    return transport <= TRANSPORT_HTTP || client->dialect.types[transport];
}

/* Most clients take a pattern for a name, and to some an empty list means all tools. */
static bool expresses_filter(const struct client *client, struct tool_lists lists)
{
    return (!lists.only ||
            (json_array_size(lists.only) > 0 && client_expresses(client, ROLE_ONLY_TOOLS))) &&
           (!lists.without || client_expresses(client, ROLE_WITHOUT_TOOLS)) && !lists.is_stricter &&
           !tool_names_have_pattern(lists.only) && !tool_names_have_pattern(lists.without);
}

/* Whether the entry's key that the part stands at, or under, is in the list. That may be NULL. */
static bool is_under_key(const struct part *part, const char *const *keys)
{
    return is_one_of(text_label((part->parent ? part->parent : part->value)->key), keys);
}

bool client_takes_part(const struct client *client, const struct part *part)
{
    enum { HIGHEST_PORT = 65535 };
    if (part->client && part->client != client)
        return false;
    if (part->role == ROLE_OTHER)
        return part->dialect == &client->dialect && is_under_key(part, client->dialect.own_keys);
    if (part->role == ROLE_CALLBACK_PORT && value_number(part->value) > HIGHEST_PORT)
        return false;
    return !role_traits(part->role)->is_login_setting ||
           key_for_role(client->dialect.keys, part->role);
}

bool part_is_for_connecting(const struct client *client, const struct part *part)
{
    if (part->role != ROLE_OTHER)
        return role_traits(part->role)->applies_to == FOR_REMOTE_SERVER;
    return is_under_key(part, NAMES("oauth")) || is_under_key(part, client->dialect.login_keys);
}

bool route_is_bridge(enum route route)
{
    return route >= ROUTE_ASKED;
}

bool route_leaves_in_entry(enum route route, const struct client *client,
                           const struct server *server, const struct part *part)
{
    if (role_traits(part->role)->applies_to == FOR_LOCAL_SERVER || part->role == ROLE_REMARK ||
        !client_takes_part(client, part))
        return false;
    if (route_is_bridge(route))
        return !part_is_for_connecting(client, part);
    return client_speaks(client, server->transport);
}

static bool would_hold_secret(const struct client *client, const struct server *server)
{
    FOR_EACH(part, &server->parts)
        if (route_leaves_in_entry(ROUTE_DIRECT, client, server, part) &&
            part_is_for_connecting(client, part) && value_needs_hiding(part->value))
            return true;
    return false;
}

static enum route default_route(const struct client *client, const struct server *server,
                                enum entry_place place)
{
    const struct tls_files tls = server_tls_files(server);
    if (!client_speaks(client, server->transport) || tls.authority || tls.certificate)
        return ROUTE_TRANSPORT;
    if (would_hold_secret(client, server))
        return ROUTE_SECRET;
    if (!expresses_filter(client, tool_lists_of(server, client, POLICY_REVEAL)))
        return ROUTE_FILTER;
    const bool varies =
        place == IN_USER_FILE ? server->uses.count > 0 : server_missing_names(server).count > 0;
    return varies ? ROUTE_VARIES : ROUTE_DIRECT;
}

enum route route_of(const struct client *client, const struct server *server,
                    enum entry_place place)
{
    if (server->status != SERVER_SERVED)
        return node_get(server->entry->node, "url") ? ROUTE_VARIES : ROUTE_LOCAL;
    if (server->transport == TRANSPORT_STDIO)
        return ROUTE_LOCAL;
    const struct value *choice = server_value(server, ROLE_BRIDGE);
    if (choice && !json_is_true(value_print(choice, POLICY_REVEAL)))
        return ROUTE_DIRECT;
    /* `exec` refuses a transport that it cannot speak, which is better than the wrong account. */
    if (server->transport != TRANSPORT_HTTP && server->transport != TRANSPORT_SSE)
        return server->varies_by_folder ? ROUTE_FOLDER : ROUTE_DIRECT;
    if (choice)
        return ROUTE_ASKED;
    if (server_uses_login(server))
        return ROUTE_LOGIN;
    if (server->varies_by_folder)
        return ROUTE_FOLDER;
    /* A client that runs the header helper itself needs no bridge to keep the secret. */
    return server_part(server, ROLE_HEADERS_HELPER) ? ROUTE_DIRECT
                                                    : default_route(client, server, place);
}
