#include "core/import/convert.h"

#include "core/adapter/client.h"
#include "core/base/json.h"
#include "core/resolve/classify.h"

/* These hold the names of variables, and mcpconf.yaml reads them as Codex does. */
static const char *const name_keys[] = {"env_vars", "env_http_headers", NULL};

/* A value whose text is the converted source text, so that the dialect's words can type it. */
static struct value converted(struct conversion *conversion, const struct node *node,
                              const struct place *place)
{
    if (node->kind == NODE_STRING)
        return value_of_literal(
            node_new(NODE_STRING, node->line, convert_string(conversion, node, place)), NULL);
    if (!node_is_container(node))
        return value_of_literal(node, NULL);
    struct value container = {node->kind, text_of("")};
    for (size_t i = 0; i < node->members.count; i++) {
        const struct member *member = &node->members.items[i];
        if (member->value->is_optional || (!place && is_one_of(text_label(member->key), name_keys)))
            continue;
        struct value value = converted(conversion, member->value, &(struct place){place, node, i});
        value.key = member->key;
        *VECTOR_ADD(&container.members) = value;
    }
    return container;
}

static void put_at(json_t *map, const char *path, json_t *value)
{
    struct text inner = text_of(path);
    const char *outer = text_string(text_take_until(&inner, '/'));
    if (inner.size > 0)
        json_put(json_member_or_new(map, outer, json_object), inner, value);
    else
        json_object_set(map, outer, value);
}

static void add_other(json_t *entry, const struct part *part)
{
    json_t *parent = entry;
    const struct text key = (part->parent ? part->parent : part->value)->key;
    const bool is_portable =
        is_one_of(text_label(key), NAMES("envFile", "timeout", "connect_timeout")) &&
        part->value->scalar;
    for (const struct client *const *client = clients; *client && !is_portable; client++)
        if (part->dialect == &(*client)->dialect && *client != &hermes_client)
            parent = json_member_or_new(json_member_or_new(entry, "clients", json_object),
                                        (*client)->name, json_object);
    if (part->parent)
        parent = json_member_or_new(parent, text_string(key), json_object);
    json_put(parent, part->value->key, value_print(part->value, POLICY_REVEAL));
}

static void add_unless_empty(json_t *entry, const char *key, json_t *value)
{
    const bool is_empty = (json_is_array(value) || json_is_object(value)) &&
                          json_array_size(value) + json_object_size(value) == 0;
    entry_set(entry, key, is_empty ? NULL : value);
}

static void add_core(json_t *entry, const struct server *server,
                     const struct printed_server *printed)
{
    static const char *const types[] = {
        [TRANSPORT_HTTP] = "http", [TRANSPORT_SSE] = "sse", [TRANSPORT_WEBSOCKET] = "ws"};
    entry_set(entry, "command", printed->command);
    add_unless_empty(entry, "args", printed->args);
    add_unless_empty(entry, "env", printed->env);
    entry_set(entry, "cwd", value_print(server_value(server, ROLE_CWD), POLICY_REVEAL));
    entry_set(entry, "url", printed->url);
    if (printed->url)
        entry_set(entry, "type",
                  server->transport == TRANSPORT_OTHER
                      ? value_print(value_get(server->fields, "type"), POLICY_REVEAL)
                      : json_string(types[server->transport]));
    add_unless_empty(entry, "headers", printed->headers);
    entry_set(entry, "timeout", seconds(printed->timeout_seconds));
    entry_set(entry, "connect_timeout", seconds(printed->connect_timeout_seconds));
    entry_set(entry, "includeTools", printed->only_tools);
    entry_set(entry, "excludeTools", printed->without_tools);
}

json_t *convert_entry(struct conversion *conversion)
{
    const struct scope *scope = &conversion->scope;
    struct server server = {scope->entry};
    classify_fields(&server, scope->entry->dialect,
                    converted(conversion, scope->entry->node, NULL));
    const struct print_options printing = {
        .workspace = &scope->inputs->workspace, .files = scope->files, .policy = POLICY_REVEAL};
    const struct printed_server printed = server_print(&server, &printing);

    json_t *entry = json_object();
    add_core(entry, &server, &printed);
    FOR_EACH(part, &server.parts)
        if (part->role >= ROLE_HEADERS_HELPER)
            put_at(entry, key_for_role(portable_dialect.keys, part->role)->path,
                   value_print(part->value, POLICY_REVEAL));
        else if (part->role == ROLE_OTHER)
            add_other(entry, part);
    for (const char *const *key = name_keys; *key; key++)
        if (node_get(scope->entry->node, *key) && scope->entry->dialect == &codex_client.dialect)
            add_unless_empty(entry, *key,
                             node_to_json(node_get(scope->entry->node, *key), NULL, NULL));
    entry_set(entry, "description",
              value_print(value_get(server.fields, "description"), POLICY_REVEAL));
    /* A switch that is a reference stays one. */
    for (const char *const *key = NAMES("enabled", "disabled"); *key; key++)
        if (text_contains(value_text(value_get(server.fields, *key), POLICY_REVEAL), "${"))
            entry_set(entry, *key, value_print(value_get(server.fields, *key), POLICY_REVEAL));
    return entry;
}
