#include "cli/check/checking.h"
#include "cli/commands/command_table.h"
#include "cli/messages.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/clients/audience.h"

/* From either of these on, a server is worth making lazy. */
enum { COSTLY_MILLISECONDS = 1000, COSTLY_BYTES = 32 * MEBIBYTE };

static struct {
    bool json;
    bool tools;
    double seconds;
    const struct client *client;
} options;

static double figure_in(const json_t *verdict, const char *key)
{
    return json_number_value(json_object_get(verdict, key));
}

static const char *cost_in(const json_t *verdict)
{
    return json_object_get(verdict, "start_ms")
               ? format(" (%.1f s, %.0f MiB)", figure_in(verdict, "start_ms") / 1000,
                        figure_in(verdict, "memory_bytes") / MEBIBYTE)
               : "";
}

static void suggest_laziness(const examination_list *examinations, const json_t *verdicts)
{
    string_list names = {0};
    FOR_EACH(examination, examinations) {
        const struct server_start *start = &examination->start;
        const json_t *verdict =
            json_array_get(verdicts, (size_t)(examination - examinations->items));
        if (start->server && !server_part(start->server, ROLE_LAZY) &&
            !server_lazy_identity(start->result, start->server, NULL) &&
            (figure_in(verdict, "start_ms") >= COSTLY_MILLISECONDS ||
             figure_in(verdict, "memory_bytes") >= COSTLY_BYTES))
            string_list_add(&names, printable(path_quoted(start->server->entry->label)));
    }
    if (names.count > 0)
        printf("\nEach session pays that for %s. To start a server only when it is called, run:\n"
               "  mcpconf set %s --lazy\n",
               join(&names, ", "), names.items[0]);
}

static void print_verdict(const json_t *verdict, void *name_width)
{
    const enum tone tone = verdict_is(verdict, "ok")       ? TONE_GOOD
                           : verdict_is(verdict, "failed") ? TONE_BAD
                                                           : TONE_PLAIN;
    printf("%s  %-*s  %s%s\n", in_tone(tone, format("%-6s", json_member_string(verdict, "status"))),
           *(int *)name_width, printable(text_label(json_text(json_object_get(verdict, "name")))),
           printable(json_member_string(verdict, "detail")), cost_in(verdict));
    const string_list tools =
        json_strings(options.tools ? json_object_get(verdict, "tool_names") : NULL);
    FOR_EACH(tool, &tools)
        printf("          %s\n", printable(*tool));
    fflush(stdout);
}

static enum exit_status check_all(const examination_list *examinations)
{
    int name_width = 0;
    FOR_EACH(examination, examinations) {
        name_width = column_widened(name_width, examination->start.name);
        examination->seconds = options.seconds;
    }
    json_t *verdicts = examine_all(examinations, options.json ? NULL : print_verdict, &name_width);
    if (options.json)
        print_json(verdicts);
    else
        suggest_laziness(examinations, verdicts);
    FOR_EACH_JSON(verdict, verdicts)
        if (verdict_is(verdict.value, "failed"))
            return STATUS_FAILED;
    return STATUS_OK;
}

/*
 * Whether the words after -- are a command to try. They are not if all name servers, since that is
 * how to check one whose name begins with a dash.
 */
static bool names_command(const struct invocation *invocation, const struct result *result)
{
    const string_list names = server_names(result);
    bool are_servers = true;
    FOR_EACH(word, &invocation->arguments)
        are_servers &= string_list_has(&names, *word);
    return !are_servers && invocation->arguments_after_dashes == invocation->arguments.count;
}

static enum exit_status check_command_line(const string_list *argv, const struct result *result)
{
    const struct server_start start = {START_LOCAL, text_string(path_basename(argv->items[0])),
                                       .result = result,
                                       .local = {*argv, .is_isolated = result->inputs.is_isolated}};
    return check_all(&(examination_list){&(struct examination){start, options.client}, 1});
}

static string_list chosen_names(const string_list *asked, const struct result *result)
{
    string_list names = {0};
    FOR_EACH(server, &result->servers)
        if (asked->count > 0
                ? string_list_has(asked, text_string(server->entry->name))
                : server->status != SERVER_DISABLED && client_gets(options.client, server->entry))
            string_list_add(&names, text_string(server->entry->name));
    return names;
}

/* Reports the findings, but for those that refuse a server: its own line gives that reason. */
static bool report_other_problems(const struct findings *all)
{
    struct findings others = {0};
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        FOR_EACH(finding, &all->listed[level])
            if (!finding_is_of(finding, FINDING_UNSET_SECRET, FINDING_BOUND_SECRET,
                               FINDING_FOREIGN_SECRETS, FINDING_NEEDS_REVIEW))
                findings_add(&others, *finding);
    return report_problems(&others, NULL);
}

static enum exit_status command_check(const struct invocation *invocation)
{
    struct result *result = query_resolve(invocation);
    if (names_command(invocation, result))
        return check_command_line(&invocation->arguments, result);
    die_unless(report_other_problems(&result->findings));
    FOR_EACH(name, &invocation->arguments)
        server_named(result, *name);
    const string_list names = chosen_names(&invocation->arguments, result);
    const examination_list examinations =
        examinations_of(invocation, result, &names, options.client);
    const enum exit_status status = check_all(&examinations);
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (names.count == 0 && warning->kind == FINDING_UNTRUSTED_PROJECT)
            die("nothing was checked, as this project's servers are not trusted");
    return status;
}

static bool take_timeout(struct invocation *invocation, const char *value)
{
    (void)invocation;
    options.seconds = text_to_seconds(value);
    if (options.seconds <= 0)
        complain("--timeout takes a number of seconds");
    return options.seconds > 0;
}

static const struct flag flags[] = {
    QUERY_FLAGS,
    {"json", .on = &options.json},
    {"tools", .on = &options.tools},
    {"timeout", .take = take_timeout},
    {"client", .client = &options.client, .complete = complete_any_client},
    {0},
};

const struct command check_command = {
    .name = "check",
    .run = command_check,
    .flags = flags,
    .most_arguments = ANY_NUMBER,
    .complete = complete_servers,
};
