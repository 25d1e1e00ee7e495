#include "core/clients/dialect.h"

#include "core/clients/rewrite.h"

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
        {"type", ROLE_REMARK}, {"transport", ROLE_REMARK}, {"enabled", ROLE_REMARK},
        {"disabled", ROLE_REMARK}, {"description", ROLE_REMARK}, {"bridge", ROLE_BRIDGE},
        {"only", ROLE_REMARK}, {"clients", ROLE_REMARK}),
};

static void adapt_own(const struct source_reader *reader, struct entry_draft *draft)
{
    (void)reader;
    map_add_optional_variables(draft->map);
}

const struct dialect own_dialect = {
    .keys = KEYS({"timeout", ROLE_TIMEOUT, UNIT_SECONDS}, {"env_vars", ROLE_REMARK},
                 {"env_http_headers", ROLE_REMARK}),
    .include_wins = true,
    .adapt = adapt_own,
};

static bool has_target(const struct node *map)
{
    return node_get(map, "command") || node_get(map, "url") || node_get(map, "httpUrl");
}

static void adapt(const struct source_reader *reader, struct entry_draft *draft)
{
    draft->entry.node = draft->map = map_copy(draft->entry.node);
    /* Several clients keep the way to reach a server in a map of its own, or under another name. */
    if (!has_target(draft->map)) {
        map_hoist(draft->map, "transport");
        map_rename(draft->map, "serverUrl", "url");
    }
    if (reader->dialect->adapt)
        reader->dialect->adapt(reader, draft);
}

void reader_add(struct source_reader *reader, const struct member *member)
{
    struct entry_draft draft = {.entry = {
                                    .name = member->key,
                                    .label = text_label(member->key),
                                    .at = {reader->source->path, member->line},
                                    .source = reader->source,
                                    .dialect = reader->dialect,
                                    .written = member->value,
                                    .node = member->value,
                                }};
    if (member->value->kind == NODE_MAP && (reader->dialect->adapt || !has_target(member->value)))
        adapt(reader, &draft);
    if (!draft.is_no_server)
        *VECTOR_ADD(&reader->entries) = arena_copy(&draft.entry, sizeof draft.entry);
}

void reader_add_all(struct source_reader *reader, const struct node *servers)
{
    if (node_is(servers, NODE_MAP))
        FOR_EACH(member, &servers->members)
            reader_add(reader, member);
}

bool any_entry(const struct node *servers, bool (*test)(const struct node *entry))
{
    if (servers)
        FOR_EACH(member, &servers->members)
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
