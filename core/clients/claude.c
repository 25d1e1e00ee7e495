/* Claude Code. */
#include "core/clients/launch.h"
#include "core/clients/translation.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/state/checkout.h"

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)servers;
    return node_get(source->root, "numStartups") && node_get(source->root, "projects");
}

/* Its own file keeps a project under the git root, which worktrees share, else under the folder. */
static const struct node *project_in(const struct source_reader *reader)
{
    const struct node *projects = node_get(reader->source->root, "projects");
    struct file real = {reader->workspace->path};
    if (!projects || files_locate(reader->files, real.path, &real) < 0)
        return node_get(projects, real.path);
    const struct checkout checkout = checkout_around(real.path, reader->files);
    const char *const folders[] = {reader->workspace->path, real.path, checkout.root,
                                   checkout.main};
    const struct node *first = NULL;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const struct node *project = node_get(projects, folders[i]);
        if (node_or_empty(node_get(project, "mcpServers"))->members.count > 0)
            return project;
        first = first ? first : project;
    }
    return first;
}

static void gather(struct source_reader *reader, const struct node *servers)
{
    const struct node *project = project_in(reader);
    reader_add_all(reader, servers);
    reader_add_all(reader, node_get(project, "mcpServers"));
    FOR_EACH(entry, &reader->entries)
        (*entry)->is_off = node_lists(node_get(project, "disabledMcpServers"), (*entry)->name);
}

static const char *folder_for(const struct source *source, struct files *files,
                              const struct token *reference)
{
    if (!text_is(reference->name, "CLAUDE_PLUGIN_ROOT"))
        return NULL;
    const char *own = path_parent(source->path);
    for (const char *folder = own; strcmp(folder, "/") != 0; folder = path_parent(folder))
        if (files_is_folder(files, path_join(folder, ".claude-plugin")))
            return folder;
    /* A plugin needs no manifest, but a project's own file belongs to no plugin. */
    return source->is_project ? NULL : own;
}

/* It expands ${X} and ${X:-d} in every string, and again in headers. */
static const char *escape(struct text text, size_t index)
{
    return text_starts_with(text_after(text, index), "${") ? "${" NEVER_SET ":-$}" : NULL;
}

/* It ignores cwd, so a command such as ./server must not depend on one. */
static json_t *anchored_command(const struct printed_server *server)
{
    const char *command = json_string_value(server->command);
    if (!server->cwd || !strchr(command, '/') || path_is_absolute(command))
        return server->command;
    const char *cwd = json_string_value(server->cwd);
    /* The cwd may be reached through a link, so .. is left to the kernel. */
    return json_string(strstr(command, "..") ? path_join(cwd, command) : path_from(cwd, command));
}

static json_t *translate(const struct translation *translation)
{
    static const char *const types[] = {
        [TRANSPORT_HTTP] = "http", [TRANSPORT_SSE] = "sse", [TRANSPORT_WEBSOCKET] = "ws"};
    const struct printed_server *server = &translation->server;
    json_t *entry = json_object();
    if (server->url) {
        entry_set(entry, "type", json_string(types[server->transport]));
        entry_set(entry, "url", escaped(server->url, escape));
        entry_set(entry, "headers", escaped(escaped(server->headers, escape), escape));
    } else {
        entry_set(entry, "command", escaped(anchored_command(server), escape));
        entry_set(entry, "args", escaped(server->args, escape));
        entry_set(entry, "env", escaped(server->env, escape));
    }
    entry_set(entry, "timeout", milliseconds(server->timeout_seconds));
    return entry;
}

/* Claude Code takes a flag. It would also start the servers of each .mcp.json above it, unresolved.
 */

static json_t *repository_server_names(struct launch *launch)
{
    json_t *names = json_array();
    const string_list folders = launch_folders_upward(launch, UP_TO_ROOT);
    FOR_EACH(folder, &folders) {
        json_t *file = launch_read(launch, path_join(*folder, ".mcp.json"));
        json_t *servers = json_object_get(file, "mcpServers");
        servers = servers ? servers : file;
        for (void *at = json_object_iter(servers); at; at = json_object_iter_next(servers, at))
            json_array_append(names, json_from_text(table_key(at)));
    }
    return names;
}

/* Only the last --settings counts, so the user's own, JSON or a file, is merged with ours. */
static void switch_off(struct launch *launch, json_t *names)
{
    string_list *argv = &launch->plan.argv;
    const char *own = argv_value(argv, NAMES("--settings"));
    const bool is_file = own && !text_starts_with(text_trim(text_of(own)), "{");
    json_t *settings = is_file ? launch_read(launch, path_from(launch->directory, own))
                       : own   ? json_loads(own, JSON_ALLOW_NUL, NULL)
                               : json_object();
    if (!json_is_object(settings))
        return; /* Claude Code will say what is wrong with it. */
    json_array_extend(json_member_or_new(settings, "disabledMcpjsonServers", json_array), names);
    argv_remove(argv, NAMES("--settings"));
    /* A file may hold secrets, which must not come onto a command line. */
    argv_prepend(
        argv, format("--settings=%s", is_file ? launch_add_json(launch, "settings.json", settings)
                                              : json_line(settings)));
}

static void plan(struct launch *launch)
{
    json_t *names = repository_server_names(launch);
    if (json_array_size(names) > 0)
        switch_off(launch, names);
    /* With a space instead of "=", it would take a sub-command for a second file. */
    argv_prepend(&launch->plan.argv, format("--mcp-config=%s", launch_config(launch)));
}

const struct client claude_client = {
    .name = "claude",
    .user_places =
        USER_PLACES({"CLAUDE_CONFIG_DIR", ".", ".claude.json"},
                    {"CLAUDE_CONFIG_DIR", ".", ".claude.json.backup*", true},
                    {"CLAUDE_CONFIG_DIR", ".claude", "backups/.claude.json.backup*", true}),
    .projects_key = "projects",
    .project_disabled_key = "disabledMcpServers",
    .project_files = NAMES(".mcp.json"),
    .project_rank = 1,
    .shim_caution =
        "Its editor extension and `claude mcp` do not see them; --link serves those too.",
    .user_entry =
        {
            .file = ".claude.json",
            .local_type = "stdio",
            .http_type = "http",
            .sse_type = "sse",
            .keys = KEYS({"timeout", ROLE_TIMEOUT, UNIT_MILLISECONDS}),
            .reference = "${%s}",
            .environment = PASSES_ALL,
        },
    .dialect =
        {
            .file_names = NAMES("/.claude.json", "/.mcp.json", "/.claude-plugin/plugin.json"),
            .places = NAMES("mcpServers"),
            .keys = KEYS({"headersHelper", ROLE_HEADERS_HELPER}, {"oauth/clientId", ROLE_CLIENT_ID},
                         {"oauth/callbackPort", ROLE_CALLBACK_PORT},
                         {"oauth/scopes", ROLE_SCOPES, UNIT_SPACED}),
            .own_keys = NAMES("oauth", "alwaysLoad"),
            .recognises = recognises,
            .gather = gather,
            .folder_for = folder_for,
        },
    .format =
        {
            .file_name = "claude.json",
            .listing = LISTED_IN_BOTH,
            .is_explained = true,
            .servers_key = "mcpServers",
            .abilities = CAN_SSE | CAN_WEBSOCKET | CAN_TIMEOUT,
            .reserved_names = NAMES("workspace", "claude-in-chrome", "computer-use",
                                    "Claude Preview", "Claude Browser"),
            .translate = translate,
        },
    .launcher =
        {
            .program = "claude",
            .value_flags = NAMES("--settings", "--model", "--agent", "--name", "--resume", "-r",
                                 "--worktree", "-w", "--print", "-p"),
            .worktree_flags = NAMES("--worktree", "-w"),
            .detach_flags = NAMES("--bg", "--background", "--tmux"),
            .serverless_subcommands =
                NAMES("attach", "auth", "doctor", "install", "kill", "logs", "mcp", "plugin",
                      "plugins", "rm", "setup-token", "stop", "update", "upgrade"),
            .unconfigurable_subcommands = NAMES("remote-control"),
            .managed_file = "/etc/claude-code/managed-mcp.json",
            .plan = plan,
        },
    .starter = {.start_seconds = 30, .start_variable = "MCP_TIMEOUT"},
};
