#include "core/start/start.h"

#include "core/clients/writer.h"
#include "core/clients/client_servers.h"
#include "core/clients/defer.h"
#include "core/clients/translation.h"
#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/config/secret_name.h"
#include "core/views/explain_json.h"
#include "core/secrets/login_index.h"

struct print_options print_options_for(const struct result *result, enum policy policy,
                                       struct findings *notes)
{
    return (struct print_options){&result->servers, &result->inputs.workspace, result->files,
                                  policy, notes};
}

static void add_variable(string_list *argv, const char *name, const char *value)
{
    if (value)
        string_list_add(argv, format("--with=%s=%s", name, value));
}

static void add_flags(string_list *argv, const struct settings *flags)
{
    static const char *const names[SETTING_COUNT] = {[SETTING_CWD] = "cwd",
                                                     [SETTING_PROFILE] = "profile",
                                                     [SETTING_SOURCES] = "source",
                                                     [SETTING_ENV_FILES] = "env-file"};
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const bool is_list = setting == SETTING_SOURCES || setting == SETTING_ENV_FILES;
        const string_list paths = is_list ? settings_paths(flags, setting) : (string_list){0};
        FOR_EACH(path, &paths)
            string_list_add(argv, format("--%s=%s", names[setting], *path));
        if (!is_list && names[setting] && flags->value[setting])
            string_list_add(argv, format("--%s=%s", names[setting], flags->value[setting]));
    }
    if (flags->no_env)
        string_list_add(argv, "--no-env");
}

string_list exec_argv_for(const struct result *result)
{
    const struct request *request = result->request;
    const struct environment *environment = &request->process.environment;
    string_list argv = {0};
    string_list_add(&argv, request->program ? request->program : "mcpconf");
    string_list_add(&argv, "exec");
    struct settings flags = request->session_id ? request->flags : request->settings;
    if (request->session_id) {
        string_list_add(&argv, format("--session=%s", request->session_id));
    } else {
        flags.value[SETTING_CWD] = result->inputs.workspace.path;
        flags.value[SETTING_PROFILE] = result->inputs.profile.name;
        add_variable(&argv, "MCPCONF_SESSION", "");
    }
    add_flags(&argv, &flags);
    /* Clients show these words, so for a run `exec` takes the rest from the session's holder. */
    if (request->has_own_environment) {
        string_list_add(&argv, format("--state=%s", request->state->folder));
        return argv;
    }
    add_variable(&argv, "MCPCONF_MOUNT", request->mount_folder);
    add_variable(&argv, "XDG_STATE_HOME",
                 request->state ? path_parent(request->state->folder) : NULL);
    add_variable(&argv, "HOME", environment_setting(environment, "HOME"));
    add_variable(&argv, "MCPCONF_HOME", result->inputs.profile.config_home);
    for (const char *const *name = NAMES("PATH", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS");
         *name; name++)
        add_variable(&argv, *name, environment_setting(environment, *name));
    return argv;
}

const struct server *server_with_digest(const struct result *result, const char *name_digest)
{
    FOR_EACH(server, &result->servers)
        if (strcmp(digest_of(server->entry->name), name_digest) == 0)
            return server;
    return NULL;
}

const struct server *clients_server_with_digest(const struct result *result,
                                                const struct client *client,
                                                const char *name_digest)
{
    const struct server *named = server_with_digest(result, name_digest);
    if (!client || (named && !audience_of(named->entry, client).only))
        return named;
    const client_server_list servers = client_servers(client, &result->servers);
    FOR_EACH(given, &servers)
        if (strcmp(digest_of(given->name), name_digest) == 0)
            return given->server;
    return named;
}

static struct refusal refusal_from(const struct finding *finding)
{
    return (struct refusal){format("%s%s%s", finding->at.file ? position_label(finding->at) : "",
                                   finding->at.file ? ": " : "", finding->message),
                            finding->cure};
}

static struct refusal why_unknown(const struct result *result)
{
    FOR_EACH(error, &result->findings.listed[LEVEL_ERROR])
        return refusal_from(error);
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (strcmp(warning->code, "untrusted-project") == 0)
            return (struct refusal){format("there is no such server, unless in %s, and %s",
                                           warning->at.file, warning->message),
                                    warning->cure};
    struct refusal refusal = {"there is no such server", "`mcpconf ls` lists them"};
    FOR_EACH(server, &result->servers)
        string_list_add(&refusal.known_names, text_string(server->entry->name));
    return refusal;
}

static struct refusal why_left_out(const struct result *result, const struct server *server)
{
    if (server->status == SERVER_DISABLED)
        return (struct refusal){
            "it is disabled", format("run: mcpconf enable %s", path_quoted(server->entry->label))};
    struct refusal refusal = {"it is left out", "`mcpconf explain` says why"};
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (warning->server && strcmp(warning->server, server->entry->label) == 0)
            refusal = refusal_from(warning);
    return refusal;
}

static struct refusal why_not_for(const struct client *client, const struct server *server)
{
    return (struct refusal){format("it is not for %s", client->name),
                            format("run: mcpconf enable %s --client %s",
                                   path_quoted(server->entry->label), client->name)};
}

static bool holds_nul(json_t *values)
{
    bool found = strlen(json_text(values).data) < json_text(values).size;
    for (size_t i = 0; i < json_array_size(values); i++)
        found |= holds_nul(json_array_get(values, i));
    for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at))
        found |= holds_nul(json_object_iter_value(at));
    return found;
}

/* The cause is NULL if a process can be given all of this. */
static struct refusal why_unfit_for_process(const struct printed_server *server)
{
    if (holds_nul(
            json_pack("[O* O* O* O*]", server->command, server->args, server->env, server->cwd)))
        return (struct refusal){"a value holds a NUL, which no program can be given", "remove it"};
    const char *name;
    json_t *value;
    json_object_foreach(server->env, name, value)
        if (!name[0] || strchr(name, '='))
            return (struct refusal){"a name in its env is empty or holds =", "correct the name"};
    return (struct refusal){0};
}

static struct environment session_variables(const struct result *result, const char *const *names)
{
    struct environment chosen = {0};
    for (; *names; names++) {
        const char *value = environment_setting(&result->request->process.environment, *names);
        if (value)
            environment_set(&chosen, *names, value);
    }
    return chosen;
}

static struct local_server local_server_of(const struct result *result, const struct server *server,
                                           const struct printed_server *printed)
{
    return (struct local_server){
        .argv = json_strings(server_argv(printed)),
        .label = text_label(value_text(server_value(server, ROLE_COMMAND), POLICY_MASK)),
        .cwd = json_string_value(printed->cwd),
        .env = environment_from_json(printed->env),
        .defaults = session_variables(result, NAMES("HOME", "PATH")),
        .inherits_no_secrets = result->inputs.is_isolated,
        .uninherited = server->uninherited,
    };
}

static struct remote_server remote_server_of(const struct result *result,
                                             const struct server *server,
                                             const struct printed_server *printed)
{
    static const char *const passed_on[] = {
        // clang-format off
        /* For HTTP. */
        "http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY",
        "no_proxy", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE",
        "NODE_EXTRA_CA_CERTS",
        /* For the store that holds a login. */
        "HOME", "PATH", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME",
        "XDG_DATA_HOME", "XDG_STATE_HOME", "PASSWORD_STORE_DIR", "GNUPGHOME",
        "PASSWORD_STORE_KEY", "PASSWORD_STORE_GPG_OPTS", "PASSWORD_STORE_SIGNING_KEY",
        /* For the window that unlocks it. */
        "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", NULL
        // clang-format on
    };
    const struct profile *profile = &result->inputs.profile;
    return (struct remote_server){
        .url = json_string_value(printed->url),
        .transport = printed->transport,
        .headers = printed->headers ? printed->headers : json_object(),
        .host_mark = server_host_mark(server),
        .variables = session_variables(result, passed_on),
        .login = login_request_for(server, profile->config_home, profile->name,
                                   &result->request->process.environment, result->files),
    };
}

static void add_name(const struct piece *piece, void *names)
{
    table_put(names, piece->name, piece);
}

static string_list secret_names_of(const struct server *server)
{
    struct table seen = {0};
    value_visit_secrets(server->fields, add_name, &seen);
    string_list names = {0};
    for (void *at = table_first(&seen); at; at = table_next(&seen, at))
        string_list_add(&names, text_string(table_key(at)));
    if (server->login == LOGIN_PRESENT || server->login == LOGIN_AUTOMATIC)
        string_list_add(&names, login_secret_name(server->entry->label));
    return names;
}

/* The other warnings are for `explain`, and would fill a client's log at each start. */
static string_list warnings_of(const struct result *result, const struct server *server)
{
    string_list sentences = {0};
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (strcmp(warning->code, "inherited-secret") == 0 &&
            strcmp(warning->server, server->entry->label) == 0)
            string_list_add(&sentences, format("%s; %s", warning->message, warning->cure));
    return sentences;
}

/* The field counts too, as in Authorization: Bearer ${X}. */
static const char *first_unset_secret(const struct result *result, const struct server *server)
{
    FOR_EACH(use, &server->uses)
        if (use->is_missing && (inputs_is_secret(&result->inputs, text_of(use->name)) ||
                                name_is_secret(text_of(use->field), SUSPECT_NARROWLY)))
            return use->name;
    return NULL;
}

static void add_served(const struct result *result, const struct server *server,
                       const struct client *client, struct server_start *start)
{
    struct print_options printing = print_options_for(result, POLICY_REVEAL, NULL);
    printing.client = client;
    const struct printed_server printed = server_print(server, &printing);
    start->secret_names = secret_names_of(server);
    start->unset = server_missing_names(server);
    start->unset_secret = first_unset_secret(result, server);
    start->warnings = warnings_of(result, server);
    start->filter =
        (struct tool_filter){printed.only_tools != NULL, json_strings(printed.only_tools),
                             json_strings(printed.without_tools)};
    start->timeout_seconds = printed.timeout_seconds;
    start->connect_timeout_seconds = printed.connect_timeout_seconds;
    if (printed.url) {
        start->kind = START_REMOTE;
        start->remote = remote_server_of(result, server, &printed);
        return;
    }
    start->refusal = why_unfit_for_process(&printed);
    if (!start->refusal.cause) {
        start->kind = START_LOCAL;
        start->local = local_server_of(result, server, &printed);
    }
}

struct server_start start_for_client(const struct result *result, const struct server *server,
                                     const struct client *client)
{
    struct server_start start = {
        .kind = START_REFUSED,
        .name = server ? text_string(server->entry->name) : NULL,
        .profile = result->inputs.profile.name,
        .workspace = result->inputs.workspace.path,
    };
    const bool is_for_others = server && client && !client_gets(client, server->entry);
    if (is_for_others)
        start.refusal = why_not_for(client, server);
    else if (server && server->status == SERVER_SERVED)
        add_served(result, server, client, &start);
    else
        start.refusal = server ? why_left_out(result, server) : why_unknown(result);
    if (is_for_others || (server && server->status == SERVER_DISABLED))
        start.kind = START_DISABLED;
    if (!server && !findings_have_error(&result->findings))
        start.kind = START_UNKNOWN;
    return start;
}

struct server_start start_of_server(const struct result *result, const struct server *server)
{
    return start_for_client(result, server, NULL);
}

static void add_launch_file(const struct result *result, const struct client *client,
                            struct run_start *start, struct findings *shown)
{
    struct findings notes = {.unlisted = 0};
    struct print_options printing = print_options_for(result, POLICY_REVEAL, &notes);
    printing.exec_argv = exec_argv_for(result);
    printing.facts = start->launch_facts = json_object();
    start->launch_file = client_translate(client, &printing);
    /* What cannot be helped is for `explain`, not for every start. */
    FOR_EACH(note, &notes.listed[LEVEL_NOTE])
        if (strcmp(note->code, "client-limit") == 0 && !note->is_minor)
            findings_add(shown, *note);
}

/* An unset reference is no concern of a client that does not get its server. */
static void drop_warnings_for_other_clients(const struct result *result,
                                            const struct client *client, struct findings *shown)
{
    struct table withheld = {0};
    FOR_EACH(server, &result->servers)
        if (!client_gets(client, server->entry))
            table_put(&withheld, text_of(server->entry->label), server);
    shown->listed[LEVEL_WARNING].count = 0;
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (!is_one_of(warning->code, NAMES("unset", "editor-reference")) || !warning->server ||
            !table_get(&withheld, text_of(warning->server)))
            *VECTOR_ADD(&shown->listed[LEVEL_WARNING]) = *warning;
}

struct run_start start_of_run(const struct result *result, const struct client *client)
{
    const struct profile *profile = &result->inputs.profile;
    struct run_start start = {
        .is_readable = !findings_have_error(&result->findings),
        .profile = profile->name,
        .profile_is_implicit = !profile->chosen_by ||
                               !is_one_of(profile->chosen_by, NAMES("setting", "MCPCONF_PROFILE")),
        .uses_managers = table_first(&result->inputs.secrets) != NULL,
    };
    struct result shown = *result;
    shown.findings = findings_copy(&result->findings);
    shown.servers.count = 0;
    drop_warnings_for_other_clients(result, client, &shown.findings);
    if (client && start.is_readable)
        add_launch_file(result, client, &start, &shown.findings);
    start.problems = explain_json(&shown);
    return start;
}

static bool may_inherit(const struct local_server *server, struct text name)
{
    FOR_EACH(withheld, &server->uninherited)
        if (text_is(name, *withheld))
            return false;
    return !server->inherits_no_secrets || !variable_is_secret(name);
}

struct child_plan server_process(const struct local_server *server)
{
    struct environment environment = {0};
    const struct table inherited = environment_of_this_process().values;
    for (void *at = table_first(&inherited); at; at = table_next(&inherited, at))
        if (may_inherit(server, table_key(at)))
            table_put(&environment.values, table_key(at), table_value(at));
    if (server->cwd && table_get(&inherited, text_of("PWD")))
        environment_set(&environment, "PWD", server->cwd);
    environment_add_missing(&environment, &server->defaults);
    environment_extend_path(&environment, environment_setting(&server->defaults, "PATH"));
    environment_add_all(&environment, &server->env);
    return (struct child_plan){server->argv, environment_entries(&environment), server->cwd,
                               .has_input = true};
}
