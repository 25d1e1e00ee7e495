#include "core/resolve/classify.h"

#include "core/base/url.h"
#include "core/clients/known_clients.h"

enum { MILLISECONDS_FROM = 1000 };

/* One entry's fields, as they become parts. */
struct layer {
    struct server *server;
    const struct dialect *dialect;
    const struct value *fields;
    size_t first_part;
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
    static const char *const http[] = {"streamable-http", "streamable_http", "streamableHttp",
                                       "stdio", NULL};
    const struct text type = value_text(value_get(fields, "type"), POLICY_REVEAL);
    if (!value_get(fields, "url"))
        return TRANSPORT_STDIO;
    if (text_is_any_case(type, "sse"))
        return TRANSPORT_SSE;
    if (text_is_any_case(type, "http") || is_one_of(text_label(type), http))
        return TRANSPORT_HTTP;
    return text_is(type, "ws") ? TRANSPORT_WEBSOCKET : TRANSPORT_OTHER;
}

/* One name, or a list of them. */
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
    case TAKES_ANYTHING:
        break;
    }
    return true;
}

static double seconds_in(const struct value *value, enum unit unit)
{
    const double number = unit == UNIT_NONE || unit == UNIT_SPACED ? 0 : value_number(value);
    const bool is_seconds =
        unit == UNIT_SECONDS || (unit == UNIT_GUESSED && number < MILLISECONDS_FROM);
    return is_seconds ? number : number / 1000;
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

static struct part part_at(const struct layer *layer, const struct dialect_key *key)
{
    struct part part = {key->role, .dialect = layer->dialect};
    struct text inner = text_of(key->path);
    const struct text outer = text_take_until(&inner, '/');
    FOR_EACH(field, &layer->fields->members)
        if (text_equals(field->key, outer)) {
            part.parent = inner.size > 0 ? field : NULL;
            part.value = inner.size > 0 ? value_get(field, inner.data) : field;
        }
    return part;
}

static void take_keys(const struct layer *layer, const struct dialect_key *keys)
{
    for (; keys && keys->path; keys++) {
        struct part part = part_at(layer, keys);
        if (!part.value || !fits(part.role, part.value, layer->server->transport) ||
            has_part(layer, part.value, part.role))
            continue;
        part.seconds = seconds_in(part.value, keys->unit);
        *VECTOR_ADD(&layer->server->parts) = part;
    }
}

static bool is_taken(const struct part *taken, size_t count, const struct value *value)
{
    for (size_t i = 0; i < count; i++)
        if (taken[i].value == value)
            return true;
    return false;
}

static bool holds_taken(const struct part *taken, size_t count, const struct value *map)
{
    for (size_t i = 0; i < count; i++)
        if (taken[i].parent == map)
            return true;
    return false;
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

/* Those in a map go key by key, so that they join the client's keys from other places. */
static void take_own_keys(const struct layer *layer, const struct value *parent, size_t taken_count)
{
    FOR_EACH(field, &(parent ? parent : layer->fields)->members) {
        const bool is_shared_map = !parent && field->kind == NODE_MAP &&
                                   (text_is(field->key, "oauth") || text_is(field->key, "tools"));
        if (is_shared_map)
            take_own_keys(layer, field, taken_count);
        else if (!is_taken(layer->server->parts.items + layer->first_part, taken_count, field))
            *VECTOR_ADD(&layer->server->parts) =
                (struct part){ROLE_OTHER, field, parent, layer->dialect};
    }
}

/* A client's own keys can grant permissions, so only mcpconf.yaml may give them. */
static void take_clients_keys(const struct layer *outer)
{
    struct server *server = outer->server;
    const struct value *by_client = value_get(outer->fields, "clients");
    if (!by_client)
        return;
    FOR_EACH(keys, &by_client->members) {
        const struct client *client = client_named(text_label(keys->key));
        if (!client || keys->kind != NODE_MAP)
            continue;
        const struct layer layer = {server, &client->dialect, keys, server->parts.count};
        take_keys(&layer, client_settings);
        if (outer->dialect == &own_dialect)
            take_own_keys(&layer, NULL, server->parts.count - layer.first_part);
        for (size_t i = layer.first_part; i < server->parts.count; i++)
            server->parts.items[i].client = client;
    }
}

static void take_rest(const struct layer *layer, const struct value *parent, size_t taken_count)
{
    FOR_EACH(field, &(parent ? parent : layer->fields)->members) {
        const struct part *taken = layer->server->parts.items + layer->first_part;
        const bool is_empty = field->kind == NODE_NULL || (!field->scalar && !field->members.count);
        if (holds_taken(taken, taken_count, field))
            take_rest(layer, field, taken_count);
        else if (!is_empty && !is_taken(taken, taken_count, field))
            *VECTOR_ADD(&layer->server->parts) =
                (struct part){ROLE_OTHER, field, parent, layer->dialect};
    }
}

/* Maps such as env are changed name by name. A switch replaces either kind of switch. */
static struct value changed(const struct value *fields, const struct value *change)
{
    const bool switches = value_get(change, "enabled") || value_get(change, "disabled");
    struct value kept = {NODE_MAP};
    FOR_EACH(field, &fields->members)
        if (!switches || (!text_is(field->key, "enabled") && !text_is(field->key, "disabled")))
            *VECTOR_ADD(&kept.members) = *field;
    struct value over = {NODE_MAP};
    FOR_EACH(field, &change->members) {
        const struct value *under = value_get(fields, text_label(field->key));
        const bool merges = field->kind == NODE_MAP && value_is(under, NODE_MAP);
        *VECTOR_ADD(&over.members) = merges ? value_merged(under, field) : *field;
    }
    return value_merged(&kept, &over);
}

void classify_fields(struct server *server, const struct dialect *dialect, struct value fields)
{
    if (value_get(&fields, "url") && !value_get(&fields, "type"))
        *VECTOR_ADD(&fields.members) = value_of_string("type", implied_type(&fields));
    const struct layer layer = {server, dialect, arena_copy(&fields, sizeof fields),
                                server->parts.count};
    const bool is_change = server->fields != NULL;
    if (is_change)
        fields = changed(server->fields, &fields);
    else
        server->transport = transport_of(&fields);
    server->fields = is_change ? arena_copy(&fields, sizeof fields) : layer.fields;

    take_keys(&layer, dialect->keys);
    if (dialect != &portable_dialect)
        take_keys(&layer, portable_dialect.keys);
    take_rest(&layer, NULL, server->parts.count - layer.first_part);
    take_clients_keys(&layer);
    FOR_EACH(part, &server->parts)
        if (part->role == ROLE_ENV)
            part->value = value_get(server->fields, "env");
}
