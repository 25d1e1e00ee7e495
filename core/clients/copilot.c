/* GitHub Copilot CLI. */
#include "core/clients/launch.h"
#include "core/clients/translation.h"
#include "core/base/path.h"

static bool is_written_its_way(const struct node *entry)
{
    return node_is(node_get(entry, "tools"), NODE_LIST) &&
           text_is(node_text(node_get(entry, "type")), "local");
}

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)source;
    return any_entry(servers, is_written_its_way);
}

static json_t *translate(const struct translation *translation)
{
    static const char *const types[] = {
        [TRANSPORT_STDIO] = "local", [TRANSPORT_HTTP] = "http", [TRANSPORT_SSE] = "sse"};
    const struct printed_server *server = &translation->server;
    note_altered_fields(translation, has_dollar_name);
    json_t *entry = plain_entry(server);
    entry_set(entry, "type", json_string(types[server->transport]));
    entry_set(entry, "args", server->command && !server->args ? json_array() : NULL);
    entry_set(entry, "cwd", server->cwd);
    entry_set(entry, "tools", server->only_tools ? server->only_tools : json_pack("[s]", "*"));
    entry_set(entry, "timeout", milliseconds(server->timeout_seconds));
    return entry;
}

/* Ours replaces an entry of the same name. A repository's others would start unresolved. */
static void plan(struct launch *launch)
{
    const string_list folders = launch_folders_upward(launch, UP_TO_GIT_ROOT);
    FOR_EACH(folder, &folders) {
        const char *name;
        json_t *entry;
        json_t *file = launch_read(launch, path_join(*folder, ".mcp.json"));
        json_object_foreach(json_object_get(file, "mcpServers"), name, entry)
            if (!json_object_get(launch_servers(launch), name))
                argv_prepend(&launch->plan.argv, format("--disable-mcp-server=%s", name));
    }
    argv_prepend(&launch->plan.argv, format("--additional-mcp-config=@%s", launch_config(launch)));
}

const struct client copilot_client = {
    .name = "copilot",
    .user_places = USER_PLACES({"COPILOT_HOME", ".copilot", "mcp-config.json"}),
    .user_entry =
        {
            .file = "mcp-config.json",
            .local_type = "local",
            .http_type = "http",
            .sse_type = "sse",
            .required = "{\"tools\": [\"*\"]}",
            .reference = "${%s}",
        },
    .dialect =
        {
            .file_names = NAMES("/mcp-config.json", "/.github/mcp.json"),
            .places = NAMES("mcpServers"),
            .syntax = SYNTAX_BARE,
            .keys = KEYS({"tools", ROLE_ONLY_TOOLS}, {"timeout", ROLE_TIMEOUT, UNIT_MILLISECONDS},
                         {"oauthClientId", ROLE_CLIENT_ID}, {"oauthScopes", ROLE_SCOPES},
                         {"auth/redirectPort", ROLE_CALLBACK_PORT}),
            .recognises = recognises,
        },
    .format =
        {
            .file_name = "copilot.json",
            .servers_key = "mcpServers",
            .abilities = CAN_CWD | CAN_SSE | CAN_ONLY_TOOLS | CAN_TIMEOUT,
            .translate = translate,
        },
    .launcher =
        {
            .program = "copilot",
            .value_flags = NAMES("-C", "--prompt", "-p", "--interactive", "-i", "--model"),
            .folder_flags = NAMES("-C"),
            .worktree_flags = NAMES("--worktree", "-w"),
            .serverless_subcommands = NAMES("completion", "config", "help", "login", "mcp",
                                            "plugin", "skill", "update", "version"),
            .plan = plan,
        },
};
