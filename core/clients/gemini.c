/* Gemini CLI. */
#include <strings.h>

#include "core/clients/launch.h"
#include "core/clients/translation.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/clients/gemini_family.h"
#include "core/parse/document.h"
#include "core/system/io.h"

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)servers;
    return node_is(node_at(source->root, "mcp/excluded"), NODE_LIST) ||
           node_is(node_at(source->root, "mcp/allowed"), NODE_LIST);
}

/* `gemini mcp disable` writes to a file beside the user's settings. */
static void gather(struct source_reader *reader, const struct node *servers)
{
    reader_add_all(reader, servers);
    const char *path = path_join(path_parent(reader->source->path), "mcp-server-enablement.json");
    struct file file;
    const struct node *switches;
    if (reader->source->is_project || files_read(reader->files, path, &file) < 0 ||
        document_parse(path, file.content, &switches, &(struct fault){0}) < 0)
        return;
    FOR_EACH(entry, &reader->entries)
        FOR_EACH(member, &switches->members)
            (*entry)->is_off |= text_is_any_case(member->key, (*entry)->label) &&
                                text_is(node_text(node_get(member->value, "enabled")), "false");
}

/* It expands $X, ${X} and ${X:-d} in every string, and again in env and headers. */
static bool starts_variable(struct text text, size_t index)
{
    return text.data[index] == '$' && index + 1 < text.size &&
           text_span((struct text){text.data + index + 1, 1}, ASCII_WORD "{") == 1;
}

static const char *escape_once(struct text text, size_t index)
{
    return starts_variable(text, index) ? "${" NEVER_SET ":-$}" : NULL;
}

/* The second pass also drops a backslash before any $. */
static const char *escape_twice(struct text text, size_t index)
{
    if (starts_variable(text, index))
        return "\\${" NEVER_SET ":-$}";
    return index > 0 && text_starts_with(text_after(text, index - 1), "\\$") ? "\\$" : NULL;
}

/* It refuses to pass on variables that change what code a process loads. */
static void note_blocked_variables(const struct translation *translation)
{
    static const char *const blocked[] = {
        "BASH_ENV",
        "CLASSPATH",
        "CORECLR_ENABLE_PROFILING",
        "CORECLR_PROFILER_PATH",
        "DOTNET_STARTUP_HOOKS",
        "ELECTRON_RUN_AS_NODE",
        "ENV",
        "JAVA_TOOL_OPTIONS",
        "LD_AUDIT",
        "LD_DEBUG",
        "LD_LIBRARY_PATH",
        "LD_PRELOAD",
        "LD_PROFILE",
        "NODE_CLI_FLAGS",
        "NODE_OPTIONS",
        "NODE_PATH",
        "PERL5DB",
        "PERL5LIB",
        "PERL5OPT",
        "PYTHONPATH",
        "PYTHONSTARTUP",
        "RUBYLIB",
        "RUBYOPT",
        "_FORCE_NODE_OPTIONS",
        "_JAVA_OPTIONS",
    };
    json_t *env = translation->server.env;
    for (void *at = json_object_iter(env); at; at = json_object_iter_next(env, at))
        for (size_t i = 0; i < COUNT_OF(blocked); i++)
            if (strcasecmp(json_object_iter_key(at), blocked[i]) == 0)
                translation_note(translation,
                                 format("env.%s is not passed on to the server", blocked[i]),
                                 format("start it as: env %s=... COMMAND", blocked[i]));
}

static json_t *translate(const struct translation *translation)
{
    const struct printed_server *server = &translation->server;
    note_blocked_variables(translation);
    json_t *entry = json_object();
    if (server->url)
        entry_set(entry, "type", json_string(server->transport == TRANSPORT_SSE ? "sse" : "http"));
    entry_set(entry, "url", escaped(server->url, escape_once));
    entry_set(entry, "headers", escaped(server->headers, escape_twice));
    entry_set(entry, "command", escaped(server->command, escape_once));
    entry_set(entry, "args", escaped(server->args, escape_once));
    entry_set(entry, "env", escaped(server->env, escape_twice));
    entry_set(entry, "cwd", escaped(server->cwd, escape_once));
    entry_set(entry, "includeTools", escaped(server->only_tools, escape_once));
    entry_set(entry, "excludeTools", escaped(server->without_tools, escape_once));
    entry_set(entry, "timeout", milliseconds(server->timeout_seconds));
    return entry;
}

/*
 * Gemini CLI loads every folder in ~/.gemini/extensions, and passes in silence over a link that
 * leads nowhere. Ours leads through an inherited descriptor, so only this run can follow it.
 */

enum scope { SYSTEM_DEFAULTS, USER, WORKSPACE, SYSTEM, SCOPE_COUNT };

struct settings_files {
    const char *paths[SCOPE_COUNT];
    json_t *contents[SCOPE_COUNT];
};

static const char *gemini_extensions(const struct launch *launch)
{
    return path_join(launch_folder(launch, "GEMINI_CLI_HOME", "."), ".gemini/extensions");
}

static struct settings_files read_settings(struct launch *launch)
{
    struct settings_files files = {{
        [SYSTEM_DEFAULTS] = launch_folder(launch, "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
                                          "/etc/gemini-cli/system-defaults.json"),
        [USER] = path_join(path_parent(gemini_extensions(launch)), "settings.json"),
        [WORKSPACE] = path_join(launch->workspace, ".gemini/settings.json"),
        [SYSTEM] = launch_folder(launch, "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
                                 "/etc/gemini-cli/settings.json"),
    }};
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        files.contents[scope] = launch_read(launch, files.paths[scope]);
    return files;
}

static json_t *setting(const struct settings_files *files, enum scope scope, const char *group,
                       const char *key)
{
    return json_object_get(json_object_get(files->contents[scope], group), key);
}

static bool lists(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (text_is_any_case(text_trim(json_text(json_array_get(names, i))), name))
            return true;
    return false;
}

static bool settings_allow(const struct settings_files *files, const char *name)
{
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
        const json_t *allowed = setting(files, scope, "mcp", "allowed");
        if (lists(setting(files, scope, "mcp", "excluded"), name) ||
            (json_array_size(allowed) > 0 && !lists(allowed, name)))
            return false;
    }
    return true;
}

/* name -> the file that has it */
static void add_servers_in(json_t *theirs, const json_t *file, const char *path)
{
    const char *name;
    json_t *entry;
    json_object_foreach(json_object_get(file, "mcpServers"), name, entry)
        json_object_set(theirs, name, json_from_label(path));
}

static json_t *their_servers(struct launch *launch, const struct settings_files *files)
{
    json_t *theirs = json_object();
    string_list names = {0};
    io_list_folder(gemini_extensions(launch), &names);
    FOR_EACH(name, &names) {
        const char *folder = path_join(gemini_extensions(launch), *name);
        const json_t *origin =
            launch_read(launch, path_join(folder, ".gemini-extension-install.json"));
        if (text_is(json_text(json_object_get(origin, "type")), "link"))
            folder = path_from(folder, json_text(json_object_get(origin, "source")).data);
        const char *path = path_join(folder, "gemini-extension.json");
        if (!text_starts_with(text_of(*name), "mcpconf-"))
            add_servers_in(theirs, launch_read(launch, path), path);
    }
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        add_servers_in(theirs, files->contents[scope], files->paths[scope]);
    return theirs;
}

/*
 * An entry in its settings is merged over ours of the same name, and wins. Only a list of all other
 * names stops it. That flag cancels the settings' own lists, so those are applied here.
 */
static void step_aside_from_clashes(struct launch *launch, const struct settings_files *files)
{
    json_t *theirs = their_servers(launch, files);
    json_t *all = json_copy(theirs);
    json_object_update(all, launch_servers(launch));
    string_list *argv = &launch->plan.argv;
    const bool can_stop = !argv_has_flag(argv, NAMES("--allowed-mcp-server-names")) &&
                          !argv_has_subcommand(argv, NULL, NAMES("mcp"));
    string_list allowed = {0};
    bool has_clash = false;
    const char *name;
    json_t *entry;
    json_object_foreach(all, name, entry) {
        const char *path = json_member_string(theirs, name);
        const char *started = name;
        if (path && json_object_get(launch_servers(launch), name)) {
            const bool is_same = launch_comes_from(launch, name, path);
            has_clash = true;
            started = launch_rename(launch, name, all);
            if (!is_same || !can_stop)
                launch_remark(launch, "\"%s\" runs as \"%s\", and the one in %s %s", name, started,
                              path, can_stop ? "is switched off" : "starts too, unresolved");
        }
        if (settings_allow(files, name))
            string_list_add(&allowed, started);
    }
    if (has_clash && can_stop)
        argv_prepend(argv, format("--allowed-mcp-server-names=%s",
                                  allowed.count > 0 ? join(&allowed, ",") : launch->tag));
}

static bool is_sandboxed(const struct launch *launch, const struct settings_files *files)
{
    const char *chosen = environment_setting(launch->environment, "GEMINI_SANDBOX");
    if (chosen)
        return !is_one_of(chosen, NAMES("0", "false"));
    bool is_on = argv_has_flag(&launch->plan.argv, NAMES("--sandbox", "-s"));
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
        const json_t *sandbox = setting(files, scope, "tools", "sandbox");
        is_on |= json_is_true(sandbox) || json_is_string(sandbox) ||
                 json_is_true(json_object_get(sandbox, "enabled"));
    }
    return is_on;
}

static void see_that_extension_loads(struct launch *launch, const struct settings_files *files)
{
    const char *chosen = argv_value(&launch->plan.argv, NAMES("--extensions", "-e"));
    const char *obstacle = is_sandboxed(launch, files) ? "its sandbox cannot reach them" : NULL;
    if (chosen && strcmp(chosen, "none") == 0)
        obstacle = "-e none switches off the extension that has them";
    else if (chosen)
        argv_prepend(&launch->plan.argv, "--extensions=mcpconf");
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        if (json_array_size(setting(files, scope, "security", "allowedExtensions")) > 0)
            obstacle = "security.allowedExtensions refuses the extension that has them";
    if (obstacle)
        launch_remark(launch, "Gemini CLI runs without this session's servers: %s", obstacle);
}

static void plan(struct launch *launch)
{
    const struct settings_files files = read_settings(launch);
    step_aside_from_clashes(launch, &files);
    see_that_extension_loads(launch, &files);
    launch_add_json(launch, format("%s/gemini-extension.json", launch->tag),
                    json_pack("{ss ss sO}", "name", "mcpconf", "version", MCPCONF_VERSION,
                              "mcpServers", launch_servers(launch)));
    launch->plan.hands_over_folder = true;
    launch->plan.link = path_join(gemini_extensions(launch), launch->tag);
    launch->plan.link_target = format("/proc/self/fd/%d/%s", RUN_FOLDER_FD, launch->tag);
}

const struct client gemini_client = {
    .name = "gemini",
    .user_places = USER_PLACES({"GEMINI_CLI_HOME", ".", ".gemini/settings.json"},
                               {"GEMINI_CLI_HOME", ".", ".gemini/settings.json.orig", true}),
    .project_files = NAMES(".gemini/settings.json"),
    .project_rank = 4,
    .tries_both_transports = true,
    .shim_caution = "It ignores \"trust\" on a server from a shim; --link keeps that.",
    .user_entry =
        {
            .file = ".gemini/settings.json",
            .http_type = "http",
            .sse_type = "sse",
            .keys = KEYS({"includeTools", ROLE_ONLY_TOOLS}, {"excludeTools", ROLE_WITHOUT_TOOLS}),
            .reference = "$%s",
            .environment = PASSES_NO_SECRETS,
        },
    .dialect =
        {
            .file_names = NAMES("/.gemini/settings.json", "/gemini-cli/settings.json",
                                "/gemini-extension.json"),
            .places = NAMES("mcpServers"),
            .syntax = SYNTAX_BARE,
            .keys = gemini_keys,
            .own_keys = gemini_own_keys,
            .login_keys = gemini_login_keys,
            .recognises = recognises,
            .gather = gather,
            .adapt = gemini_apply_lists,
            .folder_for = gemini_extension_folder,
        },
    .format =
        {
            .file_name = "gemini.json",
            .listing = LISTED_IN_BOTH,
            .is_explained = true,
            .servers_key = "mcpServers",
            .abilities = CAN_CWD | CAN_SSE | CAN_ONLY_TOOLS | CAN_WITHOUT_TOOLS | CAN_TIMEOUT,
            .escape = escape_once,
            .translate = translate,
            .finish = gemini_enable_login,
        },
    .launcher =
        {
            .program = "gemini",
            .value_flags = NAMES("--prompt", "-p", "--prompt-interactive", "-i", "--model", "-m"),
            .worktree_flags = NAMES("--worktree", "-w"),
            .serverless_subcommands = NAMES("extension", "extensions", "gemma", "hook", "hooks",
                                            "models", "skill", "skills", "update"),
            .link_folder = gemini_extensions,
            .plan = plan,
        },
    .starter =
        {
            .withheld_variables =
                NAMES("*TOKEN*", "*SECRET*", "*PASSWORD*", "*PASSWD*", "*KEY*", "*AUTH*",
                      "*CREDENTIAL*", "*CREDS*", "*PRIVATE*", "*CERT*", "CLIENT_ID", "DB_URI",
                      "CONNECTION_STRING", "AWS_DEFAULT_REGION", "AZURE_CLIENT_ID",
                      "AZURE_TENANT_ID", "SLACK_WEBHOOK_URL", "TWILIO_ACCOUNT_SID", "DATABASE_URL",
                      "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_ACCOUNT", "FIREBASE_PROJECT_ID"),
            .start_seconds = 600,
            .timeout_limits_start = true,
        },
};
