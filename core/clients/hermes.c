/* Hermes. It cannot read its servers from another file, so it is only read. */
#include "core/clients/client.h"

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)source;
    return servers->kind == NODE_MAP;
}

const struct client hermes_client = {
    .name = "hermes",
    .user_places = USER_PLACES({"HERMES_HOME", ".hermes", "config.yaml"}),
    .is_default_source = true,
    .user_entry =
        {
            .file = "config.yaml",
            .switch_key = "enabled",
            .keys = KEYS({"tools/include", ROLE_ONLY_TOOLS}, {"tools/exclude", ROLE_WITHOUT_TOOLS}),
            .reference = "${%s}",
        },
    .dialect =
        {
            .places = NAMES("mcp_servers"),
            .keys = KEYS({"timeout", ROLE_TIMEOUT, UNIT_SECONDS}),
            .include_wins = true,
            .recognises = recognises,
        },
};
