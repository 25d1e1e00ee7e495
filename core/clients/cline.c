/* Cline. */
#include "core/clients/launch.h"
#include "core/clients/rewrite.h"
#include "core/clients/translation.h"
#include "core/base/path.h"
#include "core/clients/vscode_family.h"

static void adapt(const struct source_reader *reader, struct entry_draft *draft)
{
    (void)reader;
    if (node_get(draft->map, "url"))
        map_rename(draft->map, "transportType", "type");
    map_take_bare_url_for_sse(draft->map);
    /* Not settings, but the tokens of its own login. */
    map_take(draft->map, "oauth");
}

static json_t *translate(const struct translation *translation)
{
    static const char *const types[] = {
        [TRANSPORT_STDIO] = "stdio", [TRANSPORT_HTTP] = "streamableHttp", [TRANSPORT_SSE] = "sse"};
    const struct printed_server *server = &translation->server;
    json_t *entry = plain_entry(server);
    entry_set(entry, "type", json_string(types[server->transport]));
    entry_set(entry, "cwd", server->cwd);
    entry_set(entry, "timeout", seconds(server->timeout_seconds));
    return entry;
}

/* It reads one file in place of the user's own, so ours includes that. */
static void plan(struct launch *launch)
{
    const char *data = launch_folder(
        launch, "CLINE_DATA_DIR", path_join(launch_folder(launch, "CLINE_DIR", ".cline"), "data"));
    const char *own = launch_folder(launch, "CLINE_MCP_SETTINGS_PATH",
                                    path_join(data, "settings/cline_mcp_settings.json"));
    launch_set(launch, "CLINE_MCP_SETTINGS_PATH", launch_config_over(launch, own));
    /* Its shared hub would keep this session's servers for the next. With no place to register,
     * none starts. */
    launch_set(launch, "CLINE_HUB_DISCOVERY_PATH", "/dev/null/hub");
    launch_set(launch, "CLINE_SESSION_BACKEND_MODE", "local");
}

const struct client cline_client = {
    .name = "cline",
    .user_places =
        USER_PLACES({"CLINE_DIR", ".cline", "data/settings/cline_mcp_settings.json"},
                    {"CLINE_DATA_DIR", NULL, "settings/cline_mcp_settings.json"},
                    {"CLINE_MCP_SETTINGS_PATH", NULL, ""},
                    EDITOR_PLACES("*", "globalStorage/*/settings/cline_mcp_settings.json", true)),
    .user_entry =
        {
            .file = "data/settings/cline_mcp_settings.json",
            .local_type = "stdio",
            .http_type = "streamableHttp",
            .sse_type = "sse",
            .switch_key = "disabled",
            .holds_tokens = true,
            .reference = "${env:%s}",
            .has_no_workspace = true,
        },
    .dialect =
        {
            .file_names = NAMES("/cline_mcp_settings.json"),
            .places = NAMES("mcpServers"),
            .keys = KEYS({"timeout", ROLE_TIMEOUT, UNIT_SECONDS}, {"transportType", ROLE_REMARK}),
            .own_keys = NAMES("autoApprove"),
            .adapt = adapt,
        },
    .format =
        {
            .file_name = "cline.json",
            .servers_key = "mcpServers",
            .abilities = CAN_CWD | CAN_SSE | CAN_TIMEOUT,
            .translate = translate,
        },
    .launcher =
        {
            .program = "cline",
            .value_flags = NAMES("--cwd", "-c", "--config", "--data-dir", "--model", "-m"),
            .folder_flags = NAMES("--cwd", "-c"),
            .serverless_subcommands =
                NAMES("auth", "doctor", "history", "mcp", "plugin", "skill", "update", "version"),
            .unconfigurable_subcommands = NAMES("connect", "hub", "kanban", "schedule"),
            .plan = plan,
        },
};
