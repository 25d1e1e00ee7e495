#include "cli/check/examine.h"

#include "cli/check/dialogue.h"
#include "cli/check/stderr_summary.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/model/secret_name.h"
#include "core/output/start.h"

static json_t *verdict(const struct server *server, const char *status, size_t tools,
                       const char *detail)
{
    return json_pack("{so ss sI so}", "name", json_from_text(server->entry->name), "status", status,
                     "tools", (json_int_t)tools, "detail", json_from_label(detail));
}

json_t *verdict_of_failure(const struct server *server, const char *detail)
{
    return verdict(server, "failed", 0, detail);
}

static void add_piece(const struct piece *piece, void *redactor)
{
    redactor_add(redactor, piece->text);
}

/* What masking hides of literal text lies between what the two printings share. */
static void add_literals(struct redactor *redactor, const struct value *value)
{
    FOR_EACH(member, &value->members)
        add_literals(redactor, member);
    struct text plain = value_text(value, POLICY_REVEAL);
    struct text masked = value_text(value, POLICY_MASK);
    for (const char *mark;
         (mark = memmem(masked.data, masked.size, "<redacted", strlen("<redacted")));) {
        if (!text_skip(&plain, text_string(text_between(masked.data, mark))))
            return;
        masked = text_between(mark, text_end(masked));
        text_take_until(&masked, '>');
        const char *next = masked.size > 0 ? memchr(plain.data, masked.data[0], plain.size) : NULL;
        const struct text hidden = text_between(plain.data, next ? next : text_end(plain));
        redactor_add(redactor, hidden);
        plain = text_after(plain, hidden.size);
    }
}

/* Of every server, since a local one also sees our environment, and may read the same files. */
static struct redactor known_secrets(const struct result *result, const struct server *server)
{
    struct redactor redactor = {0};
    FOR_EACH(any, &result->servers)
        value_visit_secrets(any->fields, add_piece, &redactor);
    add_literals(&redactor, server->fields);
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
static void check_fitness(struct probe *probe, const struct server_start *start,
                          const struct dialogue_outcome *outcome)
{
    const char *unset = start->unset_secret;
    const char *missing_tool = filter_problem(probe, &start->filter.include, &outcome->tools);
    if (unset)
        probe_fail(probe, format("it answers, but its secret %s is not set", unset),
                   format("run: mcpconf secret set %s", path_quoted(unset)));
    if (missing_tool)
        probe_fail(probe, missing_tool, "correct the filter");
    if (start->connect_timeout_seconds > 0 &&
        outcome->seconds_to_greet > start->connect_timeout_seconds)
        probe_fail(probe,
                   format("it took %.1f s to start, past its connect_timeout of %g s",
                          outcome->seconds_to_greet, start->connect_timeout_seconds),
                   "raise that, or its client will give up");
}

/* The last is the one that left it out, or that best explains a failure. */
static const struct finding *finding_about(const struct result *result, const struct server *server)
{
    const struct finding *last = NULL;
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (warning->server && strcmp(warning->server, server->entry->label) == 0)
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

static const char *detail_of_failure(const struct probe *probe, const struct finding *finding)
{
    struct failure failure = probe->failure;
    if (failure.kind == FAILURE_ENDED || failure.kind == FAILURE_LATE) {
        const char *said = stderr_summary(probe->redactor, bytes_text(&probe->errors));
        const char *lead = failure.kind == FAILURE_ENDED ? ": " : "; it last said: ";
        if (said[0])
            failure.fault.cause = format("%s%s%s", failure.fault.cause, lead, said);
        if (probe->warning.size > 0)
            failure.fault.cause = format("%s; %s", failure.fault.cause, probe->warning.data);
    }
    if (failure.kind == FAILURE_ENDED)
        failure.fault.cure = "try it by hand with `mcpconf exec`";
    if (finding && failure.kind != FAILURE_LOGIN)
        failure.fault.cure = format("%s: %s", finding->message, finding->cure);
    return failure_sentence(&failure);
}

static json_t *verdict_of_probe(const struct probe *probe, const struct server *server,
                                const struct finding *finding, const struct tool_filter *filter,
                                const string_list *tools)
{
    size_t allowed = 0;
    FOR_EACH(tool, tools)
        allowed += filter_allows(filter, *tool);
    if (!probe->failure.fault.cause)
        return verdict(server, "ok", allowed, detail_of_success(probe, filter, tools, allowed));
    return verdict(server, probe->failure.kind == FAILURE_LOGIN ? "login" : "failed", allowed,
                   detail_of_failure(probe, finding));
}

json_t *examine_server(const struct result *result, const struct server *server, double seconds)
{
    const struct finding *finding = finding_about(result, server);
    if (server->status != SERVER_SERVED)
        return verdict_of_failure(server, finding
                                              ? format("%s; %s", finding->message, finding->cure)
                                              : "it is disabled; `mcpconf enable` switches it on");
    const struct server_start start = start_of_server(result, server);
    if (start.refusal.cause)
        return verdict_of_failure(server,
                                  format("%s; %s", start.refusal.cause, start.refusal.cure));
    const struct redactor redactor = known_secrets(result, server);
    struct probe *probe = probe_open(&start, &redactor, seconds);
    const struct dialogue_outcome outcome = dialogue_hold(probe);
    check_fitness(probe, &start, &outcome);
    /* What a server says while it is being ended explains nothing. */
    json_t *found = verdict_of_probe(probe, server, finding, &start.filter, &outcome.tools);
    probe_close(probe);
    return found;
}
