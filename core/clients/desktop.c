/* Claude Desktop. */
#include "core/clients/client.h"

const struct client desktop_client = {
    .name = "claude-desktop",
    .user_places = USER_PLACES({"XDG_CONFIG_HOME", ".config", "Claude/claude_desktop_config.json"}),
    .user_entry =
        {
            .file = "Claude/claude_desktop_config.json",
            .takes_no_url = true,
            .has_no_workspace = true,
        },
    .dialect =
        {
            .file_names = NAMES("/claude_desktop_config.json"),
            .expands_nothing = true,
            .places = NAMES("mcpServers"),
        },
};
