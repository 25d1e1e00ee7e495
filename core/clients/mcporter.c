/* mcporter has no cwd, and starts every server in its config's folder, inside the mount. */
#include "core/clients/launch.h"
#include "core/clients/rewrite.h"
#include "core/clients/translation.h"
#include "core/base/json.h"
#include "core/base/path.h"

static void adapt(const struct source_reader *reader, struct entry_draft *draft)
{
    (void)reader;
    map_rename(draft->map, "baseUrl", "url");
    const struct node *token = node_get(draft->map, "bearerTokenEnv");
    if (node_text(token).size > 0)
        map_add_under(draft->map, "headers", text_of("Authorization"),
                      reference_to("Bearer ", token));
}

static bool is_altered(const char *field, struct text value)
{
    if (strcmp(field, "url") == 0)
        return false;
    const bool only_from_start = strcmp(field, "env") == 0;
    return text_starts_with(value, "$env:") ||
           (text_contains(value, "${") && (!only_from_start || text_starts_with(value, "$")));
}

/* As a list, since it would split a lone command at its spaces. */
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

static json_t *translate(const struct translation *translation)
{
    const struct printed_server *server = &translation->server;
    note_altered_fields(translation, is_altered);
    json_t *entry = json_object();
    entry_set(entry, "command", server->command ? words_in_folder(server) : NULL);
    entry_set(entry, "env", server->env);
    entry_set(entry, "url", server->url);
    entry_set(entry, "headers", server->headers);
    /* It refuses both lists at once. */
    json_t *allowed = json_copy(server->only_tools);
    for (size_t i = json_array_size(allowed); i-- > 0;)
        for (size_t j = 0; j < json_array_size(server->without_tools); j++)
            if (json_equal(json_array_get(server->only_tools, i),
                           json_array_get(server->without_tools, j))) {
                json_array_remove(allowed, i);
                break;
            }
    entry_set(entry, allowed ? "allowedTools" : "blockedTools",
              allowed ? allowed : server->without_tools);
    return entry;
}

static const char *own_config(struct launch *launch)
{
    const char *named = argv_value(&launch->plan.argv, NAMES("--config"));
    if (named)
        return path_from(launch->directory, named);
    const char *plain = launch_folder(launch, "MCPORTER_CONFIG", ".mcporter/mcporter.json");
    return files_locate(&launch->files, plain, &(struct file){0}) == 0
               ? plain
               : launch_folder(launch, NULL, ".mcporter/mcporter.jsonc");
}

/* Its daemon is keyed on the config's path, so each run would leave a new one behind. */
static void forgo_daemon(struct launch *launch)
{
    launch_set(launch, "MCPORTER_DISABLE_KEEPALIVE", "*");
    const char *name;
    json_t *entry;
    json_object_foreach(launch_servers(launch), name, entry)
        if (json_object_get(entry, "lifecycle") ||
            is_one_of(name, NAMES("chrome-devtools", "mobile-mcp", "playwright")))
            launch_remark(launch,
                          "\"%s\" starts anew for each call; to keep it alive, give mcporter a "
                          "named session's launch/mcporter.json",
                          name);
}

/* It reads $MCPORTER_CONFIG in place of the user's own file, so ours includes that. */
static void plan(struct launch *launch)
{
    const string_list plain =
        argv_positional(&launch->plan.argv, launch->client->launcher.value_flags);
    if (plain.count > 1 && strcmp(plain.items[0], "config") == 0 &&
        is_one_of(plain.items[1], NAMES("add", "remove", "import")))
        return;
    launch_set(launch, "MCPORTER_CONFIG", launch_config_over(launch, own_config(launch)));
    argv_remove(&launch->plan.argv, NAMES("--config"));
    forgo_daemon(launch);
}

const struct client mcporter_client = {
    .name = "mcporter",
    .user_places = USER_PLACES({NULL, ".mcporter", "mcporter.{json,jsonc}"},
                               {"XDG_CONFIG_HOME", ".config", "mcporter/mcporter.{json,jsonc}"},
                               {"MCPORTER_CONFIG", NULL, ""}),
    .user_entry =
        {
            .file = "mcporter.json",
            .keys = KEYS({"allowedTools", ROLE_ONLY_TOOLS}, {"blockedTools", ROLE_WITHOUT_TOOLS}),
            .start_keys = NAMES("baseUrl", "bearerToken", "bearerTokenEnv"),
            .reference = "${%s}",
            .environment = PASSES_ALL,
            .has_no_workspace = true,
        },
    .dialect =
        {
            .file_names = NAMES("/mcporter.json", "/mcporter.jsonc"),
            .places = NAMES("mcpServers"),
            .keys = KEYS({"bearerTokenEnv", ROLE_REMARK}),
            .own_keys = NAMES("auth", "clientName", "tokenCacheDir", "lifecycle"),
            .login_keys = NAMES("auth", "clientName", "tokenCacheDir"),
            .adapt = adapt,
        },
    .format =
        {
            .file_name = "mcporter.json",
            .is_explained = true,
            .servers_key = "mcpServers",
            .abilities = CAN_CWD | CAN_SSE | CAN_ONLY_TOOLS | CAN_WITHOUT_TOOLS,
            .translate = translate,
        },
    .launcher = {.program = "mcporter",
                 .value_flags = NAMES("--config", "--root", "--log-level"),
                 .plan = plan},
};
