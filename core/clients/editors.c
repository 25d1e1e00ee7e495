/*
 * The editors, and the agents that are their extensions. An editor is one process for all its
 * windows, so `run` cannot give it a project's servers. VS Code and Cursor get them by a link at
 * their `linked_file` instead, to the launch file of a session for that project.
 */
#include "core/base/path.h"
#include "core/clients/launch.h"

/* The files in the "User" folder of VS Code's builds, which `builds` matches in ~/.config. */
// clang-format off
#define EDITOR_PLACES(builds, files, beyond_shims) \
    {"XDG_CONFIG_HOME", ".config", builds "/User/" files, .is_beyond_shims = (beyond_shims)}, \
    {NULL, ".", ".vscode-server{,-insiders}/data/User/" files, .is_beyond_shims = (beyond_shims)}, \
    {"XDG_DATA_HOME", ".local/share", "code-server/User/" files, .is_beyond_shims = (beyond_shims)}, \
    {NULL, ".var/app", "*/config/" builds "/User/" files, .is_sandboxed = true}
// clang-format on

/* VS Code: mcp.json, settings.json, a .code-workspace or a devcontainer.json. */

/* A .code-workspace lists its folders, relative to itself. */
static const char *vscode_folder_for(const struct source *source, struct files *files,
                                     const struct token *reference)
{
    (void)files;
    if (reference->kind != TOKEN_FOLDER)
        return NULL;
    FOR_EACH_MEMBER(folder, node_get(source->root, "folders")) {
        const char *path = path_from(path_parent(source->path),
                                     text_string(node_text(node_get(folder->value, "path"))));
        const struct node *name = node_get(folder->value, "name");
        if (text_equals(reference->name, name ? node_text(name) : path_basename(path)))
            return path;
    }
    return NULL;
}

const struct client vscode_client = {
    .name = "vscode",
    .user_places = USER_PLACES(EDITOR_PLACES("{Code,Code - Insiders,Code - OSS,VSCodium}",
                                             "{,profiles/*/}{mcp,settings}.json", false)),
    .linked_file = ".vscode/mcp.json",
    .project_files = NAMES(".vscode/mcp.json"),
    .sandbox_key = "sandboxEnabled",
    .link_caution = "Settings Sync copies this file to machines that may have no mcpconf.",
    .user_entry =
        {
            .file = "Code/User/mcp.json",
            .is_in_each_folder = true,
            .reference = "${env:%s}",
            .environment = PASSES_ALL,
        },
    .dialect =
        {
            .places = NAMES("servers", "mcp/servers", "mcp.servers", "settings/mcp/servers",
                            "settings/mcp.servers", "customizations/vscode/mcp/servers",
                            "customizations/vscode/settings/mcp/servers"),
            .empties_unset = true,
            .syntax = SYNTAX_LOCAL_ENV | SYNTAX_TILDE,
            .keys =
                KEYS(TYPE_KEY, LOCAL_KEYS, CWD_KEY, REMOTE_KEYS, {"oauth/clientId", ROLE_CLIENT_ID},
                     {"gallery", ROLE_REMARK}, {"version", ROLE_REMARK}),
            .types = {"stdio", "http", "sse"},
            .own_keys = NAMES("oauth", "dev", "sandboxEnabled"),
            .recognises = recognises_by_place,
            .folder_for = vscode_folder_for,
        },
    .format =
        {
            .file_name = "vscode.json",
            .listing = LISTED_IN_BOTH,
            .is_explained = true,
            .is_altered = has_braced_name,
        },
    .editor_program = "code",
    .starter = {BY_ROOTS},
};

/* Cursor. */

/* In Cursor's generated file, only a local server has a type. */
static void cursor_finish(const struct translation *translation, json_t *entry)
{
    entry_set(entry, "type", translation->server.command ? json_string("stdio") : NULL);
}

const struct client cursor_client = {
    .name = "cursor",
    .user_places = USER_PLACES({NULL, ".cursor", "mcp.json"}),
    .linked_file = ".cursor/mcp.json",
    .rule_places = USER_PLACES({NULL, ".cursor", "{cli-config,permissions}.json"}),
    .project_files = NAMES(".cursor/mcp.json"),
    .user_entry = {.reference = "${env:%s}"},
    .dialect =
        {
            .file_names = NAMES("/.cursor/mcp.json"),
            .places = NAMES("mcpServers"),
            .empties_unset = true,
            .keys = KEYS(LOCAL_KEYS, REMOTE_KEYS, {"auth/CLIENT_ID", ROLE_CLIENT_ID},
                         {"auth/CLIENT_SECRET", ROLE_CLIENT_SECRET}, {"auth/scopes", ROLE_SCOPES}),
        },
    .format =
        {
            .file_name = "cursor.json",
            .listing = LISTED_IN_LAUNCH,
            .is_altered = has_braced_name,
            .finish = cursor_finish,
        },
    .starter = {BY_ROOTS, "WORKSPACE_FOLDER_PATHS", NAMES("cursor-agent", "agent")},
};

/* Windsurf, and Devin, which took it over. */

const struct client windsurf_client = {
    .name = "windsurf",
    .user_places = USER_PLACES({NULL, ".codeium", "windsurf/mcp_config.json"},
                               {"XDG_CONFIG_HOME", ".config", "devin/mcp_config.json"}),
    .user_entry =
        {
            .switch_key = "disabled",
            .reference = "${env:%s}",
        },
    .dialect =
        {
            .file_names = NAMES("/mcp_config.json", "/mcp_config.local.json"),
            .places = NAMES("mcpServers"),
            .empties_unset = true,
            .syntax = SYNTAX_FILE,
            .keys = KEYS(LOCAL_KEYS, {"serverUrl", ROLE_URL}, {"headers", ROLE_HEADERS},
                         {"disabledTools", ROLE_WITHOUT_TOOLS}, {"oauthClientId", ROLE_CLIENT_ID},
                         {"oauthClientSecret", ROLE_CLIENT_SECRET}),
        },
    .starter = {BY_ROOTS},
};

/* Kiro. */

const struct client kiro_client = {
    .name = "kiro",
    .user_places = USER_PLACES({NULL, ".kiro", "settings/mcp.json"}),
    .project_files = NAMES(".kiro/settings/mcp.json"),
    .user_entry =
        {
            .switch_key = "disabled",
            .reference = "${%s}",
        },
    .dialect =
        {
            .file_names = NAMES("/.kiro/settings/mcp.json"),
            .places = NAMES("mcpServers"),
            .keys = KEYS(LOCAL_KEYS, REMOTE_KEYS, {"disabledTools", ROLE_WITHOUT_TOOLS},
                         {"timeout", ROLE_TIMEOUT, UNIT_MILLISECONDS}, {"oauthScopes", ROLE_SCOPES},
                         {"oauth/oauthScopes", ROLE_SCOPES}),
        },
    .starter = {BY_ROOTS, .terminal_programs = NAMES("kiro-cli*")},
};

/* Zed. */

static void zed_adapt(struct entry_draft *draft)
{
    struct node *map = draft->map;
    const bool has_settings = node_get(map, "settings") != NULL;
    if (node_is(node_get(map, "command"), NODE_MAP)) {
        map_hoist(map, "command");
        map_rename(map, "path", "command");
    }
    /* The versions of Zed that wrote a "source" counted the time-out in milliseconds. */
    if (node_get(map, "source"))
        map_rename(map, "timeout", "timeout_ms");
    map_drop_if_empty(map, "settings");
    draft->is_no_server = has_settings && !node_get(map, "command") && !node_get(map, "url");
    if (draft->is_no_server)
        entry_report(draft->findings, &draft->entry, 0, FINDING_IGNORED_SERVERS,
                     "left out: it belongs to a Zed extension, which alone knows its command",
                     "give it a \"command\" or a \"url\" to use it in other clients");
}

const struct client zed_client = {
    .name = "zed",
    .user_places = USER_PLACES({"XDG_CONFIG_HOME", ".config", "zed/settings.json"}),
    .project_files = NAMES(".zed/settings.json"),
    .user_entry =
        {
            .switch_key = "enabled",
            .environment = PASSES_ALL,
        },
    .dialect =
        {
            .expands_nothing = true,
            .places = NAMES("context_servers"),
            .keys = KEYS(LOCAL_KEYS, REMOTE_KEYS, {"timeout", ROLE_TIMEOUT, UNIT_SECONDS},
                         {"timeout_ms", ROLE_TIMEOUT, UNIT_MILLISECONDS}, {"source", ROLE_REMARK}),
            .recognises = recognises_by_place,
            .adapt = zed_adapt,
        },
    .starter = {BY_ROOTS},
};

/* Cline. */

static void cline_adapt(struct entry_draft *draft)
{
    if (node_get(draft->map, "url"))
        map_rename(draft->map, "transportType", "type");
    map_take_bare_url_for_sse(draft->map);
    /* Cline's "oauth" holds the tokens of its own login, not settings. */
    map_take(draft->map, "oauth");
}

static const char *cline_file(const struct launch *launch)
{
    const struct process_env *process = launch->process;
    const char *data = path_join(settings_path(process, "CLINE_DIR", ".cline"), "data");
    const char *usual = path_join(settings_path(process, "CLINE_DATA_DIR", data),
                                  "settings/cline_mcp_settings.json");
    return settings_path(process, "CLINE_MCP_SETTINGS_PATH", usual);
}

/*
 * Cline reads one file in place of the user's own, so ours includes the user's servers. Ours is
 * read-only, so Cline cannot save a server's switch or login.
 */
static void cline_plan(struct launch *launch)
{
    launch_set(launch, "CLINE_MCP_SETTINGS_PATH", launch_config_over(launch, cline_file(launch)));
    /*
     * Cline's shared hub would keep this session's servers for the next. With no place to register,
     * no hub starts.
     */
    launch_set(launch, "CLINE_HUB_DISCOVERY_PATH", "/dev/null/hub");
    launch_set(launch, "CLINE_SESSION_BACKEND_MODE", "local");
}

const struct client cline_client = {
    .name = "cline",
    .user_places =
        USER_PLACES({"CLINE_DIR", ".cline", "data/settings/cline_mcp_settings.json"},
                    {"CLINE_DATA_DIR", NULL, "settings/cline_mcp_settings.json"},
                    {"CLINE_MCP_SETTINGS_PATH", NULL, ""},
                    EDITOR_PLACES("*", "globalStorage/*/settings/cline_mcp_settings.json", true)),
    .user_entry =
        {
            .switch_key = "disabled",
            .holds_tokens = true,
            .reference = "${env:%s}",
        },
    .dialect =
        {
            .file_names = NAMES("/cline_mcp_settings.json"),
            .places = NAMES("mcpServers"),
            .keys = KEYS(LOCAL_KEYS, REMOTE_KEYS, TYPE_KEY, CWD_KEY,
                         {"timeout", ROLE_TIMEOUT, UNIT_SECONDS}, {"transportType", ROLE_REMARK}),
            .types = {"stdio", "streamableHttp", "sse"},
            .own_keys = NAMES("autoApprove"),
            .adapt = cline_adapt,
        },
    .format = {.file_name = "cline.json"},
    .launcher =
        {
            .value_flags = NAMES("--cwd", "-c", "--config", "--data-dir", "--model", "-m"),
            .folder_flags = NAMES("--cwd", "-c"),
            .serverless_subcommands =
                NAMES("auth", "doctor", "history", "mcp", "plugin", "skill", "update", "version"),
            .unconfigurable_subcommands = NAMES("connect", "hub", "kanban", "schedule"),
            .sole_file = cline_file,
            .plan = cline_plan,
        },
    .starter = {BY_ROOTS, .terminal_programs = NAMES("cline"),
                .service_words = NAMES("hub", "--cline-hub-daemon")},
};

/* Roo Code. Its dialect also reads Cline's entries in a file that does not have Cline's name. */

enum { LONGEST_TIMEOUT_SECONDS = 3600 };

static bool has_its_keys(const struct node *entry)
{
    return node_get(entry, "alwaysAllow") || node_get(entry, "autoApprove") ||
           node_get(entry, "transportType");
}

/* Kiro's entries have autoApprove too, but a time-out this long is in Kiro's milliseconds. */
static bool has_too_long_timeout(const struct node *entry)
{
    const struct node *timeout = node_get(entry, "timeout");
    return timeout && json_number_value(timeout->typed) > LONGEST_TIMEOUT_SECONDS;
}

static bool roo_recognises(const struct source *source, const struct node *servers)
{
    (void)source;
    return any_entry(servers, has_its_keys) && !any_entry(servers, has_too_long_timeout);
}

const struct client roo_client = {
    .name = "roo",
    .user_places =
        USER_PLACES(EDITOR_PLACES("*", "globalStorage/*/settings/mcp_settings.json", false)),
    .project_files = NAMES(".roo/mcp.json"),
    .user_entry =
        {
            .file = "Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
            .switch_key = "disabled",
            .reference = "${env:%s}",
        },
    .dialect =
        {
            .file_names = NAMES("/mcp_settings.json", "/.roo/mcp.json", "/.kilocode/mcp.json"),
            .places = NAMES("mcpServers"),
            .keys = KEYS(TYPE_KEY, LOCAL_KEYS, REMOTE_KEYS, {"disabledTools", ROLE_WITHOUT_TOOLS},
                         {"timeout", ROLE_TIMEOUT, UNIT_SECONDS}, {"transportType", ROLE_REMARK}),
            .types = {"stdio", "streamable-http", "sse"},
            .recognises = roo_recognises,
        },
    .starter = {BY_ROOTS},
};

/* Continue, which keeps its servers in a list, each with a name. */

static bool is_named(const struct node *entry)
{
    return node_get(entry, "name") || node_get(entry, "uses");
}

static bool continue_recognises(const struct source *source, const struct node *servers)
{
    return (servers->kind == NODE_LIST && any_entry(servers, is_named)) ||
           strstr(source->path, "/.continue/");
}

static void continue_gather(struct source_reader *reader, const struct node *servers)
{
    if (!node_is(servers, NODE_LIST)) {
        reader_add_all(reader, servers);
        return;
    }
    FOR_EACH(item, &servers->members) {
        const struct text name = node_text(node_get(item->value, "name"));
        if (name.size > 0 && !node_get(item->value, "uses"))
            reader_add(reader, &(struct member){name, item->value->line, item->value});
        else
            findings_report(
                reader->findings, FINDING_IGNORED_SERVERS,
                (struct position){reader->source->path, item->value->line},
                "this item is left out: it has no name, or it is a block on Continue's hub",
                "give it a \"name\", and a \"command\" or a \"url\"");
    }
}

static void continue_adapt(struct entry_draft *draft)
{
    struct node *map = draft->map;
    map_take(map, "name");
    const struct node *headers = node_at(map, "requestOptions/headers");
    if (headers && !node_get(map, "headers")) {
        struct node *others = map_copy(map_take(map, "requestOptions"));
        map_put(map, text_of("headers"), map_take(others, "headers"));
        if (others->members.count > 0)
            map_put(map, text_of("requestOptions"), others);
    }
    const struct node *key = node_get(map, "url") ? map_take(map, "apiKey") : NULL;
    if (key && node_text(key).size > 0)
        map_add_under(
            map, "headers", text_of("Authorization"),
            node_new(NODE_STRING, key->line, text_of(format("Bearer %s", text_string(key->text)))));
}

const struct client continue_client = {
    .name = "continue",
    .user_places = USER_PLACES({NULL, ".continue", "{config.yaml,mcpServers/*.{yaml,yml,json}}"}),
    .user_entry =
        {
            .file = "config.yaml",
            .skeleton = "{\"name\": \"Local\", \"version\": \"1.0.0\", \"schema\": \"v1\"}",
            .repeats_name = true,
            .is_in_list = true,
            .start_keys = NAMES("apiKey"),
            .reference = "${{ secrets.%s }}",
            .refers_to_own_secrets = true,
        },
    .dialect =
        {
            .places = NAMES("mcpServers"),
            .syntax = SYNTAX_SECRETS,
            .keys = KEYS(TYPE_KEY, LOCAL_KEYS, {"url", ROLE_URL},
                         {"requestOptions/headers", ROLE_HEADERS},
                         {"connectionTimeout", ROLE_CONNECT_TIMEOUT, UNIT_MILLISECONDS},
                         {"faviconUrl", ROLE_REMARK}),
            .types = {NULL, "streamable-http", "sse"},
            .recognises = continue_recognises,
            .gather = continue_gather,
            .adapt = continue_adapt,
        },
    .starter = {BY_ROOTS, .terminal_programs = NAMES("cn")},
};
