#include "core/resolve/classify.h"

#include "core/base/url.h"
#include "core/clients/known_clients.h"

enum { MILLISECONDS_FROM = 1000 };

/* One entry or change, while its fields are turned into parts. */
struct layer {
    struct server *server;
    const struct dialect *dialect;
    const struct value *fields;
    size_t first_part;
    const struct client *client; /* It is set for the fields under clients.X. */
};

static const char *implied_type(const struct value *fields)
{
    const struct text path = url_split(value_text(value_get(fields, "url"), POLICY_REVEAL)).path;
    const bool says_sse =
        text_is_any_case(value_text(value_get(fields, "transport"), POLICY_REVEAL), "sse");
    return says_sse || text_ends_with(path, "/sse") || text_ends_with(path, "/sse/") ? "sse"
                                                                                     : "http";
}

static enum transport transport_of(const struct value *fields)
{
    const struct text type = value_text(value_get(fields, "type"), POLICY_REVEAL);
    if (!value_get(fields, "url"))
        return TRANSPORT_STDIO;
    if (text_is_any_case(type, "sse"))
        return TRANSPORT_SSE;
    if (text_is_any_case(type, "http") ||
        is_one_of(text_label(type),
                  NAMES("streamable-http", "streamable_http", "streamableHttp", "stdio")))
        return TRANSPORT_HTTP;
    return text_is(type, "ws") ? TRANSPORT_WEBSOCKET : TRANSPORT_OTHER;
}

/* Whether the value is one name or a list of names. */
static bool is_names(const struct value *value)
{
    FOR_EACH(name, &value->members)
        if (name->kind != NODE_STRING)
            return false;
    return value->kind == NODE_STRING || value->kind == NODE_LIST;
}

static bool fits(enum role role, const struct value *value, enum transport transport)
{
    const struct role_traits *traits = role_traits(role);
    if (traits->applies_to == (transport == TRANSPORT_STDIO ? FOR_REMOTE_SERVER : FOR_LOCAL_SERVER))
        return false;
    switch (traits->takes) {
    case TAKES_STRING:
        return value->kind == NODE_STRING;
    case TAKES_NAMES:
        return is_names(value);
    case TAKES_NUMBER:
        return value_number(value) > 0;
    case TAKES_BOOLEAN:
        return value->kind == NODE_BOOLEAN;
    default:
        return traits->takes == TAKES_ANYTHING;
    }
}

/* Whether the layer has a part with that value, or with that role. */
static bool has_part(const struct layer *layer, const struct value *value, enum role role)
{
    for (size_t i = layer->first_part; i < layer->server->parts.count; i++) {
        const struct part *part = &layer->server->parts.items[i];
        if (part->value == value || (part->role == role && !role_traits(role)->may_repeat))
            return true;
    }
    return false;
}

static void take_keys(const struct layer *layer, const struct dialect_key *keys)
{
    for (; keys && keys->path; keys++) {
        struct text inner = text_of(keys->path);
        const struct value *outer = value_at(layer->fields, text_take_until(&inner, '/'));
        const struct value *value = inner.size > 0 ? value_at(outer, inner) : outer;
        if (!value || !fits(keys->role, value, layer->server->transport) ||
            has_part(layer, value, keys->role))
            continue;
        double time =
            keys->unit == UNIT_NONE || keys->unit == UNIT_SPACED ? 0 : value_number(value);
        if (keys->unit == UNIT_MILLISECONDS ||
            (keys->unit == UNIT_GUESSED && time >= MILLISECONDS_FROM))
            time /= 1000;
        const struct value *parent = value == outer ? NULL : outer;
        *VECTOR_ADD(&layer->server->parts) =
            (struct part){keys->role, value, parent, layer->dialect, time, layer->client};
    }
}

/*
 * Makes a ROLE_OTHER part of each field that take_keys() has left; its parts end at `end`. A map
 * from which it took some keys is split into its other keys. So are `oauth` and `tools` under
 * clients.X, whose keys must join those of other layers.
 */
static void take_rest(const struct layer *layer, const struct value *parent, size_t end)
{
    FOR_EACH(field, &(parent ? parent : layer->fields)->members) {
        const struct part *parts = layer->server->parts.items;
        bool is_done = !layer->client &&
                       (field->kind == NODE_NULL || (!field->scalar && !field->members.count));
        bool is_split = layer->client && !parent && field->kind == NODE_MAP &&
                        (text_is(field->key, "oauth") || text_is(field->key, "tools"));
        for (size_t i = layer->first_part; i < end; i++) {
            is_done |= parts[i].value == field;
            is_split |= parts[i].parent == field;
        }
        if (is_split)
            take_rest(layer, field, end);
        else if (!is_done)
            *VECTOR_ADD(&layer->server->parts) =
                (struct part){ROLE_OTHER, field, parent, layer->dialect, .client = layer->client};
    }
}

/* What mcpconf itself reads under clients.X. Its other keys there are that client's own. */
static const struct dialect_key client_settings[] = {
    {"name", ROLE_REMARK},
    {"enabled", ROLE_REMARK},
    {"timeout", ROLE_TIMEOUT, UNIT_SECONDS},
    {"connect_timeout", ROLE_CONNECT_TIMEOUT, UNIT_SECONDS},
    {"tools/include", ROLE_ONLY_TOOLS},
    {"tools", ROLE_ONLY_TOOLS},
    {"tools/exclude", ROLE_WITHOUT_TOOLS},
    {NULL},
};

static void take_clients_keys(const struct layer *outer, const struct value *by_client)
{
    struct server *server = outer->server;
    FOR_EACH(keys, &by_client->members) {
        const struct client *client = client_named(text_label(keys->key));
        if (!client || keys->kind != NODE_MAP)
            continue;
        const struct layer layer = {server, &client->dialect, keys, server->parts.count, client};
        take_keys(&layer, client_settings);
        /* A client's own keys can grant permissions, so only mcpconf.yaml may give them. */
        if (outer->dialect == &own_dialect)
            take_rest(&layer, NULL, server->parts.count);
    }
}

/*
 * Lays a change over the fields. Maps such as env merge by name, and a new `enabled` or `disabled`
 * replaces both.
 */
static const struct value *changed(const struct value *fields, const struct value *change)
{
    const bool switches = value_get(change, "enabled") || value_get(change, "disabled");
    const struct value kept =
        switches ? value_without(fields, NAMES("enabled", "disabled")) : *fields;
    struct value over = {NODE_MAP};
    FOR_EACH(field, &change->members) {
        const struct value *under = value_at(fields, field->key);
        const bool merges = field->kind == NODE_MAP && value_is(under, NODE_MAP);
        *VECTOR_ADD(&over.members) = merges ? value_merged(under, field) : *field;
    }
    const struct value merged = value_merged(&kept, &over);
    return arena_copy(&merged, sizeof merged);
}

void classify_fields(struct server *server, const struct dialect *dialect, struct value fields)
{
    if (value_get(&fields, "url") && !value_get(&fields, "type"))
        *VECTOR_ADD(&fields.members) = value_of_string("type", implied_type(&fields));
    const struct layer layer = {server, dialect, arena_copy(&fields, sizeof fields),
                                server->parts.count};
    if (!server->fields)
        server->transport = transport_of(&fields);
    server->fields = server->fields ? changed(server->fields, &fields) : layer.fields;

    take_keys(&layer, dialect->keys);
    if (dialect != &portable_dialect)
        take_keys(&layer, portable_dialect.keys);
    take_rest(&layer, NULL, server->parts.count);
    if (value_get(&fields, "clients"))
        take_clients_keys(&layer, value_get(&fields, "clients"));
    FOR_EACH(part, &server->parts)
        if (part->role == ROLE_ENV)
            part->value = value_get(server->fields, "env");
}
