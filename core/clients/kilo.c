/* Kilo. */
#include "core/clients/launch.h"
#include "core/clients/opencode_family.h"

static int print(json_t *file, struct text *printed)
{
    return opencode_print("https://app.kilo.ai/config.json", file, printed);
}

static void plan(struct launch *launch)
{
    opencode_plan(launch);
    /* A shared daemon would keep the first session's servers for the next. */
    launch_set(launch, "KILO_NO_DAEMON", "1");
}

const struct client kilo_client = {
    .name = "kilo",
    .user_places = USER_PLACES(
        {"XDG_CONFIG_HOME", ".config", "kilo/kilo.{json,jsonc}"},
        {"XDG_CONFIG_HOME", ".config", "kilo/{config.json,opencode.{json,jsonc}}"},
        {NULL, ".", ".kilo{,code}/{kilo,opencode}.{json,jsonc}"},
        {"KILO_CONFIG_DIR", NULL, "{kilo,opencode}.{json,jsonc}"}, {"KILO_CONFIG", NULL, ""}),
    .user_entry = OPENCODE_USER_ENTRY("kilo/kilo.json", NULL),
    .dialect =
        {
            .file_names = NAMES("/kilo.json", "/kilo.jsonc"),
            .places = NAMES("mcp"),
            .syntax = SYNTAX_BRACES,
            .keys = opencode_keys,
            .own_keys = NAMES("oauth"),
            .adapt = opencode_apply_rules,
        },
    .format =
        {
            .file_name = "kilo.json",
            .servers_key = "mcp",
            .abilities = CAN_SSE | CAN_WITHOUT_TOOLS | CAN_TIMEOUT,
            .translate = opencode_translate,
            .print = print,
        },
    .launcher =
        {
            .program = "kilo",
            .value_flags = NAMES("--prompt", "--model", "-m", "--agent", "--session", "-s",
                                 "--port", "--hostname", "--log-level", "--worktree"),
            .folder_flags = NAMES("--dir", "--cwd"),
            .serverless_subcommands =
                NAMES("auth", "completion", "providers", "uninstall", "upgrade"),
            .other_subcommands = opencode_commands,
            .worktree_flags = NAMES("--worktree"),
            .plan = plan,
        },
};
