/* Gemini CLI, and Qwen Code, which was forked from it. */
#include <fnmatch.h>
#include <strings.h>

#include "core/base/path.h"
#include "core/clients/launch.h"
#include "core/parse/document.h"
#include "core/system/io.h"

/* Qwen Code has kept these keys, and these members of the dialect, as they are in Gemini CLI. */
// clang-format off
#define GEMINI_KEYS \
    {"includeTools", ROLE_ONLY_TOOLS}, {"excludeTools", ROLE_WITHOUT_TOOLS}, \
    {"timeout", ROLE_TIMEOUT, UNIT_MILLISECONDS}, {"oauth/clientId", ROLE_CLIENT_ID}, \
    {"oauth/clientSecret", ROLE_CLIENT_SECRET}, {"oauth/scopes", ROLE_SCOPES}, \
    {"oauth/redirectUri", ROLE_REDIRECT_URI}

#define GEMINI_DIALECT \
    .places = NAMES("mcpServers"), \
    .syntax = SYNTAX_BARE, \
    .own_keys = NAMES("oauth", "trust", "authProviderType", "targetAudience", \
                      "targetServiceAccount"), \
    .login_keys = NAMES("authProviderType", "targetAudience", "targetServiceAccount"), \
    .folder_for = extension_folder
// clang-format on

static bool matches_any(const struct node *patterns, const char *name)
{
    FOR_EACH_MEMBER(pattern, patterns)
        if (text_is_any_case(node_text(pattern->value), name) ||
            fnmatch(text_label(node_text(pattern->value)), name, FNM_NOESCAPE) == 0)
            return true;
    return false;
}

/* Switches the entry off if mcp.excluded names it, or mcp.allowed does not. */
static void apply_lists(struct entry_draft *draft)
{
    const struct node *root = draft->entry.source->root;
    const struct node *allowed = node_at(root, "mcp/allowed");
    const struct node *excluded = node_at(root, "mcp/excluded");
    allowed = allowed ? allowed : node_get(root, "allowMCPServers");
    excluded = excluded ? excluded : node_get(root, "excludeMCPServers");
    draft->entry.is_off =
        matches_any(excluded, draft->entry.label) ||
        (node_or_empty(allowed)->members.count > 0 && !matches_any(allowed, draft->entry.label));
}

/* Gives ${extensionPath} in an extension's manifest. */
static const char *extension_folder(const struct source *source, struct files *files,
                                    const struct token *reference)
{
    (void)files;
    const bool is_manifest = text_ends_with(text_of(source->path), "-extension.json");
    return is_manifest && text_is(reference->name, "extensionPath") ? path_parent(source->path)
                                                                    : NULL;
}

/* Neither client starts a login unless the entry says "enabled" under "oauth". */
static void enable_login(const struct translation *translation, json_t *entry)
{
    json_t *login = json_object_get(entry, "oauth");
    if (translation->typed->entry->dialect != &translation->client->dialect &&
        json_is_object(login))
        entry_set(login, "enabled", json_true());
}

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

/* Gemini CLI expands $X, ${X} and ${X:-d} in every string, and a second time in env and headers. */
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

/* Gemini CLI refuses to pass on variables that change what code a process loads. */
static void note_blocked_variables(const struct translation *translation)
{
    const char *const *blocked = NAMES(
        "BASH_ENV", "CLASSPATH", "CORECLR_ENABLE_PROFILING", "CORECLR_PROFILER_PATH",
        "DOTNET_STARTUP_HOOKS", "ELECTRON_RUN_AS_NODE", "ENV", "JAVA_TOOL_OPTIONS", "LD_AUDIT",
        "LD_DEBUG", "LD_LIBRARY_PATH", "LD_PRELOAD", "LD_PROFILE", "NODE_CLI_FLAGS", "NODE_OPTIONS",
        "NODE_PATH", "PERL5DB", "PERL5LIB", "PERL5OPT", "PYTHONPATH", "PYTHONSTARTUP", "RUBYLIB",
        "RUBYOPT", "_FORCE_NODE_OPTIONS", "_JAVA_OPTIONS");
    FOR_EACH_JSON(variable, translation->server.env)
        for (const char *const *name = blocked; *name; name++)
            if (strcasecmp(variable.key, *name) == 0)
                translation_report(translation, FINDING_CLIENT_LIMIT,
                                   format("env.%s is not passed on to the server", *name),
                                   format("start it as: env %s=... COMMAND", *name));
}

static void prepare(struct translation *translation)
{
    struct printed_server *server = &translation->server;
    note_blocked_variables(translation);
    json_t **const once[] = {&server->url, &server->command,    &server->args,
                             &server->cwd, &server->only_tools, &server->without_tools};
    for (size_t i = 0; i < COUNT_OF(once); i++)
        *once[i] = escaped(*once[i], escape_once);
    server->headers = escaped(server->headers, escape_twice);
    server->env = escaped(server->env, escape_twice);
}

/*
 * Gemini CLI gets our servers as an extension, which leaves the user's settings as they are. It
 * loads every folder in ~/.gemini/extensions, and passes in silence over a link that leads nowhere.
 * Ours leads through an inherited descriptor, so only this run can follow it, and any other start
 * of Gemini CLI finds it dangling.
 */

static const char *gemini_extensions(const struct process_env *process)
{
    return path_join(settings_path(process, "GEMINI_CLI_HOME", "."), ".gemini/extensions");
}

/* The manifests of the user's extensions, without those of our own runs. */
static plugin_list plugin_files(const struct process_env *process, const char *project)
{
    (void)project;
    plugin_list files = {0};
    string_list names = {0};
    io_list_folder(gemini_extensions(process), &names);
    FOR_EACH(name, &names) {
        const char *folder = path_join(gemini_extensions(process), *name);
        const json_t *origin = settings_read(path_join(folder, ".gemini-extension-install.json"));
        if (strings_equal(json_member_string(origin, "type"), "link"))
            folder = path_from(folder, json_text(json_object_get(origin, "source")).data);
        if (!starts_with(*name, "mcpconf-"))
            *VECTOR_ADD(&files) =
                (struct plugin_file){path_join(folder, "gemini-extension.json"), ""};
    }
    return files;
}

static json_t *setting(struct json_item file, const char *group, const char *key)
{
    return json_object_get(json_object_get(file.value, group), key);
}

static bool lists(const json_t *names, const char *name)
{
    FOR_EACH_JSON(listed, names)
        if (text_is_any_case(text_trim(json_text(listed.value)), name))
            return true;
    return false;
}

static bool settings_allow(const json_t *settings, const char *name)
{
    FOR_EACH_JSON(file, settings) {
        const json_t *allowed = setting(file, "mcp", "allowed");
        if (lists(setting(file, "mcp", "excluded"), name) ||
            (json_array_size(allowed) > 0 && !lists(allowed, name)))
            return false;
    }
    return true;
}

/* Maps the name of each of Gemini CLI's own servers to the last file that has it. */
static json_t *their_servers(const struct launch *launch, json_t *settings)
{
    json_t *files = json_object(), *theirs = json_object();
    const plugin_list extensions = plugin_files(launch->process, NULL);
    FOR_EACH(extension, &extensions)
        entry_set(files, printable(extension->path), settings_read(extension->path));
    json_object_update(files, settings);
    FOR_EACH_JSON(file, files)
        FOR_EACH_JSON(server, settings_map(file.value, "mcpServers"))
            json_object_set(theirs, server.key, json_string(file.key));
    return theirs;
}

/*
 * An entry in Gemini CLI's settings is merged over ours of the same name, and wins. Only a flag
 * that allows every other name stops it. That flag cancels the settings' own lists, so those are
 * applied here. The flag cannot be used if the user gives it too, nor with `gemini mcp`, which does
 * not take it.
 */
static void step_aside_from_clashes(struct launch *launch, json_t *settings)
{
    json_t *theirs = their_servers(launch, settings);
    json_t *all = json_copy(theirs);
    json_object_update(all, launch->servers);
    const bool can_stop = !argv_has_flag(launch->argv, NAMES("--allowed-mcp-server-names")) &&
                          !strings_equal(launch_operand(launch, 0), "mcp");
    string_list allowed = {0};
    bool has_clash = false;
    FOR_EACH_JSON(server, all) {
        const char *path = json_member_string(theirs, server.key);
        const bool clashes = path && json_object_get(launch->servers, server.key);
        const char *name =
            clashes ? launch_rename(launch, server.key, all, can_stop ? path : NULL) : server.key;
        if (clashes && !can_stop)
            launch_remark(launch, "\"%s\" runs as \"%s\", and the one in %s starts too, unresolved",
                          server.key, name, path);
        has_clash |= clashes;
        if (settings_allow(settings, server.key))
            string_list_add(&allowed, name);
    }
    if (has_clash && can_stop)
        argv_prepend(&launch->argv, format("--allowed-mcp-server-names=%s",
                                           allowed.count > 0 ? join(&allowed, ",") : launch->tag));
}

/* Says what keeps Gemini CLI from loading our extension, or gives NULL. */
static const char *obstacle_to_extension(const struct launch *launch, const json_t *settings)
{
    bool is_sandboxed = argv_has_flag(launch->argv, NAMES("--sandbox", "-s"));
    FOR_EACH_JSON(file, settings) {
        const json_t *sandbox = setting(file, "tools", "sandbox");
        is_sandboxed |= json_is_true(sandbox) || json_is_string(sandbox) ||
                        json_is_true(json_object_get(sandbox, "enabled"));
        if (json_array_size(setting(file, "security", "allowedExtensions")) > 0)
            return "security.allowedExtensions refuses the extension that has them";
    }
    if (strings_equal(argv_value(launch->argv, NAMES("--extensions", "-e")), "none"))
        return "-e none switches off the extension that has them";
    const char *chosen = environment_setting(&launch->process->environment, "GEMINI_SANDBOX");
    if (chosen ? !is_one_of(chosen, NAMES("0", "false")) : is_sandboxed)
        return "its sandbox cannot reach them";
    return NULL;
}

static void plan(struct launch *launch)
{
    const struct process_env *process = launch->process;
    const char *const paths[] = {
        settings_path(process, "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
                      "/etc/gemini-cli/system-defaults.json"),
        path_join(path_parent(gemini_extensions(process)), "settings.json"),
        path_join(launch->workspace, ".gemini/settings.json"),
        settings_path(process, "GEMINI_CLI_SYSTEM_SETTINGS_PATH", "/etc/gemini-cli/settings.json")};
    json_t *settings = json_object(); /* the content of each of those files that is there */
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        entry_set(settings, printable(paths[i]), settings_read(paths[i]));
    step_aside_from_clashes(launch, settings);
    const char *obstacle = obstacle_to_extension(launch, settings);
    /* With --extensions, Gemini CLI loads only those that are named, so ours is named too. */
    if (obstacle)
        launch_remark(launch, "Gemini CLI runs without this session's servers: %s", obstacle);
    else if (argv_value(launch->argv, NAMES("--extensions", "-e")))
        argv_prepend(&launch->argv, "--extensions=mcpconf");
    launch_add_json(launch, format("%s/gemini-extension.json", launch->tag),
                    json_pack("{ss ss sO}", "name", "mcpconf", "version", MCPCONF_VERSION,
                              "mcpServers", launch->servers));
    launch->hands_over_folder = true;
    launch->link = path_join(gemini_extensions(process), launch->tag);
    launch->link_target = format("/proc/self/fd/%d/%s", RUN_FOLDER_FD, launch->tag);
}

const struct client gemini_client = {
    .name = "gemini",
    .user_places = USER_PLACES({"GEMINI_CLI_HOME", ".", ".gemini/settings.json"},
                               {"GEMINI_CLI_HOME", ".", ".gemini/settings.json.orig", true}),
    .rule_places = USER_PLACES(
        {NULL, "/etc/gemini-cli", "{settings.json,policies/*.toml}"},
        {"GEMINI_CLI_HOME", ".", ".gemini/{mcp-server-enablement.json,policies/*.toml}"}),
    .project_files = NAMES(".gemini/settings.json"),
    .plugin_files = plugin_files,
    .tries_both_transports = true,
    .shim_caution = "It ignores \"trust\" on a server from a shim; --link keeps that.",
    .user_entry =
        {
            .reference = "$%s",
            .environment = PASSES_NO_SECRETS,
        },
    .dialect =
        {
            .file_names = NAMES("/.gemini/settings.json", "/gemini-cli/settings.json",
                                "/gemini-extension.json"),
            GEMINI_DIALECT,
            .empties_unset = true,
            .keys = KEYS(TYPE_KEY, REMOTE_KEYS, LOCAL_KEYS, CWD_KEY, GEMINI_KEYS),
            .types = {NULL, "http", "sse"},
            .recognises = recognises,
            .gather = gather,
            .adapt = apply_lists,
        },
    .format =
        {
            .file_name = "gemini.json",
            .listing = LISTED_IN_BOTH,
            .is_explained = true,
            .escape = escape_once,
            .prepare = prepare,
            .finish = enable_login,
        },
    .launcher =
        {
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

/* Qwen Code. */

static void qwen_adapt(struct entry_draft *draft)
{
    apply_lists(draft);
    map_take_bare_url_for_sse(draft->map);
}

/* Qwen Code takes --mcp-config only once, so a config that the user gives there joins ours. */
static void qwen_plan(struct launch *launch)
{
    const char *own = argv_take(&launch->argv, NAMES("--mcp-config"));
    argv_prepend(&launch->argv, format("--mcp-config=%s", launch_config_over(launch, own)));
}

const struct client qwen_client = {
    .name = "qwen",
    .user_places = USER_PLACES({"QWEN_HOME", ".qwen", "settings.json"},
                               {"QWEN_HOME", ".qwen", "settings.json.orig", true}),
    .user_entry =
        {
            .reference = "$%s",
            .environment = PASSES_NO_SECRETS,
        },
    .dialect =
        {
            .file_names = NAMES("/.qwen/settings.json", "/qwen-extension.json"),
            GEMINI_DIALECT,
            .keys = KEYS(LOCAL_KEYS, REMOTE_KEYS, {"httpUrl", ROLE_HTTP_URL}, CWD_KEY, GEMINI_KEYS),
            .adapt = qwen_adapt,
        },
    .format =
        {
            .file_name = "qwen.json",
            .finish = enable_login,
        },
    .launcher =
        {
            .value_flags = NAMES("--prompt", "-p", "--prompt-interactive", "-i", "--model", "-m"),
            .worktree_flags = NAMES("--worktree"),
            .serverless_subcommands = NAMES("auth", "board", "extensions", "hooks", "mcp",
                                            "sandbox", "sessions", "update"),
            .unconfigurable_subcommands = NAMES("channel", "review", "serve"),
            .plan = qwen_plan,
        },
};
