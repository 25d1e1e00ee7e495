#include "core/output/start.h"

#include "core/adapter/client_file.h"
#include "core/adapter/defer.h"
#include "core/adapter/translation.h"
#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/output/explain_json.h"
#include "core/output/views.h"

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
    add_variable(&argv, "MCPCONF_MOUNT", request->mount_folder);
    add_variable(&argv, "XDG_STATE_HOME",
                 request->state ? path_parent(request->state->folder) : NULL);
    add_variable(&argv, "HOME", environment_setting(environment, "HOME"));
    if (request->has_own_environment)
        return argv;
    add_variable(&argv, "MCPCONF_HOME", result->inputs.profile.config_home);
    for (const char *const *name = NAMES("PATH", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS");
         *name; name++)
        add_variable(&argv, *name, environment_setting(environment, *name));
    return argv;
}

static json_t *refusal(const char *error, const char *cure)
{
    return json_pack("{so so}", "error", json_from_label(error), "cure", json_from_label(cure));
}

static json_t *refusal_from(const struct finding *finding)
{
    return refusal(format("%s%s%s", finding->at.file ? position_label(finding->at) : "",
                          finding->at.file ? ": " : "", finding->message),
                   finding->cure);
}

static json_t *why_unknown(const struct result *result)
{
    FOR_EACH(error, &result->findings.listed[LEVEL_ERROR])
        return refusal_from(error);
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (strcmp(warning->code, "untrusted-project") == 0)
            return refusal(format("there is no such server, unless in %s, and %s", warning->at.file,
                                  warning->message),
                           warning->cure);
    json_t *answer = refusal("there is no such server", "`mcpconf ls` lists them");
    FOR_EACH(server, &result->servers)
        json_array_append(json_member_or_new(answer, "known", json_array),
                          json_from_text(server->entry->name));
    return answer;
}

static json_t *why_left_out(const struct result *result, const struct server *server)
{
    if (server->status == SERVER_DISABLED)
        return refusal("it is disabled",
                       format("run: mcpconf enable %s", path_quoted(server->entry->label)));
    const struct finding *last = NULL;
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (warning->server && strcmp(warning->server, server->entry->label) == 0)
            last = warning;
    return last ? refusal_from(last) : refusal("it is left out", "`mcpconf explain` says why");
}

/* What a server cannot do without, for a client that gives it an empty environment. */
static json_t *default_variables(const struct result *result)
{
    json_t *defaults = json_object();
    for (const char *const *name = NAMES("HOME", "PATH"); *name; name++) {
        const char *value = environment_setting(&result->request->process.environment, *name);
        entry_set(defaults, *name, value ? json_string(value) : NULL);
    }
    return defaults;
}

json_t *start_of_server(const struct result *result, const char *name_digest)
{
    const struct server *found = NULL;
    FOR_EACH(server, &result->servers)
        if (!found && strcmp(digest_of(server->entry->name), name_digest) == 0)
            found = server;
    if (!found || found->status != SERVER_SERVED)
        return found ? why_left_out(result, found) : why_unknown(result);
    const struct print_options printing = print_options_for(result, POLICY_REVEAL, NULL);
    const struct printed_server server = server_print(found, &printing);
    if (server.url)
        return json_pack("{so ss}", "headers", server.headers ? server.headers : json_object(),
                         "host", server_host_mark(found));
    return json_pack("{so so* so so*}", "words", server_argv(&server), "env", server.env,
                     "defaults", default_variables(result), "cwd", server.cwd);
}

json_t *start_of_run(const struct result *result, const struct client *client)
{
    struct result shown = *result;
    shown.findings = findings_copy(&result->findings);
    json_t *start = json_object();
    if (client && !findings_have_error(&result->findings)) {
        struct findings notes = {.unlisted = 0};
        struct print_options printing = print_options_for(result, POLICY_REVEAL, &notes);
        printing.exec_argv = exec_argv_for(result);
        printing.facts = json_object();
        entry_set(start, "file", client_translate(client, &printing));
        entry_set(start, "facts", printing.facts);
        /* What cannot be helped is for `explain`, not for every start. */
        FOR_EACH(note, &notes.listed[LEVEL_NOTE])
            if (strcmp(note->code, "client-limit") == 0)
                findings_add(&shown.findings, *note);
    }
    entry_set(start, "uses_managers", json_boolean(table_first(&result->inputs.secrets)));
    shown.servers.count = 0;
    entry_set(start, "problems", explain_json(&shown));
    return start;
}
