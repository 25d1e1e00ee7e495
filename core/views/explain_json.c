#include "core/views/explain_json.h"

#include "core/clients/audience.h"
#include "core/clients/route.h"
#include "core/base/json.h"
#include "core/clients/known_clients.h"
#include "core/views/recipients.h"
#include "core/views/written.h"

enum { EXPLANATION_VERSION = 1 };

static json_t *number_or_null(unsigned number)
{
    return number ? json_integer(number) : json_null();
}

static json_t *describe_finding(const struct finding *finding)
{
    static const char *const levels[] = {"error", "warning", "note"};
    return json_pack("{ss ss so so so so so so so}", "level", levels[finding->level], "code",
                     finding->code, "file", json_from_label(finding->at.file), "line",
                     number_or_null(finding->at.line), "column", number_or_null(finding->at.column),
                     "server", json_from_label(finding->server), "client",
                     json_from_label(finding->client), "message", json_from_label(finding->message),
                     "cure", json_from_label(finding->cure));
}

static json_t *describe_findings(const struct findings *findings)
{
    json_t *list = json_array();
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        FOR_EACH(finding, &findings->listed[level])
            json_array_append(list, describe_finding(finding));
    return list;
}

static json_t *describe_files(const struct inputs *inputs)
{
    json_t *list = json_array();
    FOR_EACH(file, &inputs->files)
        json_array_append(list,
                          json_pack("{ss so sb so}", "role", file->role, "path",
                                    json_from_label(file->path), "used", !file->unused_because,
                                    "reason", json_from_label(file->unused_because)));
    return list;
}

static json_t *describe_use(const struct use *use)
{
    return json_pack("{so so so si ss so so}", "written", json_from_label(use->written), "name",
                     json_from_label(use->name), "field", json_from_label(use->field), "line",
                     (int)use->line, "origin", origin_name(use->origin), "origin_file",
                     json_from_label(use->defined_at.file), "origin_line",
                     number_or_null(use->defined_at.line));
}

/* A bridge passes on what is in its arguments and environment; a client, all but those. */
static bool is_sent(const struct server *server, const struct use *use)
{
    const struct text field = text_of(use->field);
    const bool is_local_field = text_starts_with(field, "env") ||
                                text_starts_with(field, "args[") || text_is(field, "command") ||
                                text_is(field, "cwd");
    return origin_is_secret(use->origin) &&
           (!is_local_field || server->transport == TRANSPORT_STDIO);
}

static json_t *names_sent(const struct server *server)
{
    json_t *names = json_array();
    struct table seen = {0};
    FOR_EACH(use, &server->uses)
        if (is_sent(server, use) && !table_get(&seen, text_of(use->name))) {
            table_put(&seen, text_of(use->name), use);
            json_array_append(names, json_from_label(use->name));
        }
    return names;
}

static const char *const login_states[] = {
    [LOGIN_UNUSED] = NULL,           [LOGIN_MISSING] = "missing", [LOGIN_PRESENT] = "present",
    [LOGIN_AUTOMATIC] = "automatic", [LOGIN_UNKNOWN] = "unknown", [LOGIN_FORBIDDEN] = "forbidden",
};

/* The clients whose launch files bridge it. Null for a server that is local or left out. */
static json_t *describe_bridging(const struct server *server)
{
    static const char *const reasons[] = {
        [ROUTE_ASKED] = "asked",         [ROUTE_LOGIN] = "login",   [ROUTE_SECRET] = "secret",
        [ROUTE_TRANSPORT] = "transport", [ROUTE_FILTER] = "filter", [ROUTE_VARIES] = "varies"};
    if (server->status != SERVER_SERVED || server->transport == TRANSPORT_STDIO)
        return json_null();
    json_t *list = json_array();
    for (const struct client *const *client = clients; *client; client++) {
        if (!(*client)->format.translate || !client_gets(*client, server->entry))
            continue;
        const enum route route = route_of(*client, server, IN_LAUNCH_FILE);
        if (route_is_bridge(route))
            json_array_append(
                list, json_pack("{ss ss}", "client", (*client)->name, "reason", reasons[route]));
    }
    return list;
}

static json_t *describe_server(const struct server *server)
{
    const struct entry *entry = server->entry;
    const char *host = server->fields ? written_host(entry) : NULL;
    json_t *references = json_array();
    FOR_EACH(use, &server->uses)
        json_array_append(references, describe_use(use));
    return json_pack("{so ss so si so so so so ss? so so}", "name", json_from_text(entry->name),
                     "status", server_status_name(server->status), "file",
                     json_from_label(entry->at.file), "line", (int)entry->at.line, "references",
                     references, "env_file", json_from_label(server->env_file), "host",
                     json_from_label(host), "sends", host ? names_sent(server) : json_array(),
                     "login", login_states[server->login], "bridged", describe_bridging(server),
                     "clients", recipients_of(entry));
}

json_t *explain_json(const struct result *result)
{
    const struct inputs *inputs = &result->inputs;
    const struct profile *profile = &inputs->profile;
    json_t *servers = json_array();
    FOR_EACH(server, &result->servers)
        json_array_append(servers, describe_server(server));
    json_t *workspace = json_pack("{so ss}", "path", json_from_label(inputs->workspace.path),
                                  "step", workspace_step_name(inputs->workspace.step));
    json_t *chosen = json_pack(
        "{so so so so so}", "name", json_from_label(profile->name), "rule",
        json_from_label(profile->rule), "chosen_by", json_from_label(profile->chosen_by), "folder",
        json_from_label(profile->folder), "home", json_from_label(profile->config_home));
    return json_pack(
        "{si sb sb so so so so so so sI}", "version", EXPLANATION_VERSION, "readable",
        !findings_have_error(&result->findings), "passes_strict", !result->findings.fails_strict,
        "findings", describe_findings(&result->findings), "session",
        json_from_label(result->request->session_id), "workspace", workspace, "profile", chosen,
        "files", describe_files(inputs), "servers", servers, "unlisted",
        (json_int_t)result->findings.unlisted + (json_int_t)result->unlisted);
}
