#include "cli/check/probe.h"

#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/start/start.h"
#include "core/relay/local.h"
#include "core/relay/remote.h"

/* Less than the bridge allows, since many servers are checked at once. */
enum { LIMIT_REPLY_BYTES = 16 * MEBIBYTE };

/* Answers to a server that asks and never reads would pile up. */
enum { MOST_QUESTIONS = 100 };

bool probe_fail(struct probe *probe, const char *cause, const char *cure)
{
    if (!probe->failure.fault.cause)
        probe->failure = (struct failure){{cause, cure}};
    return false;
}

/* We offer nothing, but a server may wait for the answer to a ping. */
static void answer_question(const struct probe *probe, const struct message *question)
{
    const struct message answer =
        message_calls(question, "ping")
            ? message_answer(question->id, "result", text_of("{}"))
            : message_error(question->id, RPC_METHOD_NOT_FOUND, "not offered");
    relay_send(probe->relay, &answer);
}

static void take_message(struct receiver *receiver, const struct message *message)
{
    struct probe *probe = (struct probe *)receiver;
    if (message_is_request(message) && probe->questions++ < MOST_QUESTIONS)
        answer_question(probe, message);
    if (message_is_answer(message) && probe->is_waiting) {
        bytes_set(&probe->answer, message->bytes);
        probe->is_waiting = false;
    }
}

static void take_failure(struct receiver *receiver, struct text id, const struct failure *failure)
{
    (void)id;
    struct probe *probe = (struct probe *)receiver;
    bytes_set(&probe->cause, text_of(failure->fault.cause));
    bytes_set(&probe->cure, text_of(failure->fault.cure ? failure->fault.cure : ""));
    probe->kind = failure->kind;
    probe->is_waiting = false;
}

static void take_warning(struct receiver *receiver, const char *sentence)
{
    struct probe *probe = (struct probe *)receiver;
    if (probe->warning.size == 0)
        bytes_set(&probe->warning, text_of(sentence));
}

static void release_probe(void *resource)
{
    struct probe *probe = resource;
    struct bytes *const all[] = {&probe->warning, &probe->errors, &probe->answer, &probe->cause,
                                 &probe->cure};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        bytes_free(all[i]);
}

static struct upstream *open_local(struct probe *probe, const struct server_start *start)
{
    const struct local_settings settings = {server_process(&start->local), LIMIT_REPLY_BYTES,
                                            probe->redactor, &probe->errors};
    struct upstream *upstream;
    const int error = local_open(&settings, &upstream);
    if (error < 0)
        probe->failure.fault = local_why_not_started(&settings, error);
    return error < 0 ? NULL : upstream;
}

/* The probe's own deadline rules, so that it can say how slow a slow server is. */
static struct upstream *open_remote(struct probe *probe, const struct server_start *start,
                                    double seconds)
{
    struct server_start *patient = arena_copy(start, sizeof *start);
    patient->timeout_seconds = patient->connect_timeout_seconds = seconds + 1;
    return remote_open(patient, LIMIT_REPLY_BYTES, probe->redactor, &probe->failure.fault);
}

struct probe *probe_open(const struct server_start *start, const struct redactor *redactor,
                         double seconds)
{
    static const struct tool_filter no_filter;
    struct probe *probe = arena_resource(sizeof *probe, release_probe);
    *probe = (struct probe){
        {take_message, take_failure, take_warning}, .redactor = redactor, .began = clock_seconds()};
    probe->deadline = probe->began + seconds;
    probe->upstream =
        start->kind == START_REMOTE ? open_remote(probe, start, seconds) : open_local(probe, start);
    if (probe->upstream)
        probe->relay = relay_open(probe->upstream, &no_filter, &probe->receiver);
    return probe;
}

static void step(struct probe *probe, double deadline)
{
    if (!relay_step(probe->relay, (struct wait){.deadline = deadline}))
        arena_exhausted();
}

static struct failure why_no_result(const struct probe *probe, const char *method,
                                    const struct message *answer)
{
    if (probe->is_waiting && probe->upstream->has_ended)
        return local_ending(probe->upstream);
    if (probe->is_waiting)
        return (struct failure){
            {"timed out with no answer", "if it is only slow to start, raise --timeout"},
            FAILURE_LATE};
    if (answer->bytes.size == 0)
        return (struct failure){
            {text_string(bytes_text(&probe->cause)),
             probe->cure.size > 0 ? text_string(bytes_text(&probe->cure)) : NULL},
            probe->kind};
    const char *said =
        redacted_tail(probe->redactor, span_string(span_member(answer->error, "message")));
    return (struct failure){
        {format("it refuses %s: %s", method, said), "see the server's own manual"},
        FAILURE_REFUSED};
}

struct text probe_ask(struct probe *probe, const char *method, const json_t *params)
{
    if (probe->failure.fault.cause)
        return text_of("");
    const struct message request =
        message_call(text_of(format("%u", ++probe->requests)), method, text_of(json_line(params)));
    bytes_free(&probe->answer);
    probe->is_waiting = true;
    relay_send(probe->relay, &request);
    while (probe->is_waiting && !probe->upstream->has_ended &&
           !deadline_has_passed(probe->deadline))
        step(probe, probe->deadline);
    const struct message answer = message_of(bytes_text(&probe->answer));
    if (span_is_object(answer.result))
        return answer.result;
    probe->failure = why_no_result(probe, method, &answer);
    return text_of("");
}

void probe_notify(struct probe *probe, const char *method)
{
    const struct message notification = message_call(text_of(""), method, text_of(""));
    relay_send(probe->relay, &notification);
}

void probe_close(struct probe *probe)
{
    if (!probe->upstream)
        return;
    relay_end_input(probe->relay);
    if (probe->failure.fault.cause)
        probe->upstream->stop(probe->upstream);
    while (!probe->upstream->has_ended)
        step(probe, 0);
}
