/*
 * The other clients, whose own files are read and linked. `run` has no way to point them at another
 * file, except that Goose has a variable for it, which has not been tried.
 */
#include "core/clients/client.h"

/* Claude Desktop. */

const struct client desktop_client = {
    .name = "claude-desktop",
    .user_places = USER_PLACES({"XDG_CONFIG_HOME", ".config", "Claude/claude_desktop_config.json"}),
    .dialect =
        {
            .file_names = NAMES("/claude_desktop_config.json"),
            .expands_nothing = true,
            .places = NAMES("mcpServers"),
            .keys = KEYS(LOCAL_KEYS),
        },
    .starter = {HAS_NO_FOLDER},
};

/* Hermes. */

const struct client hermes_client = {
    .name = "hermes",
    .user_places = USER_PLACES({"HERMES_HOME", ".hermes", "config.yaml"}),
    .is_default_source = true,
    .user_entry =
        {
            .switch_key = "enabled",
            .reference = "${%s}",
        },
    .dialect =
        {
            .places = NAMES("mcp_servers"),
            .keys = KEYS(LOCAL_KEYS, REMOTE_KEYS, {"tools/include", ROLE_ONLY_TOOLS},
                         {"tools/exclude", ROLE_WITHOUT_TOOLS},
                         {"timeout", ROLE_TIMEOUT, UNIT_SECONDS}),
            .include_wins = true,
            .recognises = recognises_by_place,
        },
};

/* Crush. It runs $(...) in its values, which we never do. */

static bool crush_recognises(const struct source *source, const struct node *servers)
{
    (void)servers;
    return text_contains(node_text(node_get(source->root, "$schema")), "crush.json");
}

static void crush_adapt(struct entry_draft *draft)
{
    map_drop_if_empty(draft->map, "enabled_tools");
}

const struct client crush_client = {
    .name = "crush",
    .user_places = USER_PLACES({"XDG_CONFIG_HOME", ".config", "crush/crush.json"}),
    .user_entry =
        {
            .switch_key = "disabled",
            .reference = "${%s}",
            .environment = PASSES_ALL,
        },
    .dialect =
        {
            .file_names = NAMES("/crush.json", "/.crush.json"),
            .places = NAMES("mcp"),
            .empties_unset = true,
            .syntax = SYNTAX_BARE | SYNTAX_COMMANDS,
            .keys = KEYS(TYPE_KEY, LOCAL_KEYS, REMOTE_KEYS, {"enabled_tools", ROLE_ONLY_TOOLS},
                         {"disabled_tools", ROLE_WITHOUT_TOOLS},
                         {"timeout", ROLE_CONNECT_TIMEOUT, UNIT_SECONDS},
                         {"oauth_client_id", ROLE_CLIENT_ID},
                         {"oauth_client_secret", ROLE_CLIENT_SECRET},
                         {"oauth_callback_port", ROLE_CALLBACK_PORT}),
            .types = {"stdio", "http", "sse"},
            .recognises = crush_recognises,
            .adapt = crush_adapt,
        },
};

/* Goose, which calls its servers extensions. */

static bool goose_is_written_its_way(const struct node *entry)
{
    return node_get(entry, "cmd") || node_get(entry, "uri");
}

static bool goose_recognises(const struct source *source, const struct node *servers)
{
    (void)source;
    return servers->kind == NODE_MAP && any_entry(servers, goose_is_written_its_way);
}

/* A remote server's $NAME and ${NAME} take its own envs, or name one of its env_keys. */
static const struct node *with_own_variables(const struct node *string, const struct node *entry)
{
    if (!node_is(string, NODE_STRING))
        return string;
    struct buffer expanded = {0};
    struct token token;
    for (struct text rest = string->text, before = rest; rest.size > 0; before = rest) {
        if (reference_scan(&rest, SYNTAX_BARE, &token) < 0)
            return string;
        const char *name = token.kind == TOKEN_TEXT ? "" : text_string(token.name);
        const struct node *own = node_get(node_get(entry, "env"), name);
        if (node_text(own).size > 0)
            buffer_add(&expanded, node_text(own));
        else if (name[0] && !token.has_default &&
                 node_lists(node_get(entry, "env_keys"), token.name))
            buffer_add_string(&expanded, format("${env:%s}", name));
        else
            buffer_add(&expanded, text_between(before.data, rest.data));
    }
    return node_new(NODE_STRING, string->line, buffer_text(&expanded));
}

static void adapt_remote(struct node *map)
{
    map_put(map, text_of("url"), with_own_variables(node_get(map, "url"), map));
    if (node_is(node_get(map, "headers"), NODE_MAP)) {
        struct node *headers = map_copy(node_get(map, "headers"));
        FOR_EACH(header, &headers->members)
            header->value = with_own_variables(header->value, map);
        map_put(map, text_of("headers"), headers);
    }
    map_take(map, "env");
}

static void goose_adapt(struct entry_draft *draft)
{
    struct node *map = draft->map;
    const char *type = text_label(node_text(node_get(map, "type")));
    draft->is_no_server =
        is_one_of(type, NAMES("builtin", "platform", "frontend", "inline_python"));
    if (strcmp(type, "streamable_http") == 0)
        map_put_text(map, "type", "http");
    map_drop_if_empty(map, "available_tools");
    if (node_get(map, "url"))
        adapt_remote(map);
    else
        FOR_EACH_MEMBER(key, node_get(map, "env_keys"))
            map_add_under(map, "env", node_text(key->value), reference_to("", key->value));
}

const struct client goose_client = {
    .name = "goose",
    .user_places = USER_PLACES({"XDG_CONFIG_HOME", ".config", "goose/config.yaml"}),
    .user_entry =
        {
            .required = "{\"enabled\": true}",
            .repeats_name = true,
            .switch_key = "enabled",
            .variables_key = "env_keys",
            .environment = PASSES_ALL,
        },
    .dialect =
        {
            .places = NAMES("extensions"),
            .keys = KEYS(
                TYPE_KEY, {"cmd", ROLE_COMMAND}, {"args", ROLE_ARGS}, {"envs", ROLE_ENV},
                {"uri", ROLE_URL}, {"headers", ROLE_HEADERS},
                {"timeout", ROLE_TIMEOUT, UNIT_SECONDS}, {"available_tools", ROLE_ONLY_TOOLS},
                {"client_id", ROLE_CLIENT_ID}, {"scopes", ROLE_SCOPES}, {"name", ROLE_REMARK},
                {"display_name", ROLE_REMARK}, {"bundled", ROLE_REMARK}, {"env_keys", ROLE_REMARK}),
            .types = {"stdio", "streamable_http", "sse"},
            .recognises = goose_recognises,
            .adapt = goose_adapt,
        },
};
