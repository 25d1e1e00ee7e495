/* Windsurf, and Devin, which took it over. */
#include "core/clients/client.h"

const struct client windsurf_client = {
    .name = "windsurf",
    .user_places = USER_PLACES({NULL, ".codeium", "windsurf/mcp_config.json"},
                               {"XDG_CONFIG_HOME", ".config", "devin/mcp_config.json"}),
    .user_entry =
        {
            .file = "windsurf/mcp_config.json",
            .url_key = "serverUrl",
            .switch_key = "disabled",
            .keys = KEYS({"disabledTools", ROLE_WITHOUT_TOOLS}),
            .reference = "${env:%s}",
            .has_no_workspace = true,
        },
    .dialect =
        {
            .file_names = NAMES("/mcp_config.json", "/mcp_config.local.json"),
            .places = NAMES("mcpServers"),
            .syntax = SYNTAX_FILE,
            .keys =
                KEYS({"oauthClientId", ROLE_CLIENT_ID}, {"oauthClientSecret", ROLE_CLIENT_SECRET}),
        },
};
