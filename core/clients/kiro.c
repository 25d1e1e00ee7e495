/* Kiro. */
#include "core/clients/client.h"

const struct client kiro_client = {
    .name = "kiro",
    .user_places = USER_PLACES({NULL, ".kiro", "settings/mcp.json"}),
    .project_files = NAMES(".kiro/settings/mcp.json"),
    .project_rank = 7,
    .user_entry =
        {
            .file = "settings/mcp.json",
            .switch_key = "disabled",
            .keys = KEYS({"disabledTools", ROLE_WITHOUT_TOOLS}),
            .reference = "${%s}",
            .has_no_workspace = true,
        },
    .dialect =
        {
            .file_names = NAMES("/.kiro/settings/mcp.json"),
            .places = NAMES("mcpServers"),
            .keys = KEYS({"timeout", ROLE_TIMEOUT, UNIT_MILLISECONDS}, {"oauthScopes", ROLE_SCOPES},
                         {"oauth/oauthScopes", ROLE_SCOPES}),
        },
};
