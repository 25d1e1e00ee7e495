#include "core/relay/replies.h"

#include "core/system/child.h"
#include "core/relay/answers.h"

enum { HTTP_CONFLICT = 409, HTTP_GONE = 410, HTTP_TOO_MANY_REQUESTS = 429 };

/* A stream is taken up again until this many attempts in a row have failed, or been empty. */
enum { MOST_FAILED_ATTEMPTS = 4, MOST_EMPTY_ATTEMPTS = 8 };

static const double first_pause_seconds = 0.25, longest_pause_seconds = 2;
static const double listening_pause_seconds = 1;
static const double seconds_to_open_listening = 1;
static const double healthy_stream_seconds = 1;

static const struct failure no_mcp_message = {
    {"its answer is no MCP message", "check that the url is that of the MCP endpoint"}};
static const struct failure stream_closed = {
    {"it closed the stream with no answer", "check that its type is right: http or sse"}};

static void fail(struct conversation *conversation, struct exchange *exchange,
                 struct failure failure, bool may_have_run)
{
    exchange->is_resuming = false;
    if (may_have_run && !exchange_may_repeat(exchange))
        failure.fault.cure = "the request may have run, so it was not sent again";
    conversation_fail(conversation, exchange, failure);
}

static void accept_reply(struct conversation *conversation, struct exchange *exchange)
{
    const char *type = transfer_header(exchange->transfer, "Content-Type");
    const struct message *message = &exchange->message;
    exchange->is_accepted = true;
    exchange->accepted_at = clock_seconds();
    exchange->is_stream = type && strcasestr(type, "text/event-stream");
    if (message->bytes.size == 0 || exchange->is_resuming)
        return;
    conversation->may_fall_back &= !message_calls(message, "initialize");
    if (message_calls(message, "initialize") && !conversation->uses_events) {
        const char *id = transfer_header(exchange->transfer, "Mcp-Session-Id");
        bytes_set(&conversation->session_id, text_of(id ? id : ""));
    }
    if (!message_is_request(message))
        exchange_settle(exchange);
    if (message_calls(message, "notifications/initialized")) {
        conversation->was_initialized = true;
        answers_listen(conversation);
        conversation->calls_wait_until = clock_seconds() + seconds_to_open_listening;
    }
}

static void take_endpoint(struct conversation *conversation, struct exchange *stream,
                          struct text reference)
{
    const struct url base = url_split(text_of(transfer_url(stream->transfer)));
    const struct text address = text_of(url_resolve(&base, text_trim(reference)));
    struct url endpoint;
    conversation->may_fall_back = false;
    if (!url_parse(address, &endpoint) || !url_same_origin(&base, &endpoint)) {
        conversation_fail(
            conversation, stream,
            (struct failure){
                {"it asks for messages at another origin, where its headers may not follow",
                 "put that origin in its url"}});
        return;
    }
    bytes_set(&conversation->endpoint, address);
    stream->is_barrier = false;
    stream->deadline = 0;
}

static void take_event(struct conversation *conversation, struct exchange *exchange,
                       const struct sse_event *event)
{
    exchange->has_news = true;
    if (exchange->purpose == FOR_EVENTS && text_is(event->type, "endpoint"))
        take_endpoint(conversation, exchange, event->data);
    else if (text_is(event->type, "message") && text_trim(event->data).size > 0)
        exchange->had_garbage |= !answers_take(conversation, exchange, event->data);
}

static void read_events(struct conversation *conversation, struct exchange *exchange)
{
    struct bytes *body = transfer_body(exchange->transfer);
    struct text rest = bytes_text(body);
    struct sse_event event;
    enum sse_outcome outcome = SSE_NEEDS_MORE;
    const struct text id_before = text_of(text_string(bytes_text(&exchange->events.last_id)));
    while (exchange->stage == STAGE_RUNNING &&
           (outcome = sse_next(&exchange->events, &rest, &event)) == SSE_EVENT)
        take_event(conversation, exchange, &event);
    exchange->has_news |= !text_equals(id_before, bytes_text(&exchange->events.last_id));
    bytes_drop(body, body->size);
    if (outcome == SSE_TOO_LARGE)
        conversation_fail(conversation, exchange, failure_too_large(conversation->limit));
}

/* The server's `retry` is the least that we wait. */
static double pause_before_resuming(const struct exchange *exchange)
{
    const double asked = (double)exchange->events.retry_milliseconds / 1000;
    const double usual =
        exchange->purpose == FOR_LISTENING ? listening_pause_seconds : first_pause_seconds;
    const double least = asked > 0 ? asked : usual;
    const double grown =
        exchange->vain_attempts > 0 ? first_pause_seconds * (1 << exchange->vain_attempts) : 0;
    const double own = grown < longest_pause_seconds ? grown : longest_pause_seconds;
    return least > own ? least : own;
}

/* Queues a GET that takes the stream up again. False if it is time to give up. */
static bool resume(struct conversation *conversation, struct exchange *exchange)
{
    const bool was_healthy =
        exchange->has_news || (exchange->is_accepted &&
                               clock_seconds() - exchange->accepted_at >= healthy_stream_seconds);
    exchange->has_had_news |= was_healthy;
    exchange->vain_attempts = was_healthy ? 0 : exchange->vain_attempts + 1;
    if (!exchange->has_had_news || exchange->generation != conversation->generation ||
        exchange->vain_attempts >=
            (exchange->is_accepted ? MOST_EMPTY_ATTEMPTS : MOST_FAILED_ATTEMPTS))
        return false;
    exchange->is_resuming = true;
    exchange->stage = STAGE_QUEUED;
    exchange->not_before = clock_seconds() + pause_before_resuming(exchange);
    return true;
}

static bool is_passing_trouble(long status)
{
    return status == 0 || status_is_success(status) || status >= HTTP_SERVER_ERROR ||
           status == HTTP_CONFLICT || status == HTTP_TOO_MANY_REQUESTS;
}

/* A stream that worked and cannot be had now is opened again after the next answer. */
static void end_listening(struct conversation *conversation, struct exchange *exchange, long status)
{
    const bool is_id_refused = !is_passing_trouble(status) && exchange->events.last_id.size > 0;
    if (is_id_refused)
        bytes_free(&exchange->events.last_id);
    if ((is_passing_trouble(status) || is_id_refused) && resume(conversation, exchange))
        return;
    conversation->has_no_listening = !exchange->has_had_news;
    exchange->stage = STAGE_DONE;
}

static struct failure failure_of_status(const struct exchange *exchange, long status)
{
    const struct text body = text_trim(bytes_text(transfer_body(exchange->transfer)));
    const char *said = text_starts_with(body, "<") ? "" : transfer_quote(exchange->transfer, body);
    const bool is_passing = status >= HTTP_SERVER_ERROR || status == HTTP_TOO_MANY_REQUESTS;
    return (struct failure){
        {format("HTTP %ld%s%s", status, said[0] ? ": " : "", said),
         is_passing                 ? "try again later"
         : status == HTTP_FORBIDDEN ? "check what this account may do"
                                    : "check the url, and whether its type is http or sse"},
        status == HTTP_BAD_REQUEST || status == HTTP_NOT_FOUND ? FAILURE_REFUSED : FAILURE_OTHER};
}

/* A message with no error, if the body is anything but one JSON-RPC error. */
static struct message error_in(struct text body)
{
    struct message message;
    const bool is_error = span_is_json(body) && message_read(body, &message) &&
                          message_is_answer(&message) && message.error.size > 0;
    return is_error ? message : message_of(text_of(""));
}

static bool is_stateless_error(const struct message *error)
{
    const long code = message_error_code(error);
    return code == RPC_HEADER_MISMATCH || code == RPC_MISSING_CAPABILITY ||
           code == RPC_UNSUPPORTED_VERSION || code == RPC_METHOD_NOT_FOUND;
}

static bool falls_back(struct conversation *conversation, struct exchange *exchange, long status,
                       const struct message *error)
{
    const bool suggests_events =
        status == HTTP_BAD_REQUEST || status == HTTP_NOT_FOUND || status == HTTP_METHOD_NOT_ALLOWED;
    conversation->uses_events |= suggests_events && conversation->may_fall_back &&
                                 message_calls(&exchange->message, "initialize") &&
                                 !is_stateless_error(error) && exchange_retry(exchange);
    return exchange->stage == STAGE_QUEUED;
}

/*
 * The standard says 404, but many servers say 400. One that names the session, and not the request,
 * was turned away at the door. Of any other 400 we cannot be sure.
 */
static bool rejoins(struct conversation *conversation, struct exchange *exchange, long status,
                    struct text body)
{
    const struct message error = error_in(body);
    const bool is_own_answer = ids_match(error.id, exchange->message.id);
    if (!exchange->has_session || (is_own_answer && is_stateless_error(&error)))
        return false;
    if (status == HTTP_NOT_FOUND || status == HTTP_GONE)
        return answers_rejoin(conversation, exchange, false);
    if (status != HTTP_BAD_REQUEST || is_own_answer)
        return false;
    if (says_session_is_gone(body))
        return answers_rejoin(conversation, exchange, false);
    return message_is_request(&exchange->message) && answers_rejoin(conversation, exchange, true);
}

static void take_refusal(struct conversation *conversation, struct exchange *exchange, long status)
{
    const struct text body = text_trim(bytes_text(transfer_body(exchange->transfer)));
    const struct message error = error_in(body);
    if (falls_back(conversation, exchange, status, &error) ||
        rejoins(conversation, exchange, status, body))
        return;
    /* Some servers put an id of their own making in such an error. */
    if (error.error.size > 0 && message_is_request(&exchange->message))
        answers_take(conversation, exchange,
                     message_answer(exchange->message.id, "error", error.error).bytes);
    if (exchange->stage == STAGE_RUNNING)
        fail(conversation, exchange, failure_of_status(exchange, status),
             status >= HTTP_SERVER_ERROR);
}

static struct failure why_unanswered(const struct exchange *exchange,
                                     const struct transfer_news *news)
{
    if (news->failure.fault.cause)
        return news->failure;
    if (!status_is_success(news->status))
        return failure_of_status(exchange, news->status);
    return exchange->is_stream && !exchange->had_garbage ? stream_closed : no_mcp_message;
}

static void end_stream(struct conversation *conversation, struct exchange *exchange,
                       const struct transfer_news *news)
{
    const bool can_resume = !exchange->is_stateless && !conversation->uses_events &&
                            exchange->events.last_id.size > 0 && is_passing_trouble(news->status) &&
                            news->failure.kind != FAILURE_LOGIN;
    if (can_resume && resume(conversation, exchange))
        return;
    struct failure failure = why_unanswered(exchange, news);
    if (exchange->is_resuming)
        failure.fault.cause =
            format("its stream broke off, and cannot be resumed: %s", failure.fault.cause);
    fail(conversation, exchange, failure, true);
}

static void end_accepted(struct conversation *conversation, struct exchange *exchange,
                         const struct transfer_news *news)
{
    if (!exchange->is_stream && !news->failure.fault.cause)
        answers_take(conversation, exchange, bytes_text(transfer_body(exchange->transfer)));
    if (exchange->stage != STAGE_RUNNING)
        return;
    if (exchange->is_settled)
        exchange->stage = STAGE_DONE;
    else if (!conversation->uses_events)
        end_stream(conversation, exchange, news);
    else if (exchange->generation == conversation->generation)
        exchange->stage = STAGE_AWAITING;
    else
        conversation_fail(conversation, exchange, session_lost);
}

static void end_reply(struct conversation *conversation, struct exchange *exchange,
                      const struct transfer_news *news)
{
    if (exchange->is_settled || exchange->purpose == FOR_DELETING)
        exchange->stage = STAGE_DONE;
    else if (exchange->purpose == FOR_LISTENING)
        end_listening(conversation, exchange, news->status);
    else if (exchange->purpose == FOR_EVENTS)
        conversation_fail(conversation, exchange, why_unanswered(exchange, news));
    else if (exchange->is_accepted)
        end_accepted(conversation, exchange, news);
    else if (exchange->is_resuming)
        end_stream(conversation, exchange, news);
    else if (news->failure.fault.cause)
        fail(conversation, exchange, news->failure, news->may_have_run);
    else
        take_refusal(conversation, exchange, news->status);
}

void replies_attend(struct conversation *conversation, struct exchange *exchange)
{
    const struct transfer_news news = transfer_news(exchange->transfer);
    if (status_is_success(news.status) && !exchange->is_accepted)
        accept_reply(conversation, exchange);
    if (exchange->is_stream && transfer_body(exchange->transfer)->size > 0)
        read_events(conversation, exchange);
    if (news.is_over && exchange->stage == STAGE_RUNNING)
        end_reply(conversation, exchange, &news);
}
