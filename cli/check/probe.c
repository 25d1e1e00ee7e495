#include "cli/check/probe.h"

#include "core/relay/stand_in.h"

enum { MOST_PAGES = 1000, MOST_TOOLS = 10000, LONGEST_NAME = 1024, LONGEST_CURSOR = 16384 };

/* Answers to a server that asks and never reads would pile up. */
enum { MOST_QUESTIONS = 100 };

static const char stateless_meta[] =
    "{\"io.modelcontextprotocol/protocolVersion\":\"" STATELESS_VERSION "\","
    "\"io.modelcontextprotocol/clientInfo\":" OWN_INFO ","
    "\"io.modelcontextprotocol/clientCapabilities\":{}}";

static const char report_it[] = "report that to its makers";

void probe_fail(struct probe *probe, const char *cause, const char *cure)
{
    if (!probe->failure.fault.cause)
        probe->failure = (struct failure){{cause, cure}};
}

/* We offer nothing, but a server may wait for the answer to a ping. */
static void take_message(void *context, const struct message *message)
{
    struct probe *probe = context;
    if (message_is_request(message) && probe->questions++ < MOST_QUESTIONS)
        upstream_send(probe->upstream, stand_in_answer(message));
    if (message_is_answer(message) && probe->is_waiting) {
        bytes_set(&probe->answer, message->bytes);
        probe->is_waiting = false;
    }
}

static void take_failure(void *context, struct text id, struct failure failure)
{
    (void)id;
    struct probe *probe = context;
    bytes_set(&probe->cause, text_of(failure.fault.cause));
    bytes_set(&probe->cure, text_of(failure.fault.cure ? failure.fault.cure : ""));
    probe->failure = (struct failure){
        {probe->cause.data, failure.fault.cure ? probe->cure.data : NULL}, failure.kind};
    probe->is_waiting = false;
}

static void take_warning(void *context, const char *sentence)
{
    struct probe *probe = context;
    if (probe->warning.size == 0)
        bytes_set(&probe->warning, text_of(sentence));
}

static void step(const struct probe *probe, double deadline)
{
    const struct arena_mark mark = arena_mark();
    upstream_step(probe->upstream, &(struct wait){.deadline = deadline});
    arena_rewind(mark);
}

static struct failure why_no_result(const struct probe *probe, const char *method,
                                    struct text error)
{
    if (probe->is_waiting)
        return (struct failure){
            {"timed out with no answer", "if it is only slow to start, raise --timeout"},
            FAILURE_LATE};
    const char *said = redacted_tail(probe->redactor, span_string(span_member(error, "message")));
    return (struct failure){
        {format("it refuses %s: %s", method, said), "see the server's own manual"},
        FAILURE_REFUSED};
}

/* The span of the result, until the next request. Empty after a failure. */
static struct text ask(struct probe *probe, const char *method, struct text params)
{
    if (probe->failure.fault.cause)
        return text_of("");
    if (probe->is_stateless)
        params = span_with(params, "_meta", text_of(stateless_meta));
    probe->is_waiting = true;
    upstream_send(probe->upstream,
                  message_call(text_of(format("%u", ++probe->requests)), method, params));
    while (probe->is_waiting && !deadline_has_passed(probe->deadline))
        step(probe, probe->deadline);
    const struct message answer = message_of(bytes_text(&probe->answer));
    if (!probe->failure.fault.cause && (probe->is_waiting || !span_is_object(answer.result)))
        probe->failure = why_no_result(probe, method, answer.error);
    return probe->failure.fault.cause ? text_of("") : answer.result;
}

/*
 * Tries the stateless protocol after a refused handshake. If that fails too, the first refusal is
 * reported, since it tells more.
 */
static struct text discover(struct probe *probe)
{
    const char *refusal = text_string(text_of(failure_sentence(probe->failure)));
    probe->failure = (struct failure){0};
    probe->is_stateless = true;
    const struct text found = ask(probe, "server/discover", text_of("{}"));
    if (found.size == 0)
        probe->failure = (struct failure){{refusal}, FAILURE_REFUSED};
    return found;
}

/* A server may answer with an earlier version than was offered. Clients hang up on any other. */
static struct text greet(struct probe *probe)
{
    const struct text greeting = ask(probe, "initialize", text_of(OWN_HANDSHAKE));
    if (greeting.size == 0)
        return probe->failure.kind == FAILURE_REFUSED ? discover(probe) : greeting;
    const struct text version = span_string(span_member(greeting, "protocolVersion"));
    const bool is_date = version.size == strlen(HANDSHAKE_VERSION) &&
                         text_span(version, ASCII_DIGITS "-") == version.size;
    if (!is_date || memcmp(version.data, HANDSHAKE_VERSION, version.size) > 0)
        probe_fail(probe,
                   format("it answers with the protocol version \"%s\", which clients do not know",
                          redacted_tail(probe->redactor, version)),
                   report_it);
    upstream_send(probe->upstream, message_notification("notifications/initialized"));
    return greeting;
}

/*
 * An empty cursor is a valid one, but some servers mean the end by it. Asked for that page, those
 * refuse, or give the first page again, or an empty one.
 */
static bool was_past_end(struct probe *probe, struct text page)
{
    if (probe->failure.kind == FAILURE_REFUSED)
        probe->failure = (struct failure){0};
    struct span_item first = span_items(span_member(page, "tools"));
    return !span_next(&first) || (probe->tools.count > 0 &&
                                  span_is(span_member(first.value, "name"), probe->tools.items[0]));
}

/* Returns what is wrong with the list, or NULL. */
static const char *list_tools(struct probe *probe)
{
    static const char endless[] = "its list of tools does not end";
    struct text params = text_of("{}");
    for (int pages = 0; pages < MOST_PAGES && params.size <= LONGEST_CURSOR; pages++) {
        const struct text page = ask(probe, "tools/list", params);
        if (span_is(span_member(params, "cursor"), "") && was_past_end(probe, page))
            return NULL;
        FOR_EACH_SPAN(tool, span_member(page, "tools")) {
            const struct text name = span_string(span_member(tool.value, "name"));
            if (name.size == 0)
                return "one of its tools has no name";
            if (name.size > LONGEST_NAME)
                return "one of its tools has a name that is far too long";
            if (probe->tools.count == MOST_TOOLS)
                return endless;
            string_list_add(&probe->tools, text_string(name));
        }
        const struct text cursor = span_member(page, "nextCursor");
        if (!span_is_string(cursor))
            return NULL;
        params = span_with(text_of("{}"), "cursor", cursor);
    }
    return endless;
}

static void release_probe(void *resource)
{
    struct probe *probe = resource;
    BYTES_FREE_ALL(&probe->warning, &probe->errors, &probe->answer, &probe->cause, &probe->cure);
}

struct probe *probe_run(const struct server_start *start, double seconds)
{
    struct probe *probe = arena_resource(sizeof *probe, release_probe);
    probe->redactor = start_redactor(start);
    const double began = clock_seconds();
    probe->deadline = began + seconds;
    /* The probe's own deadline rules, so that it can say how slow a slow server is. */
    struct server_start *patient = arena_copy(start, sizeof *start);
    patient->timeout_seconds = patient->connect_timeout_seconds = seconds + 1;
    probe->upstream = upstream_open(patient, true, &probe->failure.fault);
    if (!probe->upstream)
        return probe;
    probe->upstream->client = (struct receiver){take_message, take_failure, take_warning, probe};
    probe->upstream->errors = &probe->errors;
    const struct text capabilities = span_member(greet(probe), "capabilities");
    probe->seconds_to_greet = clock_seconds() - began;
    const char *problem = span_member(capabilities, "tools").size > 0 ? list_tools(probe) : NULL;
    if (problem)
        probe_fail(probe, problem, report_it);
    return probe;
}

void probe_close(struct probe *probe)
{
    if (!probe->upstream)
        return;
    upstream_end_input(probe->upstream);
    if (probe->failure.fault.cause)
        probe->upstream->stop(probe->upstream);
    while (!probe->upstream->has_ended)
        step(probe, 0);
}
