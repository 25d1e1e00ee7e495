/* Roo Code. Cline's entries read the same once they are copied into a file of another name. */
#include "core/clients/client.h"
#include "core/clients/vscode_family.h"

enum { LONGEST_TIMEOUT_SECONDS = 3600 };

static bool has_its_keys(const struct node *entry)
{
    return node_get(entry, "alwaysAllow") || node_get(entry, "autoApprove") ||
           node_get(entry, "transportType");
}

/* Kiro has autoApprove too, but counts milliseconds. */
static bool has_too_long_timeout(const struct node *entry)
{
    const struct node *timeout = node_get(entry, "timeout");
    return timeout && json_number_value(timeout->typed) > LONGEST_TIMEOUT_SECONDS;
}

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)source;
    return any_entry(servers, has_its_keys) && !any_entry(servers, has_too_long_timeout);
}

const struct client roo_client = {
    .name = "roo",
    .user_places =
        USER_PLACES(EDITOR_PLACES("*", "globalStorage/*/settings/mcp_settings.json", false)),
    .project_files = NAMES(".roo/mcp.json"),
    .project_rank = 8,
    .user_entry =
        {
            .file = "Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
            .local_type = "stdio",
            .http_type = "streamable-http",
            .sse_type = "sse",
            .switch_key = "disabled",
            .keys = KEYS({"disabledTools", ROLE_WITHOUT_TOOLS}),
            .reference = "${env:%s}",
            .has_no_workspace = true,
        },
    .dialect =
        {
            .file_names = NAMES("/mcp_settings.json", "/.roo/mcp.json", "/.kilocode/mcp.json"),
            .places = NAMES("mcpServers"),
            .keys = KEYS({"timeout", ROLE_TIMEOUT, UNIT_SECONDS}, {"transportType", ROLE_REMARK}),
            .recognises = recognises,
        },
};
