#include <stdlib.h>

#include "cli/check/checking.h"
#include "cli/columns.h"
#include "cli/commands/command_table.h"
#include "cli/query.h"
#include "core/clients/audience.h"
#include "core/base/json.h"
#include "core/base/path.h"

enum { WIDEST_NAME = 30 };

static struct {
    bool json;
    bool tools;
    double seconds;
    const struct client *client;
} options;

static void print_verdict(const json_t *verdict, void *name_width)
{
    const enum tone tone = verdict_is(verdict, "ok")       ? TONE_GOOD
                           : verdict_is(verdict, "failed") ? TONE_BAD
                                                           : TONE_PLAIN;
    printf("%s  %-*s  %s\n", in_tone(tone, format("%-6s", json_member_string(verdict, "status"))),
           *(int *)name_width, printable(text_label(json_text(json_object_get(verdict, "name")))),
           printable(json_member_string(verdict, "detail")));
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
        const int width = (int)strnlen(examination->start.name, WIDEST_NAME + 1);
        name_width = width > name_width && width <= WIDEST_NAME ? width : name_width;
        examination->seconds = options.seconds;
    }
    json_t *verdicts = examine_all(examinations, options.json ? NULL : print_verdict, &name_width);
    if (options.json)
        print_json(verdicts);
    for (size_t i = 0; i < json_array_size(verdicts); i++)
        if (verdict_is(json_array_get(verdicts, i), "failed"))
            return STATUS_FAILED;
    return STATUS_OK;
}

static bool is_among(const string_list *names, struct text wanted)
{
    FOR_EACH(name, names)
        if (text_is(wanted, *name))
            return true;
    return false;
}

/* `check -- NAME` also checks a server whose name begins with a dash. */
static bool names_command(const struct invocation *invocation, const struct result *result)
{
    const string_list names = server_names(result);
    bool are_servers = true;
    FOR_EACH(word, &invocation->arguments)
        are_servers &= is_among(&names, text_of(*word));
    return !are_servers && invocation->arguments_after_dashes == invocation->arguments.count;
}

static enum exit_status check_command_line(const string_list *argv, const struct result *result)
{
    const struct server_start start = {
        START_LOCAL, text_string(path_basename(argv->items[0])),
        .local = {*argv, .inherits_no_secrets = result->inputs.is_isolated}};
    examination_list examinations = {0};
    *VECTOR_ADD(&examinations) = (struct examination){result, NULL, start, options.client};
    return check_all(&examinations);
}

static string_list chosen_names(const string_list *asked, const struct result *result)
{
    string_list names = {0};
    FOR_EACH(server, &result->servers)
        if (asked->count > 0
                ? is_among(asked, server->entry->name)
                : server->status != SERVER_DISABLED && client_gets(options.client, server->entry))
            string_list_add(&names, text_string(server->entry->name));
    return names;
}

static bool has_untrusted_project(const struct result *result)
{
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (strcmp(warning->code, "untrusted-project") == 0)
            return true;
    return false;
}

/* A server that is refused its secrets gets a line of its own, which gives the same reason. */
static bool report_other_problems(struct result result)
{
    const struct findings all = result.findings;
    result.findings.listed[LEVEL_WARNING].count = 0;
    FOR_EACH(warning, &all.listed[LEVEL_WARNING])
        if (!is_one_of(warning->code, NAMES("unset-secret", "bound-secret", "foreign-secrets")))
            *VECTOR_ADD(&result.findings.listed[LEVEL_WARNING]) = *warning;
    return report_problems(query_problems(&(struct query){.result = &result}), NULL);
}

static enum exit_status command_check(const struct invocation *invocation)
{
    struct result *result = query_resolve(invocation);
    if (result && names_command(invocation, result))
        return check_command_line(&invocation->arguments, result);
    if (!result || !report_other_problems(*result))
        return STATUS_FAILED;
    FOR_EACH(name, &invocation->arguments)
        if (!server_named(result, *name))
            return STATUS_FAILED;
    const string_list names = chosen_names(&invocation->arguments, result);
    const examination_list examinations =
        examinations_of(invocation, result, &names, options.client);
    const enum exit_status status = check_all(&examinations);
    if (names.count == 0 && has_untrusted_project(result))
        return complain("nothing was checked, as this project's servers are not trusted");
    return status;
}

static bool take_timeout(struct invocation *invocation, const char *value)
{
    (void)invocation;
    char *rest;
    options.seconds = strtod(value, &rest);
    if (options.seconds > 0 && is_one_of(rest, NAMES("", "s")))
        return true;
    complain("--timeout takes a number of seconds");
    return false;
}

static bool take_client(struct invocation *invocation, const char *name)
{
    (void)invocation;
    options.client = client_argument(name);
    return options.client != NULL;
}

static const struct flag flags[] = {
    QUERY_FLAGS,
    {"json", .on = &options.json},
    {"tools", .on = &options.tools},
    {"timeout", .take = take_timeout},
    {"client", .take = take_client, .complete = complete_any_client},
    {0},
};

const struct command check_command = {
    .name = "check",
    .synopsis = "[--json] [--tools] [--client CLIENT] [--timeout SECONDS] [--session ID] [--cwd "
                "DIR] [INPUTS] "
                "[SERVER... | -- COMMAND...]",
    .summary = "start or call each server, and list its tools",
    .run = command_check,
    .flags = flags,
    .most_arguments = ANY_NUMBER,
    .complete = complete_servers,
};
