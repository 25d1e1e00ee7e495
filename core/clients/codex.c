/* Codex. It reads TOML and expands nothing, but three of its keys hold the names of variables. */
#include <errno.h>

#include "core/clients/writer.h"
#include "core/clients/launch.h"
#include "core/clients/rewrite.h"
#include "core/clients/translation.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/parse/toml_print.h"

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)servers;
    const char *dot = strrchr(source->path, '.');
    return dot && text_is_any_case(text_of(dot), ".toml");
}

static void adapt(const struct source_reader *reader, struct entry_draft *draft)
{
    (void)reader;
    map_rename(draft->map, "http_headers", "headers");
    const struct node *token = node_get(draft->map, "bearer_token_env_var");
    if (node_text(token).size > 0)
        map_add_under(draft->map, "headers", text_of("Authorization"),
                      reference_to("Bearer ", token));
    map_add_optional_variables(draft->map);
}

static json_t *translate(const struct translation *translation)
{
    const struct printed_server *server = &translation->server;
    json_t *entry = json_object();
    entry_set(entry, "command", server->command);
    entry_set(entry, "args", server->args);
    entry_set(entry, "env", server->env);
    entry_set(entry, "cwd", server->cwd);
    entry_set(entry, "url", server->url);
    entry_set(entry, "http_headers", server->headers);
    entry_set(entry, "enabled_tools", server->only_tools);
    entry_set(entry, "disabled_tools", server->without_tools);
    entry_set(entry, "tool_timeout_sec", seconds(server->timeout_seconds));
    entry_set(entry, "startup_timeout_sec", seconds(server->connect_timeout_seconds));
    return entry;
}

/* Codex looks a name up in its own environment, which has nothing of our secret files. */
static bool codex_can_look_up(const struct server *server, const json_t *name)
{
    FOR_EACH(use, &server->uses)
        if (text_is(json_text(name), use->name))
            return use->origin == ORIGIN_ENVIRONMENT || use->origin == ORIGIN_UNSET;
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
    json_t *named = value_print(value_get(server->fields, "env_http_headers"), POLICY_REVEAL);
    const char *header;
    json_t *name;
    json_object_foreach(named, header, name)
        if (codex_can_look_up(server, name)) {
            entry_set(json_member_or_new(entry, "env_http_headers", json_object), header, name);
            json_object_del(headers, header);
        }
}

static void give_variable_names_back(const struct server *server, json_t *entry)
{
    json_t *items = value_print(value_get(server->fields, "env_vars"), POLICY_REVEAL);
    size_t index;
    json_t *item;
    json_array_foreach(items, index, item) {
        const json_t *name = json_is_object(item) ? json_object_get(item, "name") : item;
        if (codex_can_look_up(server, name)) {
            json_array_append(json_member_or_new(entry, "env_vars", json_array), item);
            json_object_del(json_object_get(entry, "env"), json_text(name).data);
        }
    }
}

static void finish(const struct translation *translation, json_t *entry)
{
    if (translation->typed->entry->dialect != &translation->client->dialect ||
        translation->printing->exec_argv.count > 0)
        return;
    (translation->server.url ? give_header_names_back
                             : give_variable_names_back)(translation->typed, entry);
}

static void print_table(struct buffer *toml, struct text name, json_t *entry)
{
    buffer_add_string(toml,
                      format("%s[mcp_servers.%s]\n", toml->size > 0 ? "\n" : "", toml_key(name)));
    for (void *at = json_object_iter(entry); at; at = json_object_iter_next(entry, at)) {
        buffer_add_string(toml, format("%s = ", toml_key(table_key(at))));
        buffer_add_string(toml, toml_value(json_object_iter_value(at)));
        buffer_add_char(toml, '\n');
    }
}

static int print(json_t *file, struct text *printed)
{
    struct buffer toml = {0};
    json_t *entries = json_object_get(file, "mcp_servers");
    if (json_object_size(entries) == 0)
        buffer_add_string(&toml, "# no servers\n");
    for (void *at = json_object_iter(entries); at; at = json_object_iter_next(entries, at))
        print_table(&toml, table_key(at), json_object_iter_value(at));
    if (toml.size > LIMIT_OUTPUT_BYTES)
        return -EFBIG;
    *printed = buffer_text(&toml);
    return 0;
}

/*
 * Codex takes its servers by -c, which it merges key by key with an entry of the same name in any
 * of its files. So on a clash that entry is switched off, and ours gets another name.
 */

static const char *codex_home(const struct launch *launch)
{
    return launch_folder(launch, "CODEX_HOME", ".codex");
}

/* NULL if the user names none. */
static const char *own_profile(const struct launch *launch)
{
    const char *name = argv_value(&launch->plan.argv, NAMES("--profile", "-p"));
    return name ? format("%s/%s.config.toml", codex_home(launch), name) : NULL;
}

struct layers {
    json_t *entries; /* all names in Codex's files -> the last entry that has a command or url */
    json_t *paths;   /* those of our names that clash -> a file that has it */
};

/* The user's own entry with no command or url holds approvals, which are meant to be merged. */
static void read_layer(struct launch *launch, const char *path, bool is_users,
                       struct layers *layers)
{
    json_t *file = launch_read(launch, path);
    const char *name;
    json_t *entry;
    json_object_foreach(json_object_get(file, "mcp_servers"), name, entry) {
        const bool is_whole = json_object_get(entry, "command") || json_object_get(entry, "url");
        if (is_whole || !json_object_get(layers->entries, name))
            json_object_set(layers->entries, name, entry);
        if ((is_whole || !is_users) && json_object_get(launch_servers(launch), name))
            json_object_set(layers->paths, name, json_from_label(path));
    }
}

static struct layers read_layers(struct launch *launch)
{
    struct layers layers = {json_object(), json_object()};
    const char *users = path_join(codex_home(launch), "config.toml");
    read_layer(launch, "/etc/codex/config.toml", true, &layers);
    read_layer(launch, users, true, &layers);
    if (own_profile(launch))
        read_layer(launch, own_profile(launch), true, &layers);
    struct file real_users = {users};
    files_locate(&launch->files, codex_home(launch), &real_users);
    const string_list folders = launch_folders_upward(launch, UP_TO_ROOT);
    for (size_t i = folders.count; i-- > 0;)
        if (strcmp(path_join(folders.items[i], ".codex"), real_users.path) != 0)
            read_layer(launch, path_join(folders.items[i], ".codex/config.toml"), false, &layers);
    return layers;
}

/* Gives what switches the others off. Each must be whole, as Codex may not trust its file. */
static json_t *step_aside_from_clashes(struct launch *launch)
{
    const struct layers layers = read_layers(launch);
    json_t *switches = json_object();
    const char *name;
    json_t *path;
    json_object_foreach(layers.paths, name, path) {
        const bool is_remote = json_object_get(json_object_get(layers.entries, name), "url");
        json_object_set(switches, name,
                        json_pack("{sb ss}", "enabled", false, is_remote ? "url" : "command",
                                  is_remote ? "http://off.invalid" : "false"));
        const bool is_same = launch_comes_from(launch, name, json_string_value(path));
        const char *new_name = launch_rename(launch, name, layers.entries);
        if (!is_same)
            launch_remark(launch, "\"%s\" runs as \"%s\", and the one in %s is switched off", name,
                          new_name, json_string_value(path));
    }
    return switches;
}

/* The only other way in is a profile. Codex takes one, and saves its settings there. */
static void give_by_profile(struct launch *launch, json_t *exposed)
{
    struct buffer profile = {0};
    struct file own;
    if (own_profile(launch) && files_read(&launch->files, own_profile(launch), &own) == 0)
        buffer_add(&profile, own.content);
    buffer_add_char(&profile, '\n');
    struct text servers = text_of("");
    client_print(launch->client, json_pack("{sO}", "mcp_servers", exposed), &servers);
    buffer_add(&profile, servers);

    struct launch_plan *plan = &launch->plan;
    plan->link = format("%s/%s.config.toml", codex_home(launch), launch->tag);
    plan->link_target = launch_add_file(launch, "codex.toml", buffer_text(&profile));
    argv_remove(&plan->argv, NAMES("--profile", "-p"));
    argv_prepend(&plan->argv, format("--profile=%s", launch->tag));
    launch_remark(
        launch,
        "\"%s\" has a secret that no helper can give, so Codex gets a read-only profile and cannot "
        "save "
        "trust or settings; save those once with MCPCONF_OFF=1, or let the bridge hold it",
        json_object_iter_key(json_object_iter(exposed)));
}

static bool takes_profile(const struct launch *launch)
{
    const string_list plain =
        argv_positional(&launch->plan.argv, launch->client->launcher.value_flags);
    if (plain.count > 1 && strcmp(plain.items[0], "debug") == 0)
        return strcmp(plain.items[1], "prompt-input") == 0;
    return plain.count == 0 ||
           !is_one_of(plain.items[0],
                      NAMES("agents", "app", "app-server", "doctor", "exec-server", "mcp-server"));
}

static void plan(struct launch *launch)
{
    json_t *given = step_aside_from_clashes(launch);
    json_t *exposed = json_object();
    const char *name;
    json_t *entry;
    json_object_foreach(launch_servers(launch), name, entry)
        if (!launch_exposes(launch, name))
            json_object_set(given, name, entry);
        else if (takes_profile(launch))
            json_object_set(exposed, name, entry);
        else
            launch_remark(launch, "\"%s\" is left out: its secret would be on the command line",
                          name);
    if (json_object_size(exposed) > 0)
        give_by_profile(launch, exposed);
    /* One flag each, as a word has a limit. A dot would split a key, so those names share a table.
     */
    json_t *dotted = json_object();
    json_object_foreach(given, name, entry)
        if (strchr(name, '.'))
            json_object_set(dotted, name, entry);
        else
            argv_prepend(&launch->plan.argv,
                         format("--config=mcp_servers.%s=%s", name, toml_value(entry)));
    if (json_object_size(dotted) > 0)
        argv_prepend(&launch->plan.argv, format("--config=mcp_servers=%s", toml_value(dotted)));
}

const struct client codex_client = {
    .name = "codex",
    .user_places = USER_PLACES({"CODEX_HOME", ".codex", "config.toml"},
                               {"CODEX_HOME", ".codex", "*.config.toml", .is_beyond_shims = true}),
    .project_files = NAMES(".codex/config.toml"),
    .project_rank = 6,
    .shim_caution = "Its editor extension and its desktop app get none; --link serves those too.",
    .user_entry =
        {
            .file = "config.toml",
            .headers_key = "http_headers",
            .switch_key = "enabled",
            .keys =
                KEYS({"enabled_tools", ROLE_ONLY_TOOLS}, {"disabled_tools", ROLE_WITHOUT_TOOLS}),
            .start_keys = NAMES("bearer_token", "bearer_token_env_var", "env_http_headers"),
            .variables_key = "env_vars",
        },
    .dialect =
        {
            .expands_nothing = true,
            .places = NAMES("mcp_servers"),
            .keys = KEYS({"tool_timeout_sec", ROLE_TIMEOUT, UNIT_SECONDS},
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
            .servers_key = "mcp_servers",
            .abilities =
                CAN_CWD | CAN_ONLY_TOOLS | CAN_WITHOUT_TOOLS | CAN_TIMEOUT | CAN_CONNECT_TIMEOUT,
            .name_characters = ASCII_WORD "-:@/.",
            .translate = translate,
            .finish = finish,
            .print = print,
        },
    .launcher =
        {
            .program = "codex",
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
            .passed_variables =
                NAMES("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM",
                      "TMPDIR", "TZ", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CURL_CA_BUNDLE",
                      "REQUESTS_CA_BUNDLE", "CODEX_CA_CERTIFICATE"),
            .start_seconds = 30,
        },
};
