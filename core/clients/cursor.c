/* Cursor. */
#include "core/clients/translation.h"

static json_t *translate(const struct translation *translation)
{
    note_altered_fields(translation, has_braced_name);
    json_t *entry = plain_entry(&translation->server);
    entry_set(entry, "type", translation->server.command ? json_string("stdio") : NULL);
    return entry;
}

const struct client cursor_client = {
    .name = "cursor",
    .user_places = USER_PLACES({NULL, ".cursor", "mcp.json"}),
    .linked_file = ".cursor/mcp.json",
    .project_files = NAMES(".cursor/mcp.json"),
    .project_rank = 2,
    .user_entry =
        {
            .file = "mcp.json",
            .reference = "${env:%s}",
            .has_no_workspace = true,
        },
    .dialect =
        {
            .file_names = NAMES("/.cursor/mcp.json"),
            .places = NAMES("mcpServers"),
            .keys = KEYS({"auth/CLIENT_ID", ROLE_CLIENT_ID},
                         {"auth/CLIENT_SECRET", ROLE_CLIENT_SECRET}, {"auth/scopes", ROLE_SCOPES}),
        },
    .format =
        {
            .file_name = "cursor.json",
            .listing = LISTED_IN_LAUNCH,
            .servers_key = "mcpServers",
            .abilities = CAN_SSE,
            .translate = translate,
        },
};
