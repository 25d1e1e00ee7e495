#include "core/start/start.h"

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/clients/audience.h"
#include "core/clients/writer.h"
#include "core/resolve/identity.h"
#include "core/views/views.h"

const struct server *server_for_client(const struct result *result, const struct client *client,
                                       const char *name)
{
    const struct server *named = result_server(result, name);
    if (!client || (named && !audience_of(named->entry, client).only))
        return named;
    const client_server_list servers = client_servers(client, &result->servers);
    FOR_EACH(given, &servers)
        if (text_is(given->name, name))
            return given->server;
    return named;
}

void start_refuse(struct server_start *start, const char *cause, const char *cure)
{
    start->kind = START_REFUSED;
    start->refusal = (struct refusal){cause, cure};
}

static struct refusal refusal_from(const struct finding *finding)
{
    return (struct refusal){finding_placed_message(finding), finding->cure,
                            finding->kind == FINDING_FETCH_FAILED};
}

static struct refusal why_unknown(const struct result *result)
{
    FOR_EACH(error, &result->findings.listed[LEVEL_ERROR])
        return refusal_from(error);
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (warning->kind == FINDING_UNTRUSTED_PROJECT)
            return (struct refusal){format("there is no such server, unless in %s, and %s",
                                           warning->at.file, warning->message),
                                    warning->cure};
    struct refusal refusal = {"there is no such server", "`mcpconf ls` lists them"};
    FOR_EACH(server, &result->servers)
        string_list_add(&refusal.known_names, text_string(server->entry->name));
    return refusal;
}

static bool holds_nul(const json_t *values)
{
    bool found = strlen(json_text(values).data) < json_text(values).size;
    FOR_EACH_JSON(item, values)
        found |= holds_nul(item.value);
    return found;
}

/* The cause is NULL if the server has its secrets, and a process can be given all of this. */
static struct refusal why_unfit(const struct result *result, const struct server *server,
                                const struct printed_server *printed)
{
    const char *profile = result->inputs.profile.name;
    FOR_EACH(use, &server->uses)
        if (use_is_missing_secret(&result->inputs, use))
            return (struct refusal){format("the profile %s has no secret %s", profile, use->name),
                                    cure_by_setup(use->name, profile)};
    if (holds_nul(printed->command) || holds_nul(printed->args) || holds_nul(printed->env) ||
        holds_nul(printed->cwd))
        return (struct refusal){"a value holds a NUL, which no program can be given", "remove it"};
    FOR_EACH_JSON(variable, printed->env)
        if (!variable.key[0] || strchr(variable.key, '='))
            return (struct refusal){"a name in its env is empty or holds =", "correct the name"};
    return (struct refusal){0};
}

static struct environment session_variables(const struct result *result, const char *const *names)
{
    struct environment chosen = {0};
    const struct environment *all = &result->request->process.environment;
    for (; *names; names++)
        if (environment_setting(all, *names))
            environment_set(&chosen, *names, environment_setting(all, *names));
    return chosen;
}

static struct local_server process_for(const struct result *result, const struct server *server)
{
    return (struct local_server){.defaults = session_variables(result, NAMES("HOME", "PATH")),
                                 .is_isolated = server->is_isolated,
                                 .uninherited = server->uninherited};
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
        .variables = session_variables(result, passed_on),
        .login = login_request_for(server, profile->config_home, profile->name,
                                   &result->request->process.environment, result->files),
        .may_log_in = !result->request->settings.folder_is_unknown,
    };
}

static void add_served(struct server_start *start, const struct client *client)
{
    const struct result *result = start->result;
    const struct server *server = start->server;
    struct print_options printing = print_options_for(result, POLICY_REVEAL, NULL);
    printing.client = client;
    const struct printed_server printed = server_print(server, &printing);
    start->secret_names = value_secret_names(server->fields);
    if (server_uses_login(server))
        string_list_add(&start->secret_names, login_secret_name(server->entry->label));
    start->filter = tool_filter_of(server, client, POLICY_REVEAL);
    start->timeout_seconds = printed.timeout_seconds;
    start->connect_timeout_seconds = printed.connect_timeout_seconds;
    start->idle_seconds = value_number(server_value(server, ROLE_IDLE_TIMEOUT));
    start->refusal = why_unfit(result, server, &printed);
    start->kind = start->refusal.cause ? START_REFUSED : printed.url ? START_REMOTE : START_LOCAL;
    if (start->kind == START_REMOTE)
        start->remote = remote_server_of(result, server, &printed);
    if (start->kind != START_LOCAL)
        return;
    start->local = process_for(result, server);
    start->local.argv = json_strings(server_argv(&printed));
    start->local.label = text_label(value_text(server_value(server, ROLE_COMMAND), POLICY_MASK));
    start->local.cwd = json_string_value(printed.cwd);
    start->local.env = environment_from_json(printed.env);
}

/*
 * The last warning about a server that is left out says why. Of a served one's, only two kinds are
 * said at its start. The others would fill a client's log, and are for `explain`.
 */
static void add_warnings(struct server_start *start)
{
    FOR_EACH(warning, &start->result->findings.listed[LEVEL_WARNING]) {
        if (!strings_equal(warning->server, start->server->entry->label))
            continue;
        if (start->server->status != SERVER_SERVED)
            start->refusal = refusal_from(warning);
        else if (finding_is_of(warning, FINDING_INHERITED_SECRET, FINDING_UNUSABLE_ENV_FILE))
            string_list_add(&start->warnings, format("%s; %s", warning->message, warning->cure));
    }
}

struct server_start start_of_server(const struct result *result, const struct server *server,
                                    const struct client *client)
{
    struct server_start start = {START_DISABLED,
                                 server ? text_string(server->entry->name) : NULL,
                                 result->inputs.profile.name,
                                 result->inputs.workspace.path,
                                 result,
                                 server};
    const char *enable =
        server ? format("run: mcpconf enable %s", path_quoted(server->entry->label)) : NULL;
    if (!server) {
        start.kind = findings_have_error(&result->findings) ? START_REFUSED : START_UNKNOWN;
        start.refusal = why_unknown(result);
    } else if (client && !client_gets(client, server->entry)) {
        start.refusal = (struct refusal){format("it is not for %s", client->name),
                                         format("%s --client %s", enable, client->name)};
    } else if (server->status == SERVER_DISABLED) {
        start.refusal = (struct refusal){"it is disabled", enable};
    } else {
        if (server->status == SERVER_SERVED)
            add_served(&start, client);
        else
            start_refuse(&start, "it is left out", "`mcpconf explain` says why");
        add_warnings(&start);
    }
    return start;
}

void start_run_header_helper(struct server_start *start)
{
    if (start->kind != START_REMOTE || !server_part(start->server, ROLE_HEADERS_HELPER))
        return;
    /* Claude Code gives its helper ten seconds, and these two variables. */
    enum { SECONDS_TO_ANSWER = 10 };
    struct local_server helper = process_for(start->result, start->server);
    environment_set(&helper.env, "CLAUDE_CODE_MCP_SERVER_NAME", start->name);
    environment_set(&helper.env, "CLAUDE_CODE_MCP_SERVER_URL", start->remote.url);
    const struct value *command = server_value(start->server, ROLE_HEADERS_HELPER);
    helper.argv =
        string_list_of(NAMES("/bin/sh", "-c", text_string(value_text(command, POLICY_REVEAL))));
    helper.cwd = files_is_folder(start->result->files, start->workspace) ? start->workspace : NULL;
    struct child_plan plan = server_process(&helper);
    plan.output = STREAM_PIPE;
    struct child *child;
    if (child_run(&plan, SECONDS_TO_ANSWER, &child) < 0 || child->status != 0 ||
        json_object_update(start->remote.headers,
                           json_loadb(child->out.data, child->out.size, 0, NULL)) < 0)
        start_refuse(start, "its header helper did not print an object of headers",
                     "run that helper by hand, in this folder");
}

const struct redactor *start_redactor(const struct server_start *start)
{
    struct redactor *redactor = arena_alloc(sizeof *redactor);
    FOR_EACH(any, &start->result->servers) {
        const piece_list secrets = value_secrets(any->fields);
        FOR_EACH(secret, &secrets)
            redactor_add(redactor, secret->text);
    }
    if (start->server && start->server->fields)
        value_redact_literals(start->server->fields, redactor);
    /* A header helper's values have no origin. A scheme such as Bearer is no part of the secret. */
    FOR_EACH_JSON(header, start->remote.headers) {
        const char *scheme_end = strchr(json_text(header.value).data, ' ');
        redactor_add(redactor, scheme_end ? text_of(scheme_end + 1) : json_text(header.value));
    }
    const struct table *variables = &start->result->request->process.environment.values;
    for (void *at = table_first(variables); at; at = table_next(variables, at))
        if (variable_is_secret(table_key(at)))
            redactor_add(redactor, text_of(table_value(at)));
    return redactor;
}

struct child_plan server_process(const struct local_server *server)
{
    struct environment environment = {0};
    const struct table inherited = environment_of_this_process().values;
    for (void *at = table_first(&inherited); at; at = table_next(&inherited, at))
        if (!string_list_has(&server->uninherited, table_key(at).data) &&
            (!server->is_isolated || variable_describes_machine(table_key(at))))
            table_put(&environment.values, table_key(at), table_value(at));
    if (server->cwd && table_get(&inherited, text_of("PWD")))
        environment_set(&environment, "PWD", server->cwd);
    environment_add_missing(&environment, &server->defaults);
    environment_extend_path(&environment, environment_setting(&server->defaults, "PATH"));
    environment_add_all(&environment, &server->env);
    return (struct child_plan){server->argv, environment_entries(&environment), server->cwd};
}

const char *server_lazy_identity(const struct result *result, const struct server *server,
                                 const struct client *client)
{
    if (!server || server->status != SERVER_SERVED || server->transport != TRANSPORT_STDIO)
        return NULL;
    const struct value *choice = server_value(server, ROLE_LAZY);
    if (choice ? !json_is_true(value_print(choice, POLICY_REVEAL))
               : !result->inputs.is_lazy && !server_part(server, ROLE_IDLE_TIMEOUT))
        return NULL;
    json_t *definition = value_print(server->fields, POLICY_REVEAL);
    const struct tool_lists filter = tool_lists_of(server, client, POLICY_REVEAL);
    return digest_of(text_of(
        format("%s\n%s\n%s\n%s\n%s", result->inputs.profile.folder, result->inputs.workspace.path,
               result->request->process.directory, client ? client->name : "",
               json_line(json_pack("[O O? O?]", definition, filter.only, filter.without)))));
}

bool start_is_possible(const struct server_start *start)
{
    if (start->kind != START_LOCAL)
        return false;
    const struct child_plan plan = server_process(&start->local);
    return child_program_exists(&plan) &&
           (!plan.directory || files_is_folder(start->result->files, plan.directory));
}
