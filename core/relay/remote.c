#include "core/relay/remote.h"

#include "core/system/child.h"
#include "core/http/headers.h"
#include "core/relay/answers.h"
#include "core/relay/replies.h"

/* Over HTTP/1.1 each takes a socket, and a process usually may have 1,024. */
enum { MOST_REQUESTS_AT_ONCE = 256 };

static const double seconds_for_last_answers = 3;

struct remote {
    struct upstream upstream;
    struct conversation conversation;
    bool has_new_work; /* so the next step must not wait */
    double stop_at;
    bool was_stopped;
};

static void add_session_headers(const struct conversation *conversation, string_list *headers)
{
    if (conversation->session_id.size > 0)
        string_list_add(headers, header_line("Mcp-Session-Id", conversation->session_id.data));
    if (conversation->version.size > 0)
        string_list_add(headers, header_line("MCP-Protocol-Version", conversation->version.data));
}

static struct transfer_plan plan_for(const struct conversation *conversation,
                                     const struct exchange *exchange)
{
    struct transfer_plan plan = {"GET", conversation->start->remote.url,
                                 .may_repeat = exchange_may_repeat(exchange)};
    if (exchange->purpose == FOR_DELETING) {
        plan.method = "DELETE";
    } else if (exchange->is_resuming || exchange->bytes.size == 0) {
        string_list_add(&plan.headers, "Accept: text/event-stream");
    } else {
        plan.method = "POST";
        plan.url = conversation->uses_events ? conversation->endpoint.data : plan.url;
        plan.body = exchange->message.bytes;
        string_list_add(&plan.headers, "Accept: application/json, text/event-stream");
        string_list_add(&plan.headers, "Content-Type: application/json");
    }
    if (exchange->events.last_id.size > 0)
        string_list_add(&plan.headers, header_line("Last-Event-ID", exchange->events.last_id.data));
    if (exchange->is_stateless)
        routing_add_headers(&conversation->schemas, &exchange->message, &plan.headers);
    else if (exchange->is_resuming || !message_calls(&exchange->message, "initialize"))
        add_session_headers(conversation, &plan.headers);
    return plan;
}

/* A client's own initialize starts afresh. The older SSE keeps its stream, which is the session. */
static void begin_handshake(struct conversation *conversation)
{
    bytes_free(&conversation->handshake);
    conversation->was_initialized = conversation->needs_renewal = false;
    if (!conversation->uses_events)
        conversation_lose_session(conversation, session_lost);
}

static void start(struct conversation *conversation, struct exchange *exchange)
{
    const bool is_initialize = message_calls(&exchange->message, "initialize");
    if (!exchange->is_resuming) {
        if (is_initialize && exchange->purpose == FOR_CLIENT)
            begin_handshake(conversation);
        bytes_free(&exchange->events.last_id);
        exchange->generation = conversation->generation;
        exchange->has_session = !exchange->is_stateless && !is_initialize &&
                                (conversation->session_id.size > 0 || conversation->uses_events);
        conversation_start_timer(conversation, exchange);
    }
    sse_restart(&exchange->events);
    exchange->is_accepted = exchange->is_stream = exchange->has_news = false;
    exchange->not_before = 0;
    exchange->stage = STAGE_RUNNING;
    const struct transfer_plan plan = plan_for(conversation, exchange);
    exchange->transfer = transfer_start(conversation->pool, &plan);
}

static struct exchange *add_renewal(struct conversation *conversation, struct exchange *next)
{
    const struct message initialized =
        message_call(text_of(""), "notifications/initialized", text_of(""));
    conversation->needs_renewal = false;
    if (conversation->was_initialized)
        next = conversation_add(conversation, FOR_RENEWAL, &initialized, next);
    return conversation_ask(conversation, FOR_RENEWAL, "initialize",
                            bytes_text(&conversation->handshake), next);
}

/* Queues what a message needs before it, and returns the exchange that is to start first. */
static struct exchange *prepare(struct conversation *conversation, struct exchange *exchange)
{
    if (exchange->bytes.size == 0 || exchange->is_resuming)
        return exchange;
    /* A server may take a session for the account that began it, whatever token comes later. */
    if (exchange->purpose == FOR_CLIENT && message_is_request(&exchange->message) &&
        transfer_pool_has_another_login(conversation->pool))
        conversation_lose_session(conversation, session_lost);
    if (conversation->needs_renewal && !exchange->is_stateless &&
        !message_calls(&exchange->message, "initialize"))
        exchange = add_renewal(conversation, exchange);
    if (conversation->uses_events && conversation->endpoint.size == 0)
        exchange = conversation_add(conversation, FOR_EVENTS, NULL, exchange);
    return exchange;
}

static size_t count_running(const struct conversation *conversation, bool *has_barrier)
{
    size_t count = 0;
    FOR_EACH_EXCHANGE(exchange, conversation) {
        count += exchange->stage == STAGE_RUNNING;
        *has_barrier |=
            exchange->is_barrier && exchange_is_open(exchange) && exchange->stage != STAGE_QUEUED;
    }
    return count;
}

/* A server may ask a question in mid-handshake or mid-call, so an answer never waits its turn. */
static bool must_wait(const struct conversation *conversation, const struct exchange *exchange,
                      bool is_behind_barrier, size_t running)
{
    if (exchange->not_before > 0)
        return !deadline_has_passed(exchange->not_before);
    if (exchange->bytes.size > 0 && message_is_answer(&exchange->message))
        return is_behind_barrier && conversation->uses_events && conversation->endpoint.size == 0;
    return is_behind_barrier ||
           (conversation->calls_wait_until > 0 && !exchange_may_repeat(exchange)) ||
           (running >= MOST_REQUESTS_AT_ONCE && message_is_request(&exchange->message));
}

/*
 * A server may ask its question about a call on the GET stream, and drops it if there is none yet.
 * The wait is short, since some servers send that stream's headers only with its first event.
 */
static bool awaits_listening(const struct conversation *conversation)
{
    if (conversation->calls_wait_until == 0 || deadline_has_passed(conversation->calls_wait_until))
        return false;
    const struct exchange *stream = conversation_find(conversation, FOR_LISTENING);
    return stream && !stream->is_accepted && !stream->is_resuming;
}

static void start_queued(struct conversation *conversation)
{
    conversation_sweep(conversation);
    if (!awaits_listening(conversation))
        conversation->calls_wait_until = 0;
    bool is_behind_barrier = false;
    size_t running = count_running(conversation, &is_behind_barrier);
    FOR_EACH_EXCHANGE(exchange, conversation) {
        if (exchange->stage != STAGE_QUEUED)
            continue;
        if (!must_wait(conversation, exchange, is_behind_barrier, running)) {
            exchange = prepare(conversation, exchange);
            start(conversation, exchange);
            running++;
        }
        is_behind_barrier |= exchange->is_barrier;
    }
}

static void time_out(struct conversation *conversation, struct exchange *exchange)
{
    const struct message *message = &exchange->message;
    const bool is_start = exchange->is_barrier || message_calls(message, "server/discover");
    if (exchange_is_open(exchange) && message_is_request(message) && !is_start &&
        !exchange->is_stateless) {
        const char *params = format("{\"requestId\":%s}", text_string(message->id));
        const struct message cancel =
            message_call(text_of(""), "notifications/cancelled", text_of(params));
        conversation_add(conversation, FOR_CLIENT, &cancel, NULL);
    }
    const char *cure =
        format("if it is only slow, raise its %s", is_start ? "connect_timeout" : "timeout");
    conversation_fail(conversation, exchange,
                      (struct failure){{"timed out with no answer", cure}, FAILURE_LATE});
}

static void attend(struct conversation *conversation)
{
    FOR_EACH_EXCHANGE(exchange, conversation) {
        if (exchange->stage == STAGE_RUNNING)
            replies_attend(conversation, exchange);
        if (exchange->stage != STAGE_DONE && deadline_has_passed(exchange->deadline))
            time_out(conversation, exchange);
    }
}

static double next_deadline(const struct remote *remote)
{
    double next = deadline_earlier(remote->stop_at, remote->conversation.calls_wait_until);
    FOR_EACH_EXCHANGE(exchange, &remote->conversation) {
        next = deadline_earlier(next, deadline_earlier(exchange->deadline, exchange->not_before));
        if (exchange->stage == STAGE_RUNNING)
            next = deadline_earlier(next, transfer_deadline(exchange->transfer));
    }
    return next;
}

static bool owes_client(const struct conversation *conversation)
{
    FOR_EACH_EXCHANGE(exchange, conversation)
        if (exchange->purpose == FOR_CLIENT && exchange_is_open(exchange) &&
            !message_calls(&exchange->message, "subscriptions/listen"))
            return true;
    return false;
}

static void end_session(struct remote *remote)
{
    struct conversation *conversation = &remote->conversation;
    struct receiver *receiver = remote->upstream.receiver;
    remote->was_stopped = true;
    remote->stop_at = 0;
    FOR_EACH_EXCHANGE(exchange, conversation)
        exchange->stage = STAGE_DONE;
    receiver->failure(receiver, text_of(""), &failure_stopped);
    if (conversation->session_id.size > 0)
        conversation_add(conversation, FOR_DELETING, NULL, NULL);
}

static void step(struct upstream *upstream, struct wait wait)
{
    struct remote *remote = (struct remote *)upstream;
    struct conversation *conversation = &remote->conversation;
    wait.deadline = deadline_earlier(wait.deadline, next_deadline(remote));
    if (remote->has_new_work)
        start_queued(conversation);
    else
        transfer_pool_wait(conversation->pool, wait);
    remote->has_new_work = false;
    transfer_pool_perform(conversation->pool);
    attend(conversation);
    if (conversation->is_closing && !remote->was_stopped &&
        (deadline_has_passed(remote->stop_at) || !owes_client(conversation)))
        end_session(remote);
    start_queued(conversation);
    upstream->has_ended = remote->was_stopped && TAILQ_EMPTY(&conversation->queue);
}

/*
 * Closing its stream is how the stateless protocol cancels a request. Returns whether the server
 * must be told as well.
 */
static bool cancel(struct conversation *conversation, struct text id)
{
    struct exchange *request = conversation_find_request(conversation, id);
    if (!request || request->purpose != FOR_CLIENT)
        return conversation->handshake.size > 0;
    const bool is_known_there = request->stage != STAGE_QUEUED || request->is_resuming;
    request->stage = STAGE_DONE;
    return is_known_there && !request->is_stateless;
}

static void send_message(struct upstream *upstream, const struct message *message)
{
    struct remote *remote = (struct remote *)upstream;
    const struct text cancelled = message_cancelled_id(message);
    if (message_is_request(message) || cancelled.size == 0 ||
        cancel(&remote->conversation, cancelled))
        conversation_add(&remote->conversation, FOR_CLIENT, message, NULL);
    remote->has_new_work = true;
}

static void close_within(struct remote *remote, double seconds)
{
    if (remote->was_stopped)
        return;
    remote->conversation.is_closing = remote->has_new_work = true;
    remote->stop_at = deadline_earlier(remote->stop_at, clock_seconds() + seconds);
}

static void end_input(struct upstream *upstream)
{
    close_within((struct remote *)upstream, seconds_for_last_answers);
}

static void stop(struct upstream *upstream)
{
    close_within((struct remote *)upstream, 0);
}

static void release_remote(void *remote)
{
    conversation_free(&((struct remote *)remote)->conversation);
}

struct upstream *remote_open(const struct server_start *start, size_t limit,
                             const struct redactor *redactor, struct fault *fault)
{
    const enum transport transport = start->remote.transport;
    if (transport != TRANSPORT_HTTP && transport != TRANSPORT_SSE) {
        *fault = (struct fault){"its type is neither http nor sse", "try it from a client"};
        return NULL;
    }
    struct transfer_pool *pool = transfer_pool_open(&start->remote, limit, redactor, fault);
    if (!pool)
        return NULL;
    struct remote *remote = arena_resource(sizeof *remote, release_remote);
    *remote = (struct remote){{send_message, step, end_input, stop},
                              {start, limit, &remote->upstream, pool,
                               .uses_events = transport == TRANSPORT_SSE,
                               .may_fall_back = transport == TRANSPORT_HTTP}};
    TAILQ_INIT(&remote->conversation.queue);
    return &remote->upstream;
}
