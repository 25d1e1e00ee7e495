/* Continue, which keeps its servers in a list, each with a name. */
#include "core/clients/client.h"
#include "core/clients/rewrite.h"

static bool is_named(const struct node *entry)
{
    return node_get(entry, "name") || node_get(entry, "uses");
}

static bool recognises(const struct source *source, const struct node *servers)
{
    return (servers->kind == NODE_LIST && any_entry(servers, is_named)) ||
           strstr(source->path, "/.continue/");
}

static void gather(struct source_reader *reader, const struct node *servers)
{
    if (!node_is(servers, NODE_LIST)) {
        reader_add_all(reader, servers);
        return;
    }
    FOR_EACH(item, &servers->members) {
        const struct text name = node_text(node_get(item->value, "name"));
        if (name.size > 0 && !node_get(item->value, "uses"))
            reader_add(reader, &(struct member){name, item->value->line, item->value});
        else
            findings_warn(
                reader->findings, "ignored-servers",
                (struct position){reader->source->path, item->value->line},
                "this item is left out: it has no name, or it is a block on Continue's hub",
                "give it a \"name\", and a \"command\" or a \"url\"");
    }
}

static void adapt(const struct source_reader *reader, struct entry_draft *draft)
{
    (void)reader;
    struct node *map = draft->map;
    map_take(map, "name");
    const struct node *headers = node_at(map, "requestOptions/headers");
    if (headers && !node_get(map, "headers")) {
        struct node *others = map_copy(map_take(map, "requestOptions"));
        map_put(map, text_of("headers"), map_take(others, "headers"));
        if (others->members.count > 0)
            map_put(map, text_of("requestOptions"), others);
    }
    const struct node *key = node_get(map, "url") ? map_take(map, "apiKey") : NULL;
    if (key && node_text(key).size > 0)
        map_add_under(
            map, "headers", text_of("Authorization"),
            node_new(NODE_STRING, key->line, text_of(format("Bearer %s", text_string(key->text)))));
}

const struct client continue_client = {
    .name = "continue",
    .user_places = USER_PLACES({NULL, ".continue", "{config.yaml,mcpServers/*.{yaml,yml,json}}"}),
    .user_entry =
        {
            .file = "config.yaml",
            .skeleton = "{\"name\": \"Local\", \"version\": \"1.0.0\", \"schema\": \"v1\"}",
            .headers_key = "requestOptions/headers",
            .http_type = "streamable-http",
            .sse_type = "sse",
            .repeats_name = true,
            .is_in_list = true,
            .start_keys = NAMES("apiKey"),
            .reference = "${{ secrets.%s }}",
            .refers_to_own_secrets = true,
            .has_no_workspace = true,
        },
    .dialect =
        {
            .places = NAMES("mcpServers"),
            .syntax = SYNTAX_SECRETS,
            .keys = KEYS({"connectionTimeout", ROLE_CONNECT_TIMEOUT, UNIT_MILLISECONDS},
                         {"faviconUrl", ROLE_REMARK}),
            .recognises = recognises,
            .gather = gather,
            .adapt = adapt,
        },
};
