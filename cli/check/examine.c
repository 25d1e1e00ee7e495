/* Checking one server, and wording the verdict. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/check/checking.h"
#include "cli/check/probe.h"
#include "core/base/json.h"
#include "core/base/spelling.h"
#include "core/clients/route.h"

/* The names in our environment that the client would keep from a server. Takes NULL. */
static string_list variables_withheld_by(const struct client *client)
{
    const struct table ours = environment_of_this_process().values;
    string_list names = {0};
    for (void *at = table_first(&ours); client && at; at = table_next(&ours, at)) {
        const char *name = text_string(table_key(at));
        const char *const *passed = client->starter.passed_variables;
        if (patterns_match(client->starter.withheld_variables, table_key(at)) ||
            (passed && !is_one_of(name, passed)))
            string_list_add(&names, name);
    }
    return names;
}

struct start_limit {
    double seconds;   /* 0 if none is known */
    const char *name; /* such as "its connect_timeout of 5 s" */
    const char *cure;
};

/* How long the client waits for the handshake. With NULL, the entry's own connect_timeout. */
static struct start_limit start_limit_of(const struct client *client,
                                         const struct server_start *start)
{
    const bool by_timeout = client && client->starter.timeout_limits_start;
    const bool has_timeout = by_timeout && start->timeout_seconds > 0;
    double seconds = has_timeout ? start->timeout_seconds : start->connect_timeout_seconds;
    if (!client || has_timeout || (seconds > 0 && client_expresses(client, ROLE_CONNECT_TIMEOUT)))
        return (struct start_limit){
            seconds, format("its %s of %g s", has_timeout ? "timeout" : "connect_timeout", seconds),
            "raise that, or its client will give up"};
    const char *variable = client->starter.start_variable;
    const char *milliseconds = variable ? getenv(variable) : NULL;
    seconds = milliseconds ? strtod(milliseconds, NULL) / 1000 : 0;
    seconds = seconds > 0 ? seconds : client->starter.start_seconds;
    return (struct start_limit){
        seconds, format("the %g s that %s waits", seconds, client->name),
        variable ? format("raise %s, in milliseconds", variable)
                 : format("give it a longer %s", by_timeout ? "timeout" : "connect_timeout")};
}

/* Whether the line is part of a stack trace, as Node.js, Java or Python prints one. */
static bool is_stack_frame(struct text line)
{
    const struct text rest = text_after(line, text_span(line, " \t"));
    return rest.size < line.size &&
           (text_starts_with(rest, "at ") || text_starts_with(rest, "File \""));
}

/* Node.js quotes the source line that threw, and that is indented or has no colon. */
static bool names_error(struct text line)
{
    for (const char *const *word = NAMES("Error:", "Error [", "error:", "Exception:", "panic:",
                                         "panicked at", "npm error", "npm ERR!");
         *word; word++)
        if (text_span(line, " \t") == 0 && text_contains(line, *word))
            return true;
    return false;
}

/*
 * The part of a server's stderr that is worth one line: its end, without stack frames, and led by
 * the line that names the error if that is further up.
 */
static const char *stderr_summary(const struct redactor *redactor, struct text errors)
{
    struct buffer kept = {0};
    struct text cause = text_of("");
    while (errors.size > 0) {
        const struct text line = text_take_until(&errors, '\n');
        /* Of npm's many such lines the first says most. Of chained exceptions the last does. */
        if (names_error(line) && !(cause.size > 0 && text_starts_with(line, "npm ")))
            cause = line;
        if (!is_stack_frame(line))
            buffer_add(&kept, text_between(line.data, errors.data));
    }
    const char *tail = redacted_tail(redactor, buffer_text(&kept));
    const char *named = redacted_tail(redactor, cause);
    return strstr(tail, named) ? tail : format("%s | %s", named, tail);
}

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

/* Says which pattern matches no tool, or gives NULL. */
static const char *filter_problem(const struct probe *probe, const string_list *patterns)
{
    FOR_EACH(pattern, patterns) {
        bool is_used = strcmp(*pattern, "*") == 0;
        FOR_EACH(tool, &probe->tools)
            is_used |= tool_pattern_matches(*pattern, *tool);
        if (!is_used)
            return redacted_tail(
                probe->redactor,
                text_of(format("its filter names \"%s\", which is no tool of its%s", *pattern,
                               did_you_mean(*pattern, &probe->tools))));
    }
    return NULL;
}

/* A server can answer well and still fail its client. */
static void check_fitness(struct probe *probe, const struct tool_filter *filter,
                          struct start_limit limit)
{
    FOR_EACH(include, &filter->includes) {
        const char *missing_tool = filter_problem(probe, include);
        if (missing_tool)
            probe_fail(probe, missing_tool, "correct the filter");
    }
    if (limit.seconds <= 0 || probe->seconds_to_greet < limit.seconds)
        return;
    if (probe->failure.kind == FAILURE_LATE)
        probe->failure.fault =
            (struct fault){format("it gave no answer within %s", limit.name), limit.cure};
    probe_fail(probe,
               format("it took %.1f s to start, past %s", probe->seconds_to_greet, limit.name),
               limit.cure);
}

/* Gives the last warning about the server, which left it out or best explains its failure. */
static const struct finding *finding_about(const struct examination *examination)
{
    const struct finding *last = NULL;
    FOR_EACH(warning, &examination->start.result->findings.listed[LEVEL_WARNING])
        if (examination->start.server && warning->server &&
            strcmp(warning->server, examination->start.server->entry->label) == 0 &&
            warning->kind != FINDING_INHERITED_SECRET)
            last = warning;
    return last;
}

static const char *detail_of_success(const struct probe *probe, const struct tool_filter *filter,
                                     size_t allowed)
{
    const size_t all = probe->tools.count;
    string_list parts =
        string_list_of(NAMES(allowed < all ? format("%zu of %zu tools", allowed, all)
                                           : format("%zu tool%s", all, all == 1 ? "" : "s"),
                             probe->warning.data));
    const char *gone = filter_problem(probe, &filter->exclude);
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
            hint || !examination->start.server ? hint : "try it by hand with `mcpconf exec`";
    if (finding && failure.kind != FAILURE_LOGIN)
        failure.fault.cure = format("%s: %s", finding->message, finding->cure);
    return failure_sentence(failure);
}

static json_t *verdict_of_probe(const struct probe *probe, const struct examination *examination)
{
    const struct tool_filter *filter = &examination->start.filter;
    string_list allowed = {0};
    FOR_EACH(tool, &probe->tools)
        if (tool_filter_allows(filter, *tool))
            string_list_add(&allowed, redactor_finds(probe->redactor, text_of(*tool))
                                          ? redacted_tail(probe->redactor, text_of(*tool))
                                          : *tool);
    if (!probe->failure.fault.cause)
        return verdict(examination, "ok", &allowed,
                       detail_of_success(probe, filter, allowed.count));
    return verdict(examination, probe->failure.kind == FAILURE_LOGIN ? "login" : "failed", &allowed,
                   detail_of_failure(probe, examination));
}

/* Sums the PSS of all that descends from the process, so a page that they share counts once. */
static json_int_t memory_below(pid_t pid)
{
    json_int_t bytes = 0;
    const pid_list children = process_children(pid);
    FOR_EACH(child, &children) {
        const char *rollup = io_content(format("/proc/%d/smaps_rollup", *child), MEBIBYTE).data;
        const char *line = strstr(rollup, "\nPss:");
        bytes +=
            (line ? strtoll(line + strlen("\nPss:"), NULL, 10) * 1024 : 0) + memory_below(*child);
    }
    return bytes;
}

json_t *examine(const struct examination *examination)
{
    struct server_start start = examination->start;
    start_run_header_helper(&start);
    if (start.refusal.cause)
        return verdict_of_failure(examination,
                                  format("%s; %s", start.refusal.cause, start.refusal.cure));
    string_list_add_all(&start.local.uninherited, variables_withheld_by(examination->client));
    const struct start_limit limit = start_limit_of(examination->client, &start);
    /* With no client named, a slow server gets the time to show how slow it is. */
    const double usual =
        limit.seconds > (examination->client ? 0 : USUAL_SECONDS) ? limit.seconds : USUAL_SECONDS;
    struct probe *probe =
        probe_run(&start, examination->seconds > 0 ? examination->seconds : usual);
    check_fitness(probe, &start.filter, limit);
    /* What a server says while it is being ended explains nothing. */
    json_t *found = verdict_of_probe(probe, examination);
    if (start.kind == START_LOCAL && verdict_is(found, "ok")) {
        json_object_set(found, "start_ms",
                        json_integer((json_int_t)(probe->seconds_to_greet * 1000)));
        json_object_set(found, "memory_bytes", json_integer(memory_below(getpid())));
    }
    probe_close(probe);
    return found;
}
