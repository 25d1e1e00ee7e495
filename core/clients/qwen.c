/* Qwen Code. */
#include "core/clients/launch.h"
#include "core/clients/rewrite.h"
#include "core/clients/translation.h"
#include "core/base/path.h"
#include "core/clients/gemini_family.h"

static void adapt(const struct source_reader *reader, struct entry_draft *draft)
{
    gemini_apply_lists(reader, draft);
    map_take_bare_url_for_sse(draft->map);
}

static json_t *translate(const struct translation *translation)
{
    const struct printed_server *server = &translation->server;
    json_t *entry = plain_entry(server);
    if (server->transport == TRANSPORT_HTTP) {
        entry_set(entry, "httpUrl", server->url);
        json_object_del(entry, "url");
    }
    entry_set(entry, "cwd", server->cwd);
    entry_set(entry, "includeTools", server->only_tools);
    entry_set(entry, "excludeTools", server->without_tools);
    entry_set(entry, "timeout", milliseconds(server->timeout_seconds));
    return entry;
}

/* It takes the flag once, so the user's own servers by that flag join ours. */
static void plan(struct launch *launch)
{
    const char *own = argv_value(&launch->plan.argv, NAMES("--mcp-config"));
    const bool is_file = own && !text_starts_with(text_trim(text_of(own)), "{");
    if (own && !is_file) {
        json_object_update_missing(launch_servers(launch),
                                   json_object_get(json_loads(own, 0, NULL), "mcpServers"));
        launch->mounted_file = NULL;
    }
    const char *config = is_file ? launch_config_over(launch, path_from(launch->directory, own))
                                 : launch_config(launch);
    argv_remove(&launch->plan.argv, NAMES("--mcp-config"));
    argv_prepend(&launch->plan.argv, format("--mcp-config=%s", config));
}

const struct client qwen_client = {
    .name = "qwen",
    .user_places = USER_PLACES({"QWEN_HOME", ".qwen", "settings.json"},
                               {"QWEN_HOME", ".qwen", "settings.json.orig", true}),
    .user_entry =
        {
            .file = "settings.json",
            .http_url_key = "httpUrl",
            .keys = KEYS({"includeTools", ROLE_ONLY_TOOLS}, {"excludeTools", ROLE_WITHOUT_TOOLS}),
            .reference = "$%s",
            .environment = PASSES_NO_SECRETS,
        },
    .dialect =
        {
            .file_names = NAMES("/.qwen/settings.json", "/qwen-extension.json"),
            .places = NAMES("mcpServers"),
            .syntax = SYNTAX_BARE,
            .keys = gemini_keys,
            .own_keys = gemini_own_keys,
            .login_keys = gemini_login_keys,
            .adapt = adapt,
            .folder_for = gemini_extension_folder,
        },
    .format =
        {
            .file_name = "qwen.json",
            .servers_key = "mcpServers",
            .abilities = CAN_CWD | CAN_SSE | CAN_ONLY_TOOLS | CAN_WITHOUT_TOOLS | CAN_TIMEOUT,
            .translate = translate,
            .finish = gemini_enable_login,
        },
    .launcher =
        {
            .program = "qwen",
            .value_flags = NAMES("--prompt", "-p", "--prompt-interactive", "-i", "--model", "-m"),
            .worktree_flags = NAMES("--worktree"),
            .serverless_subcommands = NAMES("auth", "board", "extensions", "hooks", "mcp",
                                            "sandbox", "sessions", "update"),
            .unconfigurable_subcommands = NAMES("channel", "review", "serve"),
            .plan = plan,
        },
};
