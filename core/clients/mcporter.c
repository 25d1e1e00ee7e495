/*
 * mcporter. An entry has no cwd, and every server starts in the folder of the config that has it.
 */
#include "core/base/path.h"
#include "core/clients/launch.h"
#include "core/clients/tool_filter.h"

static void adapt(struct entry_draft *draft)
{
    map_rename(draft->map, "baseUrl", "url");
    map_add_bearer_variable(draft->map, "bearerTokenEnv");
}

/* mcporter expands $env:NAME and ${NAME}, but not in a URL, and in `env` only after a leading $. */
static bool is_altered(const char *field, struct text value)
{
    if (strcmp(field, "url") == 0)
        return false;
    const bool only_from_start = strcmp(field, "env") == 0;
    return text_starts_with(value, "$env:") ||
           (text_contains(value, "${") && (!only_from_start || text_starts_with(value, "$")));
}

/*
 * The command is a list, since mcporter would split a lone string at its spaces. `env -C` enters
 * the cwd, except for a command with a = in it, which `env` would take for a variable.
 */
static json_t *words_in_folder(const struct printed_server *server)
{
    json_t *words = json_array();
    if (server->cwd && strchr(json_string_value(server->command), '='))
        words = json_pack("[sssO]", "sh", "-c", "cd \"$0\" && exec \"$@\"", server->cwd);
    else if (server->cwd)
        words = json_pack("[ssOs]", "env", "-C", server->cwd, "--");
    json_array_extend(words, server_argv(server));
    return words;
}

static void prepare(struct translation *translation)
{
    struct printed_server *server = &translation->server;
    server->command = server->command ? words_in_folder(server) : NULL;
    server->args = NULL;
    server->has_own_cwd = false;
    /* mcporter refuses an entry that has both lists. */
    if (server->only_tools) {
        server->only_tools =
            tool_lists_allowed((struct tool_lists){server->only_tools, server->without_tools});
        server->without_tools = NULL;
    }
}

static const char *sole_file(const struct launch *launch)
{
    const char *named = argv_value(launch->argv, NAMES("--config"));
    named = named ? named : environment_setting(&launch->process->environment, "MCPORTER_CONFIG");
    if (named)
        return path_from(launch->process->directory, named);
    return launch->user_files.count > 0 ? launch->user_files.items[0] : NULL;
}

/*
 * mcporter reads $MCPORTER_CONFIG in place of the user's own file and of a project's
 * config/mcporter.json, so ours includes the user's. The commands that edit a config are left
 * alone, so that they edit the user's and not ours.
 */
static void plan(struct launch *launch)
{
    if (strings_equal(launch_operand(launch, 0), "config") &&
        is_one_of(launch_operand(launch, 1), NAMES("add", "remove", "import")))
        return;
    launch_set(launch, "MCPORTER_CONFIG", launch_config_over(launch, sole_file(launch)));
    argv_take(&launch->argv, NAMES("--config"));

    /* mcporter has one daemon for each config's path, so each run would leave a new one behind. */
    launch_set(launch, "MCPORTER_DISABLE_KEEPALIVE", "*");
    FOR_EACH_JSON(server, launch->servers)
        if (json_object_get(server.value, "lifecycle") ||
            is_one_of(server.key, NAMES("chrome-devtools", "mobile-mcp", "playwright")))
            launch_remark(launch,
                          "\"%s\" starts anew for each call; to keep it alive, give mcporter a "
                          "named session's launch/mcporter.json",
                          server.key);
}

const struct client mcporter_client = {
    .name = "mcporter",
    .user_places = USER_PLACES({NULL, ".mcporter", "mcporter.{json,jsonc}"},
                               {"XDG_CONFIG_HOME", ".config", "mcporter/mcporter.{json,jsonc}"},
                               {"MCPORTER_CONFIG", NULL, ""}),
    .user_entry =
        {
            .file = "mcporter.json",
            .start_keys = NAMES("baseUrl", "bearerToken", "bearerTokenEnv"),
            .reference = "${%s}",
            .environment = PASSES_ALL,
        },
    .dialect =
        {
            .file_names = NAMES("/mcporter.json", "/mcporter.jsonc"),
            .places = NAMES("mcpServers"),
            .keys = KEYS(LOCAL_KEYS, REMOTE_KEYS, {"allowedTools", ROLE_ONLY_TOOLS},
                         {"blockedTools", ROLE_WITHOUT_TOOLS}, {"bearerTokenEnv", ROLE_REMARK}),
            .own_keys = NAMES("auth", "clientName", "tokenCacheDir", "lifecycle"),
            .login_keys = NAMES("auth", "clientName", "tokenCacheDir"),
            .adapt = adapt,
        },
    .format =
        {
            .file_name = "mcporter.json",
            .is_explained = true,
            .is_altered = is_altered,
            .prepare = prepare,
        },
    .launcher = {.value_flags = NAMES("--config", "--root", "--log-level"),
                 .sole_file = sole_file,
                 .plan = plan},
    .starter = {BY_OWN_DIRECTORY, .service_words = NAMES("daemon")},
};
