/* Codex. It reads TOML and expands nothing, but three of its keys hold the names of variables. */
#include <errno.h>

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/clients/launch.h"
#include "core/parse/document.h"
#include "core/system/io.h"

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)servers;
    const char *dot = strrchr(source->path, '.');
    return dot && text_is_any_case(text_of(dot), ".toml");
}

static void adapt(struct entry_draft *draft)
{
    map_add_bearer_variable(draft->map, "bearer_token_env_var");
    adapt_optional_variables(draft);
}

/* Whether Codex would find our value: it sees the shell's variables, but not the profile's. */
static bool codex_can_look_up(const struct server *server, const json_t *name)
{
    FOR_EACH(use, &server->uses)
        if (text_is(json_text(name), use->name))
            return !server->is_isolated &&
                   (use->origin == ORIGIN_ENVIRONMENT || use->origin == ORIGIN_UNSET);
    return false;
}

static void give_header_names_back(const struct server *server, json_t *entry)
{
    json_t *headers = json_object_get(entry, "http_headers");
    json_t *token = value_print(value_get(server->fields, "bearer_token_env_var"), POLICY_REVEAL);
    if (codex_can_look_up(server, token)) {
        entry_set(entry, "bearer_token_env_var", token);
        json_object_del(headers, "Authorization");
    }
    FOR_EACH_JSON(header, value_print(value_get(server->fields, "env_http_headers"), POLICY_REVEAL))
        if (header.key && codex_can_look_up(server, header.value)) {
            entry_set(json_member_or_new(entry, "env_http_headers", json_object), header.key,
                      header.value);
            json_object_del(headers, header.key);
        }
}

static void give_variable_names_back(const struct server *server, json_t *entry)
{
    FOR_EACH_JSON(item, value_print(value_get(server->fields, "env_vars"), POLICY_REVEAL)) {
        const json_t *name =
            json_is_object(item.value) ? json_object_get(item.value, "name") : item.value;
        if (codex_can_look_up(server, name)) {
            json_array_append(json_member_or_new(entry, "env_vars", json_array), item.value);
            json_object_del(json_object_get(entry, "env"), json_text(name).data);
        }
    }
}

/*
 * An entry that came from Codex's own file gets the names of its variables back, in place of their
 * values. A launch file has no use for that, since its entries call `exec`.
 */
static void finish(const struct translation *translation, json_t *entry)
{
    if (translation->typed->entry->dialect != &translation->client->dialect ||
        translation->printing->exec)
        return;
    (translation->server.url ? give_header_names_back
                             : give_variable_names_back)(translation->typed, entry);
}

static void print_table(struct buffer *toml, struct text name, json_t *entry)
{
    buffer_format(toml, "%s[mcp_servers.%s]\n", toml->size > 0 ? "\n" : "", toml_key(name));
    for (void *at = json_object_iter(entry); at; at = json_object_iter_next(entry, at))
        buffer_format(toml, "%s = %s\n", toml_key(table_key(at)),
                      toml_value(json_object_iter_value(at)));
}

static int print(json_t *file, struct text *printed)
{
    struct buffer toml = {0};
    json_t *entries = json_object_get(file, "mcp_servers");
    if (json_object_size(entries) == 0)
        buffer_add_string(&toml, "# no servers\n");
    for (void *at = json_object_iter(entries); at; at = json_object_iter_next(entries, at))
        print_table(&toml, table_key(at), json_object_iter_value(at));
    *printed = buffer_text(&toml);
    return toml.size > LIMIT_OUTPUT_BYTES ? -EFBIG : 0;
}

/*
 * Codex takes its servers by -c, which it merges key by key with an entry of the same name in any
 * of its files. So on a clash that entry is switched off, and ours gets another name.
 */

static const char *codex_home(const struct process_env *process)
{
    return settings_path(process, "CODEX_HOME", ".codex");
}

/* The file of the Codex profile that the user names on the command line, or NULL. */
static const char *own_profile(const struct launch *launch)
{
    const char *name = argv_value(launch->argv, NAMES("--profile", "-p"));
    return name ? format("%s/%s.config.toml", codex_home(launch->process), name) : NULL;
}

/*
 * Renames each of our servers whose name Codex's files have too, and gives the entries that switch
 * those off. Each needs a command or a URL, as Codex may not load the file that has the rest.
 */
static json_t *step_aside_from_clashes(struct launch *launch)
{
    struct file home = {codex_home(launch->process)};
    string_list paths = string_list_of(
        NAMES("/etc/codex/config.toml", path_join(home.path, "config.toml"), own_profile(launch)));
    const size_t users_count = paths.count;
    files_locate(&(struct files){0}, home.path, &home);
    const string_list folders = launch_folders_upward(launch, UP_TO_ROOT);
    for (size_t i = folders.count; i-- > 0;)
        if (!strings_equal(path_join(folders.items[i], ".codex"), home.path))
            string_list_add(&paths, path_join(folders.items[i], ".codex/config.toml"));

    json_t *theirs = json_object();  /* each name -> its last entry that has a command or a URL */
    json_t *clashes = json_object(); /* those that are ours too -> a file that has it */
    for (size_t i = 0; i < paths.count; i++)
        FOR_EACH_JSON(entry, settings_map(settings_read(paths.items[i]), "mcp_servers")) {
            const bool is_whole =
                json_object_get(entry.value, "command") || json_object_get(entry.value, "url");
            if (is_whole || !json_object_get(theirs, entry.key))
                json_object_set(theirs, entry.key, entry.value);
            /* The user's own entry with neither holds approvals, which are meant to be merged. */
            if ((is_whole || i >= users_count) && json_object_get(launch->servers, entry.key))
                json_object_set(clashes, entry.key, json_from_label(paths.items[i]));
        }

    json_t *switches = json_object();
    FOR_EACH_JSON(clash, clashes) {
        const bool is_remote = json_object_get(json_object_get(theirs, clash.key), "url");
        json_object_set(switches, clash.key,
                        json_pack("{sb ss}", "enabled", false, is_remote ? "url" : "command",
                                  is_remote ? "http://off.invalid" : "false"));
        launch_rename(launch, clash.key, theirs, json_string_value(clash.value));
    }
    return switches;
}

/*
 * A secret that the bridge does not hold may not go on the command line, and the only other way in
 * is a Codex profile. Codex takes just one, so ours includes the user's. It also saves its settings
 * there, which fails, since ours is a read-only file in memory.
 */
static void give_by_profile(struct launch *launch, json_t *exposed)
{
    struct buffer profile = {0};
    struct file own;
    if (own_profile(launch) && files_read(&(struct files){0}, own_profile(launch), &own) == 0)
        buffer_add(&profile, own.content);
    for (void *at = json_object_iter(exposed); at; at = json_object_iter_next(exposed, at))
        print_table(&profile, table_key(at), json_object_iter_value(at));

    launch->link = format("%s/%s.config.toml", codex_home(launch->process), launch->tag);
    launch->link_target = launch_add_file(launch, "codex.toml", buffer_text(&profile));
    argv_take(&launch->argv, NAMES("--profile", "-p"));
    argv_prepend(&launch->argv, format("--profile=%s", launch->tag));
    launch_remark(
        launch,
        "\"%s\" has a secret and is not bridged, so Codex gets a read-only profile and cannot save "
        "trust or settings; save those once with MCPCONF_OFF=1, or let the bridge hold it",
        json_object_iter_key(json_object_iter(exposed)));
}

/* Some sub-commands refuse --profile, and so have to do without a server that needs one. */
static bool takes_profile(const struct launch *launch)
{
    const char *command = launch_operand(launch, 0);
    const char *next = launch_operand(launch, 1);
    if (strings_equal(command, "debug") && next[0])
        return strings_equal(next, "prompt-input");
    return !is_one_of(command,
                      NAMES("agents", "app", "app-server", "doctor", "exec-server", "mcp-server"));
}

static void plan(struct launch *launch)
{
    json_t *given = step_aside_from_clashes(launch);
    json_t *exposed = json_object();
    FOR_EACH_JSON(server, launch->servers)
        if (!launch_exposes(launch, server.key))
            json_object_set(given, server.key, server.value);
        else if (takes_profile(launch))
            json_object_set(exposed, server.key, server.value);
        else
            launch_remark(launch, "\"%s\" is left out: its secret would be on the command line",
                          server.key);
    if (json_object_size(exposed) > 0)
        give_by_profile(launch, exposed);
    /*
     * Each server gets a flag of its own, since the kernel limits one word's size. A dot would
     * split a key, so the names that have one share a table.
     */
    json_t *dotted = json_object();
    FOR_EACH_JSON(server, given)
        if (strchr(server.key, '.'))
            json_object_set(dotted, server.key, server.value);
        else
            argv_prepend(&launch->argv, format("--config=mcp_servers.%s=%s", server.key,
                                               toml_value(server.value)));
    if (json_object_size(dotted) > 0)
        argv_prepend(&launch->argv, format("--config=mcp_servers=%s", toml_value(dotted)));
}

/* Codex keeps the plugin NAME@MARKET in plugins/cache/MARKET/NAME/VERSION. */
static plugin_list plugin_files(const struct process_env *process, const char *project)
{
    (void)project;
    const json_t *config = settings_read(path_join(codex_home(process), "config.toml"));
    const bool are_off =
        json_is_false(json_object_get(settings_map(config, "features"), "plugins"));
    plugin_list files = {0};
    FOR_EACH_JSON(plugin, settings_map(config, "plugins")) {
        struct text market = text_of(plugin.key);
        const char *name = text_string(text_take_until(&market, '@'));
        if (are_off || json_is_false(json_object_get(plugin.value, "enabled")))
            continue;
        const string_list paths = io_glob(
            format("%s/plugins/cache/%s/%s", codex_home(process), text_string(market), name),
            "*/{.mcp.json,.codex-plugin/plugin.json}");
        FOR_EACH(path, &paths)
            *VECTOR_ADD(&files) =
                (struct plugin_file){*path, "", settings_map(plugin.value, "mcp_servers")};
    }
    return files;
}

const struct client codex_client = {
    .name = "codex",
    .user_places = USER_PLACES({"CODEX_HOME", ".codex", "config.toml"},
                               {"CODEX_HOME", ".codex", "*.config.toml", .is_beyond_shims = true}),
    .rule_places = USER_PLACES({NULL, "/etc/codex", "{requirements,managed_config}.toml"}),
    .project_files = NAMES(".codex/config.toml"),
    .merges_entries = true,
    .fails_on_merge = true,
    .plugin_files = plugin_files,
    .shim_caution = "Its editor extension and its desktop app get none; --link serves those too.",
    .user_entry =
        {
            .switch_key = "enabled",
            .start_keys = NAMES("bearer_token", "bearer_token_env_var", "env_http_headers"),
            .variables_key = "env_vars",
        },
    .dialect =
        {
            .expands_nothing = true,
            .places = NAMES("mcp_servers"),
            .keys = KEYS(LOCAL_KEYS, CWD_KEY, {"url", ROLE_URL}, {"http_headers", ROLE_HEADERS},
                         {"enabled_tools", ROLE_ONLY_TOOLS}, {"disabled_tools", ROLE_WITHOUT_TOOLS},
                         {"tool_timeout_sec", ROLE_TIMEOUT, UNIT_SECONDS},
                         {"startup_timeout_sec", ROLE_CONNECT_TIMEOUT, UNIT_SECONDS},
                         {"startup_timeout_ms", ROLE_CONNECT_TIMEOUT, UNIT_MILLISECONDS},
                         {"http_headers_helper", ROLE_HEADERS_HELPER},
                         {"oauth/client_id", ROLE_CLIENT_ID},
                         {"oauth/client_secret", ROLE_CLIENT_SECRET},
                         {"oauth/callback_port", ROLE_CALLBACK_PORT},
                         {"oauth/callback_url", ROLE_REDIRECT_URI}, {"scopes", ROLE_SCOPES},
                         {"bearer_token_env_var", ROLE_REMARK}, {"env_http_headers", ROLE_REMARK},
                         {"env_vars", ROLE_REMARK}),
            .has_variable_lists = true,
            .own_keys = NAMES("required", "auth", "oauth", "oauth_resource", "tools",
                              "default_tools_approval_mode", "supports_parallel_tool_calls",
                              "http_headers_helper_env_vars"),
            .login_keys = NAMES("auth", "oauth_resource", "http_headers_helper_env_vars"),
            .recognises = recognises,
            .adapt = adapt,
        },
    .format =
        {
            .file_name = "codex.toml",
            .listing = LISTED_IN_BOTH,
            .is_explained = true,
            .lacks_sse = true,
            .name_characters = ASCII_WORD "-:@/.",
            .finish = finish,
            .print = print,
        },
    .launcher =
        {
            .value_flags = NAMES(
                "-c", "--config", "--enable", "--disable", "--remote", "--remote-auth-token-env",
                "--env", "-i", "--image", "-m", "--model", "--local-provider", "-p", "--profile",
                "-s", "--sandbox", "-C", "--cd", "--add-dir", "-a", "--ask-for-approval"),
            .folder_flags = NAMES("--cd", "-C"),
            .worktree_flags = NAMES("--worktree"),
            .serverless_subcommands = NAMES("apply", "cloud", "completion", "features", "help",
                                            "login", "logout", "plugin", "update"),
            .unconfigurable_subcommands = NAMES("remote-control"),
            .link_folder = codex_home,
            .plan = plan,
        },
    .starter =
        {
            .service_words = NAMES("app-server"),
            .passed_variables =
                NAMES("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM",
                      "TMPDIR", "TZ", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CURL_CA_BUNDLE",
                      "REQUESTS_CA_BUNDLE", "CODEX_CA_CERTIFICATE"),
            .start_seconds = 30,
        },
};
