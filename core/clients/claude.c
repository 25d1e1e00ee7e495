/* Claude Code. */
#include "core/base/path.h"
#include "core/clients/launch.h"
#include "core/state/checkout.h"

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)servers;
    return node_get(source->root, "numStartups") && node_get(source->root, "projects");
}

/*
 * Finds the workspace's entry under "projects". Claude Code files it under the git root, which
 * worktrees share, and outside git under the folder.
 */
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

/* Claude Code expands ${X} and ${X:-d} in every string, and a second time in headers. */
static const char *escape(struct text text, size_t index)
{
    return text_starts_with(text_after(text, index), "${") ? "${" NEVER_SET ":-$}" : NULL;
}

/* Claude Code ignores cwd, so a command such as ./server is made absolute. */
static json_t *anchored_command(const struct printed_server *server)
{
    const char *command = json_string_value(server->command);
    if (!server->cwd || !strchr(command, '/') || path_is_absolute(command))
        return server->command;
    const char *cwd = json_string_value(server->cwd);
    /* The cwd may be reached through a link, so .. is left to the kernel. */
    return json_string(strstr(command, "..") ? path_join(cwd, command) : path_from(cwd, command));
}

static void prepare(struct translation *translation)
{
    struct printed_server *server = &translation->server;
    server->url = escaped(server->url, escape);
    server->headers = escaped(escaped(server->headers, escape), escape);
    server->command = server->command ? escaped(anchored_command(server), escape) : NULL;
    server->args = escaped(server->args, escape);
    server->env = escaped(server->env, escape);
}

/* Claude Code takes an entry with no type for a local one, so a generated file leaves it out. */
static void finish(const struct translation *translation, json_t *entry)
{
    if (translation->server.command)
        json_object_del(entry, "type");
}

/* Only the last --settings counts, so the user's own, JSON or a file, is merged with ours. */
static void switch_off(struct launch *launch, json_t *names)
{
    const char *own = argv_value(launch->argv, NAMES("--settings"));
    json_t *settings = own ? launch_read_config(launch, own) : json_object();
    if (!json_is_object(settings))
        return; /* Claude Code will say what is wrong with it. */
    json_array_extend(json_member_or_new(settings, "disabledMcpjsonServers", json_array), names);
    argv_take(&launch->argv, NAMES("--settings"));
    /* A file may hold secrets, which must not come onto a command line. */
    argv_prepend(&launch->argv,
                 format("--settings=%s", own && !is_inline_config(own)
                                             ? launch_add_json(launch, "settings.json", settings)
                                             : json_line(settings)));
}

/*
 * --mcp-config adds our servers to the user's own. Claude Code would also start those of each
 * .mcp.json in or above its directory, with their references unresolved, so those are switched off.
 */
static void plan(struct launch *launch)
{
    json_t *names = json_array();
    const string_list folders = launch_folders_upward(launch, UP_TO_ROOT);
    FOR_EACH(folder, &folders) {
        json_t *file = settings_read(path_join(*folder, ".mcp.json"));
        json_t *servers = json_object_get(file, "mcpServers");
        servers = servers ? servers : file;
        for (void *at = json_object_iter(servers); at; at = json_object_iter_next(servers, at))
            json_array_append(names, json_from_text(table_key(at)));
    }
    if (json_array_size(names) > 0)
        switch_off(launch, names);
    /* With a space instead of "=", Claude Code would take a sub-command for a second file. */
    argv_prepend(&launch->argv, format("--mcp-config=%s", launch_config(launch)));
}

static plugin_list plugin_files(const struct process_env *process, const char *project)
{
    const char *own = settings_path(process, "CLAUDE_CONFIG_DIR", ".claude");
    json_t *is_on = json_object();
    /* The later file wins. */
    for (const char *const *path =
             NAMES(path_join(own, "settings.json"),
                   project ? path_join(project, ".claude/settings.json") : NULL,
                   project ? path_join(project, ".claude/settings.local.json") : NULL);
         *path; path++)
        json_object_update(is_on, settings_map(settings_read(*path), "enabledPlugins"));
    plugin_list files = {0};
    const json_t *installed = settings_read(path_join(own, "plugins/installed_plugins.json"));
    FOR_EACH_JSON(plugin, settings_map(installed, "plugins")) {
        const char *folder = json_member_string(json_array_get(plugin.value, 0), "installPath");
        if (!folder || (project && !json_is_true(json_object_get(is_on, plugin.key))))
            continue;
        const char *prefix = format("plugin:%.*s:", (int)strcspn(plugin.key, "@"), plugin.key);
        for (const char *const *file = NAMES(".mcp.json", ".claude-plugin/plugin.json"); *file;
             file++)
            *VECTOR_ADD(&files) = (struct plugin_file){path_join(folder, *file), prefix};
    }
    return files;
}

const struct client claude_client = {
    .name = "claude",
    .user_places =
        USER_PLACES({"CLAUDE_CONFIG_DIR", ".", ".claude.json"},
                    {"CLAUDE_CONFIG_DIR", ".", ".claude.json.backup*", true},
                    {"CLAUDE_CONFIG_DIR", ".claude", "backups/.claude.json.backup*", true}),
    .projects_key = "projects",
    .project_disabled_key = "disabledMcpServers",
    .rule_places = USER_PLACES(
        {NULL, "/etc/claude-code", "managed-settings{,.d/*}.json"},
        {"CLAUDE_CONFIG_DIR", ".claude", "{settings,settings.local,remote-settings}.json"}),
    .project_rules = ".claude/settings{,.local}.json",
    .project_files = NAMES(".mcp.json"),
    .reads_past_git_root = true,
    .plugin_files = plugin_files,
    .hidden_plugin_prefix = "plugin:",
    .shim_caution =
        "Its editor extension and `claude mcp` do not see them; --link serves those too.",
    .user_entry =
        {
            .reference = "${%s}",
            .environment = PASSES_ALL,
        },
    .dialect =
        {
            .file_names = NAMES("/.claude.json", "/.mcp.json", "/.claude-plugin/plugin.json"),
            .places = NAMES("mcpServers"),
            .keys = KEYS(TYPE_KEY, REMOTE_KEYS, LOCAL_KEYS, {"timeout", ROLE_TIMEOUT, UNIT_GUESSED},
                         {"headersHelper", ROLE_HEADERS_HELPER}, {"oauth/clientId", ROLE_CLIENT_ID},
                         {"oauth/callbackPort", ROLE_CALLBACK_PORT},
                         {"oauth/scopes", ROLE_SCOPES, UNIT_SPACED}),
            .types = {"stdio", "http", "sse", "ws"},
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
            .reserved_names = NAMES("workspace", "claude-in-chrome", "computer-use",
                                    "Claude Preview", "Claude Browser"),
            .prepare = prepare,
            .finish = finish,
        },
    .launcher =
        {
            .value_flags = NAMES("--settings", "--model", "--agent", "--name", "--resume", "-r",
                                 "--worktree", "-w", "--print", "-p"),
            .worktree_flags = NAMES("--worktree", "-w"),
            .detach_flags = NAMES("--bg", "--background", "--tmux"),
            /* `mcp` is among these, since even `mcp list` ignores --mcp-config. */
            .serverless_subcommands =
                NAMES("attach", "auth", "doctor", "install", "kill", "logs", "mcp", "plugin",
                      "plugins", "rm", "setup-token", "stop", "update", "upgrade"),
            /* Claude Code refuses --mcp-config with this sub-command, and beside this file. */
            .unconfigurable_subcommands = NAMES("remote-control"),
            .managed_file = "/etc/claude-code/managed-mcp.json",
            .plan = plan,
        },
    .starter = {.start_seconds = 30, .start_variable = "MCP_TIMEOUT"},
};
