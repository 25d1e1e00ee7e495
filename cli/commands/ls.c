#include "cli/commands/command_table.h"
#include "cli/link/links.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/resolve/server_login.h"
#include "core/views/explanation.h"

static struct {
    bool json;
} options;

/* The variables that a server needs, once each. An unset one gets `unset_mark` after its name. */
static string_list needs_of(const struct server *server, const char *unset_mark)
{
    string_list names = {0};
    FOR_EACH(use, &server->uses)
        if (use->origin == ORIGIN_UNSET)
            string_list_add(&names, format("%s%s", use->name, unset_mark));
        else if (origin_is_secret(use->origin) || use->origin == ORIGIN_NOT_UTF8)
            string_list_add(&names, use->name);
    return string_list_unique(&names);
}

static void print_as_json(const server_list *servers)
{
    json_t *list = json_array();
    FOR_EACH(server, servers) {
        const struct entry *entry = server->entry;
        const string_list needs = needs_of(server, "");
        json_array_append(list,
                          json_pack("{so sb so ss so so}", "name", json_from_text(entry->name),
                                    "enabled", server->status != SERVER_DISABLED, "source",
                                    json_from_label(entry->at.file), "status",
                                    server_status_name(server->status), "needs",
                                    json_from_strings(&needs), "clients", recipients_of(entry)));
    }
    print_json(list);
}

static void print_table(const server_list *servers, const char *user_home)
{
    bool shows_clients = false;
    FOR_EACH(server, servers)
        shows_clients |= json_is_object(recipients_of(server->entry));
    struct columns table = {0};
    columns_add(&table, TONE_HEADING,
                NAMES("SERVER", "STATE", "SOURCE", "NEEDS", shows_clients ? "CLIENTS" : NULL));
    FOR_EACH(server, servers) {
        const struct entry *entry = server->entry;
        const bool is_served = server->status == SERVER_SERVED;
        const string_list needs = needs_of(server, " (not set)");
        columns_add(&table,
                    is_served                           ? TONE_PLAIN
                    : server->status == SERVER_DISABLED ? TONE_DIM
                                                        : TONE_BAD,
                    NAMES(text_string(entry->name),
                          is_served ? "enabled" : server_status_name(server->status),
                          path_with_tilde(entry->at.file, user_home), join(&needs, ", "),
                          shows_clients ? recipients_label(entry) : NULL));
    }
    columns_print(&table);
}

static enum exit_status command_ls(const struct invocation *invocation)
{
    const struct view view = view_named(IN_SESSION, "explain.json");
    const struct result *result = query_for_view(invocation, &view);
    struct findings findings = findings_copy(&result->findings);
    servers_with_tokens(&result->servers, result->inputs.profile.name, &findings);
    die_unless(report_problems(&findings, NULL));
    if (options.json)
        print_as_json(&result->servers);
    else if (result->servers.count > 0)
        print_table(&result->servers, environment_home(&invocation->process.environment));
    const fault_list problems = links_problems(invocation);
    FOR_EACH(problem, &problems)
        complain("%s; %s", problem->cause, problem->cure);
    return STATUS_OK;
}

static const struct flag flags[] = {QUERY_FLAGS, {"json", .on = &options.json}, {0}};

const struct command ls_command = {
    .name = "ls",
    .run = command_ls,
    .flags = flags,
};
