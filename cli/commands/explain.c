#include "cli/commands/command_table.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/views/explanation.h"

static struct {
    bool json, strict;
} options;

static enum exit_status command_explain(const struct invocation *invocation)
{
    const struct view view = view_named(IN_SESSION, "explain.json");
    const struct result shown = result_to_explain(query_for_view(invocation, &view));
    struct text printed;
    if (!options.json)
        printed = explain_text(&shown, colouring_for(stdout));
    else if (json_print(explain_json(&shown), JSON_ENSURE_ASCII, &printed) < 0)
        die("the explanation would be past the limit of 64 MiB");
    print_text(stdout, json_printable(printed));
    return options.strict && shown.findings.fails_strict ? STATUS_FAILED : STATUS_OK;
}

static const struct flag flags[] = {
    QUERY_FLAGS,
    {"json", .on = &options.json},
    {"strict", .on = &options.strict},
    {0},
};

const struct command explain_command = {
    .name = "explain",
    .run = command_explain,
    .flags = flags,
};
