#include <unistd.h>

#include "cli/commands/command_table.h"
#include "cli/logging.h"
#include "cli/query.h"
#include "core/base/json.h"

static struct {
    const char *client;
    bool redact, launch;
} options;

static struct view chosen_view(void)
{
    if (!options.client)
        return view_named(IN_SESSION, options.redact ? "redacted.json" : "mcp.json");
    if (options.launch)
        return view_for_client(options.redact ? IN_REDACTED_LAUNCH : IN_LAUNCH, options.client);
    return view_for_client(options.redact ? IN_REDACTED : IN_CLIENTS, options.client);
}

/* The mount gives only the file, so the names of its secrets are then found here. */
static void log_render(const struct invocation *invocation, const struct query *query,
                       const struct view *view)
{
    const struct result *result = query->result ? query->result : query_resolve(invocation);
    if (!result)
        return;
    struct access_record record;
    access_record_of_view(view, result, &record);
    record.client = view->client ? record.client : NULL;
    log_access(invocation, record);
}

static enum exit_status command_render(const struct invocation *invocation)
{
    if (options.launch && !options.client)
        return complain_of_usage("--launch needs --client");
    const struct view view = chosen_view();
    if (!view.name) {
        const string_list names = view_client_names();
        complain("there is no client \"%s\": use %s, or no --client for plain mcp.json",
                 options.client, join(&names, ", "));
        return STATUS_USAGE;
    }
    struct query query;
    if (!query_open(invocation, &view, &query))
        return STATUS_FAILED;

    struct text content;
    const int error = query_view(&query, &view, &content);
    const json_t *explanation = query_problems(&query);
    const bool is_readable = explanation && report_problems(explanation, options.client);
    if (error < 0)
        return is_readable ? complain("cannot read %s: %s", view.name, strerror(-error))
                           : STATUS_FAILED;
    if (!options.redact)
        log_render(invocation, &query, &view);
    print_text(stdout, isatty(STDOUT_FILENO) ? json_printable(content) : content);
    return STATUS_OK;
}

static bool complete_clients(const struct invocation *invocation, string_list *candidates)
{
    (void)invocation;
    *candidates = view_client_names();
    return true;
}

static const struct flag flags[] = {
    QUERY_FLAGS,
    {"client", .value = &options.client, .complete = complete_clients},
    {"redact", .on = &options.redact},
    {"launch", .on = &options.launch},
    {0},
};

const struct command render_command = {
    .name = "render",
    .synopsis = "[--session ID] [--cwd DIR] [--client NAME [--launch]] [--redact] [INPUTS]",
    .summary = "print the resolved config, or one client's file",
    .run = command_render,
    .flags = flags,
};
