/* Goose, which calls its servers extensions. */
#include "core/clients/client.h"
#include "core/clients/rewrite.h"

static bool is_written_its_way(const struct node *entry)
{
    return node_get(entry, "cmd") || node_get(entry, "uri");
}

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)source;
    return servers->kind == NODE_MAP && any_entry(servers, is_written_its_way);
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

static void adapt(const struct source_reader *reader, struct entry_draft *draft)
{
    (void)reader;
    struct node *map = draft->map;
    const char *type = text_label(node_text(node_get(map, "type")));
    draft->is_no_server =
        is_one_of(type, NAMES("builtin", "platform", "frontend", "inline_python"));
    if (strcmp(type, "streamable_http") == 0)
        map_put_text(map, "type", "http");
    map_rename(map, "cmd", "command");
    map_rename(map, "uri", "url");
    map_rename(map, "envs", "env");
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
            .file = "goose/config.yaml",
            .command_key = "cmd",
            .env_key = "envs",
            .url_key = "uri",
            .local_type = "stdio",
            .http_type = "streamable_http",
            .sse_type = "sse",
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
                {"timeout", ROLE_TIMEOUT, UNIT_SECONDS}, {"available_tools", ROLE_ONLY_TOOLS},
                {"client_id", ROLE_CLIENT_ID}, {"scopes", ROLE_SCOPES}, {"name", ROLE_REMARK},
                {"display_name", ROLE_REMARK}, {"bundled", ROLE_REMARK}, {"env_keys", ROLE_REMARK}),
            .recognises = recognises,
            .adapt = adapt,
        },
};
