/* OpenCode, in the layouts of both its first and its second version. */
#include "core/clients/opencode_family.h"

static bool is_typed_its_way(const struct node *entry)
{
    const struct text type = node_text(node_get(entry, "type"));
    return text_is(type, "local") || text_is(type, "remote");
}

/* VS Code's settings have "mcp/servers" too. */
static bool recognises(const struct source *source, const struct node *servers)
{
    return servers->kind == NODE_MAP &&
           (servers == node_get(source->root, "mcp") || any_entry(servers, is_typed_its_way));
}

static int print(json_t *file, struct text *printed)
{
    return opencode_print("https://opencode.ai/config.json", file, printed);
}

const struct client opencode_client = {
    .name = "opencode",
    .user_places = USER_PLACES(
        {"XDG_CONFIG_HOME", ".config", "opencode/{config.json,opencode.json,opencode.jsonc}"},
        {NULL, ".opencode", "opencode.{json,jsonc}"},
        {"OPENCODE_CONFIG_DIR", NULL, "opencode.{json,jsonc}"}, {"OPENCODE_CONFIG", NULL, ""}),
    .project_files = NAMES("opencode.json", "opencode.jsonc"),
    .project_rank = 5,
    .user_entry = OPENCODE_USER_ENTRY("opencode/opencode.json",
                                      "{\"$schema\": \"https://opencode.ai/config.json\"}"),
    .dialect =
        {
            .file_names = NAMES("/opencode.json", "/opencode.jsonc"),
            .places = NAMES("mcp", "mcp/servers"),
            .syntax = SYNTAX_BRACES,
            .keys = opencode_keys,
            .own_keys = NAMES("oauth"),
            .recognises = recognises,
            .adapt = opencode_apply_rules,
        },
    .format =
        {
            .file_name = "opencode.json",
            .listing = LISTED_IN_BOTH,
            .is_explained = true,
            .servers_key = "mcp",
            .abilities = CAN_CWD | CAN_SSE | CAN_WITHOUT_TOOLS | CAN_TIMEOUT,
            .translate = opencode_translate,
            .print = print,
        },
    .launcher =
        {
            .program = "opencode",
            .value_flags = NAMES("--prompt", "--model", "-m", "--agent", "--session", "-s",
                                 "--port", "--hostname", "--log-level", "--worktree"),
            .folder_flags = NAMES("--dir", "--cwd"),
            .serverless_subcommands =
                NAMES("auth", "completion", "providers", "uninstall", "upgrade"),
            .other_subcommands = opencode_commands,
            .plan = opencode_plan,
        },
    .starter = {.start_seconds = 30, .timeout_limits_start = true},
};
