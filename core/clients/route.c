#include "core/clients/route.h"

#include "core/clients/tool_filter.h"

bool client_speaks(const struct client *client, enum transport transport)
{
    const unsigned abilities = client->format.abilities;
    return transport == TRANSPORT_STDIO || transport == TRANSPORT_HTTP ||
           (transport == TRANSPORT_SSE && (abilities & CAN_SSE)) ||
           (transport == TRANSPORT_WEBSOCKET && (abilities & CAN_WEBSOCKET));
}

static bool is_clients_own(const struct client *client, const struct part *part)
{
    const struct text key = (part->parent ? part->parent : part->value)->key;
    return part->dialect == &client->dialect && client->dialect.own_keys &&
           is_one_of(text_label(key), client->dialect.own_keys);
}

bool client_takes_part(const struct client *client, const struct part *part)
{
    enum { HIGHEST_PORT = 65535 };
    if (part->client && part->client != client)
        return false;
    if (part->role == ROLE_OTHER)
        return is_clients_own(client, part);
    if (part->role == ROLE_CALLBACK_PORT && value_number(part->value) > HIGHEST_PORT)
        return false;
    return !role_traits(part->role)->is_login_setting ||
           key_for_role(client->dialect.keys, part->role);
}

bool part_is_for_connecting(const struct client *client, const struct part *part)
{
    const struct text key = (part->parent ? part->parent : part->value)->key;
    if (part->role != ROLE_OTHER)
        return role_traits(part->role)->applies_to == FOR_REMOTE_SERVER;
    return text_is(key, "oauth") ||
           (client->dialect.login_keys && is_one_of(text_label(key), client->dialect.login_keys));
}

bool route_is_bridge(enum route route)
{
    return route >= ROUTE_ASKED;
}

const struct dialect_key *route_header_helper(const struct client *client,
                                              const struct server *server)
{
    const struct value *headers = server_value(server, ROLE_HEADERS);
    /* Claude Code finds a login by the entry's headers too, so harmless ones stay in it. */
    if (!headers || server_part(server, ROLE_HEADERS_HELPER) ||
        (!value_needs_hiding(headers) && server_missing_names(server).count == 0))
        return NULL;
    return key_for_role(client->dialect.keys, ROLE_HEADERS_HELPER);
}

bool route_leaves_in_entry(enum route route, const struct client *client,
                           const struct server *server, const struct part *part)
{
    if (role_traits(part->role)->applies_to == FOR_LOCAL_SERVER || part->role == ROLE_REMARK ||
        (part->role == ROLE_HEADERS && route_header_helper(client, server)) ||
        !client_takes_part(client, part))
        return false;
    if (route_is_bridge(route))
        return !part_is_for_connecting(client, part);
    return client_speaks(client, server->transport);
}

static bool would_hold_secret(const struct client *client, const struct server *server,
                              enum entry_place place)
{
    FOR_EACH(part, &server->parts) {
        /* Claude Code runs a user-level entry's helper in its own folder, not in the workspace. */
        const bool is_in_file = route_leaves_in_entry(ROUTE_DIRECT, client, server, part) ||
                                (part->role == ROLE_HEADERS && place == IN_USER_FILE);
        if (is_in_file && part_is_for_connecting(client, part) && value_needs_hiding(part->value))
            return true;
    }
    return false;
}

/* The bridge runs no header helper, so a server with its own would lose its credentials. */
static bool suits_bridge(const struct server *server)
{
    return !server_part(server, ROLE_HEADERS_HELPER);
}

static enum route default_route(const struct client *client, const struct server *server,
                                enum entry_place place)
{
    if (!client_speaks(client, server->transport))
        return ROUTE_TRANSPORT;
    if (would_hold_secret(client, server, place))
        return ROUTE_SECRET;
    if (!client_expresses_filter(client, tool_lists_of(server, client, POLICY_REVEAL)))
        return ROUTE_FILTER;
    return place == IN_USER_FILE && server->uses.count > 0 ? ROUTE_VARIES : ROUTE_DIRECT;
}

enum route route_of(const struct client *client, const struct server *server,
                    enum entry_place place)
{
    if (server->status != SERVER_SERVED)
        return node_get(server->entry->node, "url") ? ROUTE_VARIES : ROUTE_LOCAL;
    if (server->transport == TRANSPORT_STDIO)
        return ROUTE_LOCAL;
    if (server->transport != TRANSPORT_HTTP && server->transport != TRANSPORT_SSE)
        return ROUTE_DIRECT;
    const struct value *choice = server_value(server, ROLE_BRIDGE);
    if (choice)
        return json_is_true(value_print(choice, POLICY_REVEAL)) ? ROUTE_ASKED : ROUTE_DIRECT;
    if (server->login == LOGIN_PRESENT || server->login == LOGIN_AUTOMATIC)
        return ROUTE_LOGIN;
    return suits_bridge(server) ? default_route(client, server, place) : ROUTE_DIRECT;
}
