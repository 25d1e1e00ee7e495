#include "cli/columns.h"
#include "cli/commands/command_table.h"
#include "cli/link/links.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/views/recipients.h"

static struct {
    bool json;
} options;

/* The variables that it needs, once each; an unset one with a mark, if that is given. */
static json_t *needs_of(const json_t *server, const char *unset_mark)
{
    json_t *names = json_object();
    size_t index;
    const json_t *reference;
    json_array_foreach(json_object_get(server, "references"), index, reference) {
        const char *origin = json_member_string(reference, "origin");
        const char *name = json_member_string(reference, "name");
        if (is_one_of(origin, NAMES("file", "environment", "manager", "unset", "not-utf8")))
            json_object_set(
                names, name,
                json_string(format("%s%s", name, strcmp(origin, "unset") == 0 ? unset_mark : "")));
    }
    json_t *list = json_array();
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at))
        json_array_append(list, json_object_iter_value(at));
    return list;
}

static void print_as_json(const json_t *servers)
{
    json_t *list = json_array();
    size_t index;
    const json_t *server;
    json_array_foreach(servers, index, server)
        json_array_append(
            list,
            json_pack("{sO sb sO sO so sO?}", "name", json_object_get(server, "name"), "enabled",
                      !text_is(json_text(json_object_get(server, "status")), "disabled"), "source",
                      json_object_get(server, "file"), "status", json_object_get(server, "status"),
                      "needs", needs_of(server, ""), "clients",
                      json_object_get(server, "clients")));
    print_json(list);
}

static bool differ_by_client(const json_t *servers)
{
    for (size_t i = 0; i < json_array_size(servers); i++)
        if (json_is_object(json_object_get(json_array_get(servers, i), "clients")))
            return true;
    return false;
}

static const char *clients_label(const json_t *server)
{
    return recipients_label(json_object_get(server, "clients"), json_member_string(server, "name"));
}

static void print_table(const json_t *servers, const char *user_home)
{
    struct columns table = {0};
    const bool shows_clients = differ_by_client(servers);
    columns_add(&table, TONE_HEADING,
                NAMES("SERVER", "STATE", "SOURCE", "NEEDS", shows_clients ? "CLIENTS" : NULL));
    size_t index;
    const json_t *server;
    json_array_foreach(servers, index, server) {
        const char *status = json_member_string(server, "status");
        const bool is_served = strcmp(status, "served") == 0;
        const string_list needs = json_strings(needs_of(server, " (not set)"));
        columns_add(&table,
                    is_served                         ? TONE_PLAIN
                    : strcmp(status, "disabled") == 0 ? TONE_DIM
                                                      : TONE_BAD,
                    NAMES(json_member_string(server, "name"), is_served ? "enabled" : status,
                          path_with_tilde(json_member_string(server, "file"), user_home),
                          join(&needs, ", "), shows_clients ? clients_label(server) : NULL));
    }
    columns_print(&table);
}

static enum exit_status command_ls(const struct invocation *invocation)
{
    const struct view view = view_named(IN_SESSION, "explain.json");
    struct query query;
    const json_t *explanation =
        query_open(invocation, &view, &query) ? query_explanation(&query) : NULL;
    if (!explanation || !report_problems(explanation, NULL))
        return STATUS_FAILED;
    const json_t *servers = json_object_get(explanation, "servers");
    if (options.json)
        print_as_json(servers);
    else if (json_array_size(servers) > 0)
        print_table(servers, environment_home(&invocation->process.environment));
    const fault_list problems = links_problems(invocation);
    FOR_EACH(problem, &problems)
        complain("%s; %s", problem->cause, problem->cure);
    return STATUS_OK;
}

static const struct flag flags[] = {QUERY_FLAGS, {"json", .on = &options.json}, {0}};

const struct command ls_command = {
    .name = "ls",
    .synopsis = "[--json] [--session ID] [--cwd DIR] [INPUTS]",
    .summary = "list the servers",
    .run = command_ls,
    .flags = flags,
};
