/* Crush. It runs $(...) in its values, which we never do. */
#include "core/clients/client.h"
#include "core/clients/rewrite.h"

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)servers;
    return text_contains(node_text(node_get(source->root, "$schema")), "crush.json");
}

static void adapt(const struct source_reader *reader, struct entry_draft *draft)
{
    (void)reader;
    map_drop_if_empty(draft->map, "enabled_tools");
}

const struct client crush_client = {
    .name = "crush",
    .user_places = USER_PLACES({"XDG_CONFIG_HOME", ".config", "crush/crush.json"}),
    .user_entry =
        {
            .file = "crush/crush.json",
            .local_type = "stdio",
            .http_type = "http",
            .sse_type = "sse",
            .switch_key = "disabled",
            .keys =
                KEYS({"enabled_tools", ROLE_ONLY_TOOLS}, {"disabled_tools", ROLE_WITHOUT_TOOLS}),
            .reference = "${%s}",
            .environment = PASSES_ALL,
        },
    .dialect =
        {
            .file_names = NAMES("/crush.json", "/.crush.json"),
            .places = NAMES("mcp"),
            .syntax = SYNTAX_BARE | SYNTAX_COMMANDS,
            .keys = KEYS({"timeout", ROLE_CONNECT_TIMEOUT, UNIT_SECONDS},
                         {"oauth_client_id", ROLE_CLIENT_ID},
                         {"oauth_client_secret", ROLE_CLIENT_SECRET},
                         {"oauth_callback_port", ROLE_CALLBACK_PORT}),
            .recognises = recognises,
            .adapt = adapt,
        },
};
