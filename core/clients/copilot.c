/* GitHub Copilot CLI. */
#include "core/base/path.h"
#include "core/clients/launch.h"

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

/* Copilot CLI expands $NAME and ${NAME}, and has no escape. */
static bool has_dollar_name(const char *field, struct text value)
{
    (void)field;
    while (text_take_until(&value, '$'), value.size > 0)
        if (text_span(value, ASCII_UPPER ASCII_LOWER "_{") > 0)
            return true;
    return false;
}

/* Copilot CLI refuses an entry with no list of tools. */
static void prepare(struct translation *translation)
{
    if (!translation->server.only_tools)
        translation->server.only_tools = json_pack("[s]", "*");
}

/*
 * An entry in --additional-mcp-config replaces one of the same name, so ours keep their names. A
 * repository's other servers would start unresolved, and are switched off.
 */
static void plan(struct launch *launch)
{
    const string_list folders = launch_folders_upward(launch, UP_TO_GIT_ROOT);
    FOR_EACH(folder, &folders)
        FOR_EACH_JSON(server,
                      settings_map(settings_read(path_join(*folder, ".mcp.json")), "mcpServers"))
            if (!json_object_get(launch->servers, server.key))
                argv_prepend(&launch->argv, format("--disable-mcp-server=%s", server.key));
    argv_prepend(&launch->argv, format("--additional-mcp-config=@%s", launch_config(launch)));
}

const struct client copilot_client = {
    .name = "copilot",
    .user_places = USER_PLACES({"COPILOT_HOME", ".copilot", "mcp-config.json"}),
    .user_entry =
        {
            .required = "{\"tools\": [\"*\"]}",
            .reference = "${%s}",
        },
    .dialect =
        {
            .file_names = NAMES("/mcp-config.json", "/.github/mcp.json"),
            .places = NAMES("mcpServers"),
            .syntax = SYNTAX_BARE,
            .keys = KEYS(LOCAL_KEYS, REMOTE_KEYS, TYPE_KEY, {"args", ROLE_NO_ARGS}, CWD_KEY,
                         {"tools", ROLE_ONLY_TOOLS}, {"timeout", ROLE_TIMEOUT, UNIT_MILLISECONDS},
                         {"oauthClientId", ROLE_CLIENT_ID}, {"oauthScopes", ROLE_SCOPES},
                         {"auth/redirectPort", ROLE_CALLBACK_PORT}),
            .types = {"local", "http", "sse"},
            .recognises = recognises,
        },
    .format =
        {
            .file_name = "copilot.json",
            .is_altered = has_dollar_name,
            .prepare = prepare,
        },
    .launcher =
        {
            .value_flags = NAMES("-C", "--prompt", "-p", "--interactive", "-i", "--model"),
            .folder_flags = NAMES("-C"),
            .worktree_flags = NAMES("--worktree", "-w"),
            .serverless_subcommands = NAMES("completion", "config", "help", "login", "mcp",
                                            "plugin", "skill", "update", "version"),
            .plan = plan,
        },
};
