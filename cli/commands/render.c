#include <unistd.h>

#include "cli/commands/command_table.h"
#include "cli/logging.h"
#include "cli/query.h"
#include "core/base/json.h"

static struct {
    const char *client;
    bool redact, launch;
} options;

static enum exit_status command_render(const struct invocation *invocation)
{
    if (options.launch && !options.client)
        die_of_usage("--launch needs --client");
    struct view view =
        options.client ? view_for_client(options.launch ? IN_LAUNCH : IN_CLIENTS, options.client)
                       : view_named(IN_SESSION, "mcp.json");
    view.secrets = options.redact ? SHOWS_NO_SECRETS : view.secrets;
    if (!view.name) {
        const string_list names = view_client_names();
        die_of_usage("there is no client \"%s\": use %s, or no --client for plain mcp.json",
                     options.client, join(&names, ", "));
    }
    const struct result *result = query_for_view(invocation, &view);
    struct text content;
    struct findings findings = findings_copy(&result->findings);
    const int error = view_generate(&view, result, &findings, &content);
    report_problems(&findings, options.client);
    die_unless(error == 0);
    if (!options.redact) {
        struct access_record record;
        access_record_of_view(&view, result, &record);
        /* The log names who called this command, and not the client of its --session. */
        record.client = view.client ? record.client : NULL;
        log_access(&(struct invocation){invocation->process}, record);
    }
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
    .run = command_render,
    .flags = flags,
};
