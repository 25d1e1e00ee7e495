/* `status`: who am I here? */
#include "cli/commands/command_table.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/views/explanation.h"

static struct {
    bool json;
} options;

/* NULL for a server that is on, or that the user has switched off. */
static const char *why_off(const struct result *result, const struct server *server)
{
    if (readiness_of(result, server) != IS_OFF || server->status == SERVER_DISABLED)
        return NULL;
    const char *why = "only a client can reach it; for one account everywhere, add `bridge: false`";
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (server->status != SERVER_SERVED && strings_equal(warning->server, server->entry->label))
            why = format("%s; %s", warning->message, warning->cure);
    return why;
}

static const char *host_of(const struct server *server)
{
    const bool is_shaped = server->status != SERVER_DISABLED && server->status != SERVER_MALFORMED;
    return is_shaped ? written_host(server->entry) : NULL;
}

static void print_as_json(const struct result *result, const outside_list *outside)
{
    static const char *const kinds[] = {"own", "plugin", "repository", "clash", "unreadable"};
    json_t *servers = json_array(), *others = json_array();
    FOR_EACH(server, &result->servers) {
        json_t *status = json_pack("{so}", "name", json_from_text(server->entry->name));
        json_object_update(status, summary_of(result, server).json);
        json_object_set(status, "host", json_from_label(host_of(server)));
        json_object_set(status, "logged_in", json_boolean(server->login == LOGIN_PRESENT));
        json_object_set(status, "reason", json_from_label(why_off(result, server)));
        json_array_append(servers, status);
    }
    FOR_EACH(server, outside)
        json_array_append(others,
                          json_pack("{ss so so ss}", "client", server->client->name, "name",
                                    json_from_label(server->name), "file",
                                    json_from_label(server->file), "kind", kinds[server->kind]));
    const struct inputs *inputs = &result->inputs;
    print_json(json_pack("{so ss so sb so so}", "folder", json_from_label(inputs->workspace.path),
                         "profile", inputs->profile.name, "rule",
                         json_from_label(inputs->profile.rule), "isolated", inputs->is_isolated,
                         "servers", servers, "outside", others));
}

/* A server's details wrap on a terminal, since a cut one could hide an account. */
static void print_servers(const struct result *result)
{
    int width = 0;
    FOR_EACH(server, &result->servers)
        width = column_widened(width, server->entry->label);
    FOR_EACH(server, &result->servers) {
        const struct server_summary summary = summary_of(result, server);
        const char *reason = why_off(result, server);
        string_list details = string_list_of(NAMES(host_of(server)));
        string_list_add_all(&details, summary.phrases);
        if (server->login == LOGIN_PRESENT)
            string_list_add(&details, "login (own)");
        const char *head = format("  %-*s  ", width, server->entry->label);
        const enum tone tone = server->status == SERVER_DISABLED     ? TONE_DIM
                               : strcmp(summary.state, "ready") == 0 ? TONE_GOOD
                                                                     : TONE_BAD;
        if (reason || details.count > 0)
            print_hanging(tone, format("%s%-14s", head, summary.state),
                          reason ? reason : join(&details, ", "));
        else
            print_hanging(tone, head, summary.state);
    }
    if (result->servers.count == 0)
        say("  There are no servers here.");
}

static void print_next(const struct invocation *invocation, const struct result *result)
{
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (finding_is_of(warning, FINDING_UNTRUSTED_PROJECT, FINDING_NO_SOURCE,
                          FINDING_MISSPELT_PROFILE))
            print_hanging(TONE_HEADING,
                          "Next: ", format("%s (%s)", warning->cure, warning->message));
        else if (finding_is_of(warning, FINDING_UNKNOWN_KEY, FINDING_WRONG_KIND))
            print_hanging(TONE_HEADING, "Next: ",
                          format("mend %s (%s)", position_label(warning->at), warning->message));
    const char *folder = invocation->settings.value[SETTING_CWD];
    const char *profile = invocation->settings.value[SETTING_PROFILE];
    const bool is_elsewhere = folder && !is_same_folder(folder, invocation->process.directory);
    if (has_open_servers(result))
        print_hanging(TONE_HEADING, "Next: ",
                      format("%smcpconf setup%s",
                             is_elsewhere ? format("cd %s; ", path_quoted(folder)) : "",
                             profile ? format(" --profile %s", profile) : ""));
}

static enum exit_status command_status(const struct invocation *invocation)
{
    const struct result *result = query_resolve_readable(invocation);
    const outside_list outside = outside_servers(result);
    if (options.json) {
        print_as_json(result, &outside);
        return STATUS_OK;
    }
    const struct inputs *inputs = &result->inputs;
    const char *home = environment_home(&result->request->process.environment);
    print_hanging(TONE_HEADING, "",
                  format("In %s you %s %s (%s%s).", path_with_tilde(inputs->workspace.path, home),
                         invocation->settings.value[SETTING_PROFILE] ? "would be" : "are",
                         inputs->profile.name, profile_reason(result),
                         inputs->is_isolated ? "; isolated" : ""));
    print_servers(result);
    print_outside(result, &outside);
    print_next(invocation, result);
    return STATUS_OK;
}

static const struct flag flags[] = {CWD_FLAG, PROFILE_FLAG, {"json", .on = &options.json}, {0}};

const struct command status_command = {
    .name = "status",
    .run = command_status,
    .flags = flags,
};
