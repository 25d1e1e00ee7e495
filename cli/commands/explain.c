#include "cli/commands/command_table.h"
#include "cli/query.h"
#include "core/base/json.h"

static struct {
    bool json, strict;
} options;

static enum exit_status command_explain(const struct invocation *invocation)
{
    const struct view view = view_named(IN_SESSION, "explain.json");
    struct query query;
    const json_t *explanation =
        query_open(invocation, &view, &query) ? query_explanation(&query) : NULL;
    if (!explanation)
        return STATUS_FAILED;

    struct text printed;
    if (!options.json)
        printed = explain_text(explanation, colouring_for(stdout));
    else if (json_print(explanation, JSON_ENSURE_ASCII, &printed) < 0)
        return complain("the explanation would be past the limit of 64 MiB");
    print_text(stdout, json_printable(printed));

    const bool passes = json_is_true(json_object_get(explanation, "passes_strict"));
    return passes || !options.strict ? STATUS_OK : STATUS_FAILED;
}

static const struct flag flags[] = {
    QUERY_FLAGS,
    {"json", .on = &options.json},
    {"strict", .on = &options.strict},
    {0},
};

const struct command explain_command = {
    .name = "explain",
    .synopsis = "[--session ID] [--cwd DIR] [--json] [--strict] [INPUTS]",
    .summary = "show the problems, and where each value comes from",
    .run = command_explain,
    .flags = flags,
};
