#include "cli/check/examine.h"

#include "cli/check/as_client.h"
#include "cli/check/dialogue.h"
#include "cli/check/stderr_summary.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/spelling.h"

enum { USUAL_SECONDS = 30, SHORTEST_TELLING_NAME = 4 };

static json_t *verdict(const struct examination *examination, const char *status,
                       const string_list *tools, const char *detail)
{
    return json_pack("{so ss sI so so}", "name", json_from_label(examination->start.name), "status",
                     status, "tools", (json_int_t)tools->count, "tool_names",
                     json_from_strings(tools), "detail", json_from_label(detail));
}

json_t *verdict_of_failure(const struct examination *examination, const char *detail)
{
    return verdict(examination, "failed", &(string_list){0}, detail);
}

bool verdict_is(const json_t *verdict, const char *status)
{
    return text_is(json_text(json_object_get(verdict, "status")), status);
}

static void add_piece(const struct piece *piece, void *redactor)
{
    redactor_add(redactor, piece->text);
}

/* Of every server, since a local one also sees our environment, and may read the same files. */
static struct redactor known_secrets(const struct result *result, const struct server *server)
{
    struct redactor redactor = {0};
    FOR_EACH(any, &result->servers)
        value_visit_secrets(any->fields, add_piece, &redactor);
    string_list literals = {0};
    value_add_hidden_literals(server ? server->fields : NULL, &literals);
    FOR_EACH(literal, &literals)
        redactor_add(&redactor, text_of(*literal));
    redactor_add_secret_variables(&redactor, &result->request->process.environment.values);
    return redactor;
}

static const char *unused_pattern(const string_list *patterns, const string_list *tools)
{
    FOR_EACH(pattern, patterns) {
        bool is_used = strcmp(*pattern, "*") == 0;
        FOR_EACH(tool, tools)
            is_used |= filter_pattern_matches(*pattern, *tool);
        if (!is_used)
            return *pattern;
    }
    return NULL;
}

/* NULL if each pattern matches some tool. */
static const char *filter_problem(const struct probe *probe, const string_list *patterns,
                                  const string_list *tools)
{
    const char *pattern = unused_pattern(patterns, tools);
    if (!pattern)
        return NULL;
    return redacted_tail(probe->redactor,
                         text_of(format("its filter names \"%s\", which is no tool of its%s",
                                        pattern, did_you_mean(pattern, tools))));
}

/* A server can answer well and still fail its client. */
static void check_fitness(struct probe *probe, const struct examination *examination,
                          const struct dialogue_outcome *outcome)
{
    const struct server_start *start = &examination->start;
    const char *unset = start->unset_secret;
    const char *missing_tool = filter_problem(probe, &start->filter.include, &outcome->tools);
    const struct start_limit limit = start_limit_of(examination->client, start);
    if (unset)
        probe_fail(probe, format("it answers, but its secret %s is not set", unset),
                   format("run: mcpconf secret set %s", path_quoted(unset)));
    if (missing_tool)
        probe_fail(probe, missing_tool, "correct the filter");
    if (limit.seconds <= 0 || outcome->seconds_to_greet < limit.seconds)
        return;
    if (probe->failure.kind == FAILURE_LATE)
        probe->failure.fault =
            (struct fault){format("it gave no answer within %s", limit.name), limit.cure};
    probe_fail(probe,
               format("it took %.1f s to start, past %s", outcome->seconds_to_greet, limit.name),
               limit.cure);
}

/* The last is the one that left it out, or that best explains a failure. */
static const struct finding *finding_about(const struct examination *examination)
{
    const struct finding *last = NULL;
    FOR_EACH(warning, &examination->result->findings.listed[LEVEL_WARNING])
        if (examination->server && warning->server &&
            strcmp(warning->server, examination->server->entry->label) == 0 &&
            strcmp(warning->code, "inherited-secret") != 0)
            last = warning;
    return last;
}

static const char *detail_of_success(const struct probe *probe, const struct tool_filter *filter,
                                     const string_list *tools, size_t allowed)
{
    const char *count = allowed < tools->count
                            ? format("%zu of %zu tools", allowed, tools->count)
                            : format("%zu tool%s", allowed, allowed == 1 ? "" : "s");
    string_list parts = string_list_of(NAMES(count));
    if (probe->warning.size > 0)
        string_list_add(&parts, probe->warning.data);
    const char *gone = filter_problem(probe, &filter->exclude, tools);
    if (gone)
        string_list_add(&parts, gone);
    return join(&parts, "; warning: ");
}

/* A server that lacks a variable usually names it as it dies. */
static const char *hint_at_variables(const struct examination *examination, struct text errors)
{
    const string_list withheld = variables_withheld_by(examination->client);
    string_list named = {0};
    FOR_EACH(name, &withheld)
        if (strlen(*name) >= SHORTEST_TELLING_NAME && text_contains(errors, *name))
            string_list_add(&named, *name);
    return named.count > 0 ? format("%s does not pass on %s, so name that in the server's env",
                                    examination->client->name, join(&named, ", "))
                           : NULL;
}

static const char *detail_of_failure(const struct probe *probe,
                                     const struct examination *examination)
{
    struct failure failure = probe->failure;
    const struct finding *finding = finding_about(examination);
    const char *hint = hint_at_variables(examination, bytes_text(&probe->errors));
    if (failure.kind == FAILURE_ENDED || failure.kind == FAILURE_LATE) {
        const char *said = stderr_summary(probe->redactor, bytes_text(&probe->errors));
        const char *lead = failure.kind == FAILURE_ENDED ? ": " : "; it last said: ";
        if (said[0])
            failure.fault.cause = format("%s%s%s", failure.fault.cause, lead, said);
        if (probe->warning.size > 0)
            failure.fault.cause = format("%s; %s", failure.fault.cause, probe->warning.data);
    }
    if (failure.kind == FAILURE_ENDED)
        failure.fault.cure =
            hint || !examination->server ? hint : "try it by hand with `mcpconf exec`";
    if (finding && failure.kind != FAILURE_LOGIN)
        failure.fault.cure = format("%s: %s", finding->message, finding->cure);
    return failure_sentence(&failure);
}

static json_t *verdict_of_probe(const struct probe *probe, const struct examination *examination,
                                const string_list *tools)
{
    const struct tool_filter *filter = &examination->start.filter;
    string_list allowed = {0};
    FOR_EACH(tool, tools)
        if (filter_allows(filter, *tool))
            string_list_add(&allowed, redactor_finds(probe->redactor, text_of(*tool))
                                          ? redacted_tail(probe->redactor, text_of(*tool))
                                          : *tool);
    if (!probe->failure.fault.cause)
        return verdict(examination, "ok", &allowed,
                       detail_of_success(probe, filter, tools, allowed.count));
    return verdict(examination, probe->failure.kind == FAILURE_LOGIN ? "login" : "failed", &allowed,
                   detail_of_failure(probe, examination));
}

/* With no client named, a slow server gets the time to show how slow it is. */
static double seconds_for(const struct examination *examination)
{
    const double limit = start_limit_of(examination->client, &examination->start).seconds;
    if (examination->seconds > 0)
        return examination->seconds;
    return limit > USUAL_SECONDS || (examination->client && limit > 0) ? limit : USUAL_SECONDS;
}

json_t *examine(const struct examination *examination)
{
    struct server_start start = examination->start;
    if (start.refusal.cause)
        return verdict_of_failure(examination,
                                  format("%s; %s", start.refusal.cause, start.refusal.cure));
    start.local.uninherited = variables_withheld_by(examination->client);
    FOR_EACH(name, &examination->start.local.uninherited)
        string_list_add(&start.local.uninherited, *name);
    const struct redactor redactor = known_secrets(examination->result, examination->server);
    struct probe *probe = probe_open(&start, &redactor, seconds_for(examination));
    const struct dialogue_outcome outcome = dialogue_hold(probe);
    check_fitness(probe, examination, &outcome);
    /* What a server says while it is being ended explains nothing. */
    json_t *found = verdict_of_probe(probe, examination, &outcome.tools);
    probe_close(probe);
    return found;
}
