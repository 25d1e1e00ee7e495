#include "core/clients/dialect.h"

#include "core/base/json.h"

const struct dialect portable_dialect = {
    .places = NAMES("mcp_servers", "mcpServers", "servers", "mcp"),
    .keys = KEYS(
        {"command", ROLE_COMMAND}, {"args", ROLE_ARGS}, {"env", ROLE_ENV}, {"cwd", ROLE_CWD},
        {"url", ROLE_URL}, {"headers", ROLE_HEADERS}, {"timeout", ROLE_TIMEOUT, UNIT_GUESSED},
        {"tool_timeout_sec", ROLE_TIMEOUT, UNIT_SECONDS},
        {"connect_timeout", ROLE_CONNECT_TIMEOUT, UNIT_SECONDS},
        {"startup_timeout_sec", ROLE_CONNECT_TIMEOUT, UNIT_SECONDS},
        {"tools/include", ROLE_ONLY_TOOLS}, {"includeTools", ROLE_ONLY_TOOLS},
        {"enabled_tools", ROLE_ONLY_TOOLS}, {"allowedTools", ROLE_ONLY_TOOLS},
        {"tools", ROLE_ONLY_TOOLS}, {"tools/exclude", ROLE_WITHOUT_TOOLS},
        {"excludeTools", ROLE_WITHOUT_TOOLS}, {"disabled_tools", ROLE_WITHOUT_TOOLS},
        {"disabledTools", ROLE_WITHOUT_TOOLS}, {"blockedTools", ROLE_WITHOUT_TOOLS},
        {"headersHelper", ROLE_HEADERS_HELPER}, {"http_headers_helper", ROLE_HEADERS_HELPER},
        {"oauth/clientId", ROLE_CLIENT_ID}, {"oauth/client_id", ROLE_CLIENT_ID},
        {"oauth/clientSecret", ROLE_CLIENT_SECRET}, {"oauth/client_secret", ROLE_CLIENT_SECRET},
        {"oauth/scopes", ROLE_SCOPES}, {"oauth/scope", ROLE_SCOPES},
        {"oauth/callbackPort", ROLE_CALLBACK_PORT}, {"oauth/callback_port", ROLE_CALLBACK_PORT},
        {"oauth/redirectUri", ROLE_REDIRECT_URI}, {"oauth/redirect_uri", ROLE_REDIRECT_URI},
        {"ssl_verify", ROLE_SSL_VERIFY}, {"client_cert", ROLE_CLIENT_CERT},
        {"client_key", ROLE_CLIENT_KEY}, {"type", ROLE_REMARK}, {"transport", ROLE_REMARK},
        {"enabled", ROLE_REMARK}, {"disabled", ROLE_REMARK}, {"description", ROLE_REMARK},
        {"bridge", ROLE_BRIDGE}, {"lazy", ROLE_LAZY}, {"idle_timeout", ROLE_IDLE_TIMEOUT},
        {"only", ROLE_REMARK}, {"clients", ROLE_REMARK}),
};

const struct dialect own_dialect = {
    .keys = KEYS({"timeout", ROLE_TIMEOUT, UNIT_SECONDS}, {"env_vars", ROLE_REMARK},
                 {"env_http_headers", ROLE_REMARK}),
    .include_wins = true,
    .adapt = adapt_optional_variables,
};

static bool has_target(const struct node *map)
{
    return node_get(map, "command") || node_get(map, "url") || node_get(map, "httpUrl");
}

static void adapt(struct entry_draft *draft)
{
    const struct dialect *dialect = draft->entry.dialect;
    draft->entry.node = draft->map = map_copy(draft->entry.node);
    /* Several clients keep the way to reach a server in a map of its own, or under another name. */
    if (!has_target(draft->map)) {
        map_hoist(draft->map, "transport");
        map_rename(draft->map, "serverUrl", "url");
    }
    for (const struct dialect_key *key = dialect->keys; key->path; key++)
        if (key->role >= ROLE_COMMAND && key->role <= ROLE_HEADERS)
            map_rename(draft->map, key->path, key_name(&portable_dialect, key->role));
    if (dialect->adapt)
        dialect->adapt(draft);
}

void reader_add(struct source_reader *reader, const struct member *member)
{
    struct entry_draft draft = {.entry = {.name = member->key,
                                          .label = text_label(member->key),
                                          .at = {reader->source->path, member->line},
                                          .source = reader->source,
                                          .dialect = reader->dialect,
                                          .written = member->value,
                                          .node = member->value},
                                .findings = reader->findings};
    if (member->value->kind == NODE_MAP && (reader->dialect->adapt || !has_target(member->value)))
        adapt(&draft);
    if (!draft.is_no_server)
        *VECTOR_ADD(&reader->entries) = arena_copy(&draft.entry, sizeof draft.entry);
}

void reader_add_all(struct source_reader *reader, const struct node *servers)
{
    if (node_is(servers, NODE_MAP))
        FOR_EACH(member, &servers->members)
            reader_add(reader, member);
}

bool recognises_by_place(const struct source *source, const struct node *servers)
{
    (void)source;
    return servers->kind == NODE_MAP;
}

bool any_entry(const struct node *servers, bool (*test)(const struct node *entry))
{
    FOR_EACH_MEMBER(member, servers)
        if (test(member->value))
            return true;
    return false;
}

const struct dialect_key *key_for_role(const struct dialect_key *keys, enum role role)
{
    for (; keys && keys->path; keys++)
        if (keys->role == role)
            return keys;
    return NULL;
}

const char *key_name(const struct dialect *dialect, enum role role)
{
    return key_for_role(dialect->keys, role)->path;
}

json_t *part_holder(json_t *entry, const struct part *part)
{
    if (part->parent && !json_is_object(json_object_get(entry, text_string(part->parent->key))))
        json_put(entry, part->parent->key, json_object());
    return part->parent ? json_object_get(entry, text_string(part->parent->key)) : entry;
}

struct node *map_copy(const struct node *map)
{
    struct node *copy = node_new(NODE_MAP, map ? map->line : 0, text_of(""));
    FOR_EACH_MEMBER(member, map)
        node_add(copy, *member);
    return copy;
}

static struct member *member_named(const struct node *map, struct text key)
{
    FOR_EACH(member, &map->members)
        if (text_equals(member->key, key))
            return member;
    return NULL;
}

void map_put(struct node *map, struct text key, const struct node *value)
{
    struct member *earlier = member_named(map, key);
    if (earlier)
        earlier->value = value;
    else
        node_add(map, (struct member){key, value->line, value});
}

void map_put_text(struct node *map, const char *key, const char *text)
{
    map_put(map, text_of(key), node_new(NODE_STRING, map->line, text_of(text)));
}

const struct node *map_take(struct node *map, const char *key)
{
    struct member *member = member_named(map, text_of(key));
    if (!member)
        return NULL;
    const struct node *value = member->value;
    const struct member *end = map->members.items + --map->members.count;
    memmove(member, member + 1, (size_t)(end - member) * sizeof *member);
    return value;
}

void map_rename(struct node *map, const char *key, const char *new_key)
{
    struct member *member = member_named(map, text_of(key));
    if (member && !node_get(map, new_key))
        member->key = text_of(new_key);
}

void map_hoist(struct node *map, const char *key)
{
    if (!node_is(node_get(map, key), NODE_MAP))
        return;
    const struct node *inner = map_take(map, key);
    struct table index = {0};
    FOR_EACH(member, &inner->members)
        node_put(map, &index, *member);
}

void map_add_under(struct node *map, const char *key, struct text name, const struct node *value)
{
    const struct node *parent = node_get(map, key);
    const bool is_absent = !parent || parent->kind == NODE_NULL;
    if (!is_absent && (parent->kind != NODE_MAP || member_named(parent, name)))
        return;
    struct node *copy = map_copy(parent);
    node_add(copy, (struct member){name, value->line, value});
    map_put(map, text_of(key), copy);
}

void map_take_bare_url_for_sse(struct node *map)
{
    if (node_get(map, "url") && !node_get(map, "type") && !node_get(map, "httpUrl"))
        map_put_text(map, "type", "sse");
}

void map_drop_if_empty(struct node *map, const char *key)
{
    const struct node *value = node_get(map, key);
    if (node_is_container(value) && value->members.count == 0)
        map_take(map, key);
}

struct node *reference_to(const char *prefix, const struct node *name)
{
    const char *written = format("%s${env:%s}", prefix, text_string(node_text(name)));
    return node_new(NODE_STRING, name->line, text_of(written));
}

void map_add_bearer_variable(struct node *map, const char *key)
{
    const struct node *name = node_get(map, key);
    if (node_text(name).size > 0)
        map_add_under(map, "headers", text_of("Authorization"), reference_to("Bearer ", name));
}

static void add_optional(struct node *map, const char *key, struct text name,
                         const struct node *variable)
{
    struct node *reference = reference_to("", variable);
    reference->is_optional = true;
    if (node_text(variable).size > 0)
        map_add_under(map, key, name, reference);
}

void adapt_optional_variables(struct entry_draft *draft)
{
    struct node *map = draft->map;
    FOR_EACH_MEMBER(header, node_get(map, "env_http_headers"))
        add_optional(map, "headers", header->key, header->value);
    FOR_EACH_MEMBER(item, node_get(map, "env_vars")) {
        const struct node *named = node_get(item->value, "name");
        const struct node *name = named ? named : item->value;
        add_optional(map, "env", node_text(name), name);
    }
}
