/*
 * An upstream that is a remote server: streamable HTTP from 2025-03-26 to 2026-07-28, or the older
 * SSE transport. docs/remote.md says what it does when things go wrong.
 */
#include "core/relay/exchange.h"

/* Over HTTP/1.1 each takes a socket, and a process usually may have 1,024. */
enum { MOST_REQUESTS_AT_ONCE = 256 };

static const double seconds_for_last_answers = 3;

static struct http_request request_for(const struct remote *remote, const struct exchange *exchange)
{
    struct http_request request = {"GET", remote->upstream.start->remote.url,
                                   .may_repeat = exchange->is_harmless || exchange->is_resuming};
    string_list *headers = &request.headers;
    if (exchange->purpose == FOR_DELETING) {
        request.method = "DELETE";
    } else if (exchange->is_resuming || exchange->bytes.size == 0) {
        string_list_add(headers, "Accept: text/event-stream");
    } else {
        request.method = "POST";
        request.url = remote->uses_events ? remote->endpoint.data : request.url;
        request.body = exchange->message.bytes;
        string_list_add(headers, "Accept: application/json, text/event-stream");
        string_list_add(headers, "Content-Type: application/json");
    }
    if (exchange->events.last_id.size > 0)
        string_list_add(headers, header_line("Last-Event-ID", exchange->events.last_id.data));
    if (exchange->is_stateless) {
        routing_add_headers(&remote->schemas, &exchange->message, headers);
    } else if (exchange->is_resuming || !message_calls(&exchange->message, "initialize")) {
        if (remote->session_id.size > 0)
            string_list_add(headers, header_line("Mcp-Session-Id", remote->session_id.data));
        if (remote->version.size > 0)
            string_list_add(headers, header_line("MCP-Protocol-Version", remote->version.data));
    }
    return request;
}

static void start(struct remote *remote, struct exchange *exchange)
{
    const bool is_initialize = message_calls(&exchange->message, "initialize");
    /* A client's handshake starts afresh. The older SSE keeps its stream, which is the session. */
    if (is_initialize && exchange->purpose == FOR_CLIENT && !exchange->is_resuming) {
        bytes_free(&remote->handshake);
        remote->was_initialized = remote->needs_renewal = remote->has_promised_stateless = false;
        if (!remote->uses_events)
            session_lose(remote, session_lost);
    }
    if (!exchange->is_resuming) {
        bytes_free(&exchange->events.last_id);
        exchange->generation = remote->generation;
        exchange->has_session = !exchange->is_stateless && !is_initialize &&
                                (remote->session_id.size > 0 || remote->uses_events);
        exchange_start_timer(exchange);
    }
    exchange->events.searched = 0;
    exchange->is_accepted = exchange->is_stream = exchange->has_events = false;
    exchange->not_before = 0;
    exchange->stage = STAGE_RUNNING;
    struct http_request request = request_for(remote, exchange);
    const struct failure failure =
        credentials_add(&remote->credentials, &exchange->presented, &request.headers);
    remote->has_new_work |= failure.fault.cause != NULL;
    if (failure.fault.cause)
        replies_end(exchange, failure);
    else
        transfer_start(&exchange->transfer, &remote->pool, &request);
}

/*
 * A server may take a session or an open stream for the account that began it, whatever token comes
 * later. So a login or a logout ends the session, and all that was sent with the former token.
 */
static void follow_login(struct remote *remote)
{
    static const struct failure login_ended = {
        {"its login ended before it answered", NOT_SENT_AGAIN}};
    if (!credentials_have_another_login(&remote->credentials))
        return;
    remote->pool.has_old_cookies = true;
    session_lose(remote, login_ended);
    FOR_EACH_EXCHANGE(exchange, remote) {
        if (exchange->stage == STAGE_RUNNING && exchange->presented.token.size > 0)
            exchange_fail(exchange, login_ended);
        /* Its reply could still set a cookie of the former account. */
        if (exchange->stage != STAGE_RUNNING)
            transfer_close(&exchange->transfer);
        /* A subscription that has waited for the login now goes to the server. */
        if (exchange->stage == STAGE_AWAITING) {
            upstream_announce_lists(&remote->upstream, exchange->message.id);
            exchange->stage = STAGE_QUEUED;
        }
    }
    if (remote->has_stood_in && remote->handshake.size > 0)
        upstream_announce_lists(&remote->upstream, text_of(""));
}

/* Queues what a message needs before it, and returns the exchange that is to start first. */
static struct exchange *prepare(struct remote *remote, struct exchange *exchange)
{
    if (exchange->bytes.size == 0 || exchange->is_resuming)
        return exchange;
    if (exchange->purpose == FOR_CLIENT && message_is_request(&exchange->message))
        follow_login(remote);
    if (remote->needs_renewal && !exchange->is_stateless &&
        !message_calls(&exchange->message, "initialize")) {
        const struct message done = message_notification("notifications/initialized");
        remote->needs_renewal = false;
        if (remote->was_initialized)
            exchange = exchange_add(remote, FOR_RENEWAL, done, exchange);
        exchange = exchange_ask(remote, FOR_RENEWAL, "initialize", bytes_text(&remote->handshake),
                                exchange);
    }
    if (remote->uses_events && remote->endpoint.size == 0)
        exchange = exchange_add(remote, FOR_EVENTS, no_message, exchange);
    return exchange;
}

/* A server may ask a question in mid-handshake or mid-call, so an answer never waits its turn. */
static bool must_wait(const struct remote *remote, const struct exchange *exchange,
                      bool is_behind_barrier, size_t running)
{
    if (exchange->not_before > 0)
        return !deadline_has_passed(exchange->not_before);
    if (exchange->bytes.size > 0 && message_is_answer(&exchange->message))
        return is_behind_barrier && remote->uses_events && remote->endpoint.size == 0;
    return is_behind_barrier ||
           (remote->calls_wait_until > 0 && !exchange->is_harmless && !exchange->is_resuming) ||
           (running >= MOST_REQUESTS_AT_ONCE && exchange->bytes.size > 0 &&
            message_cancelled_id(&exchange->message).size == 0);
}

static void start_queued(struct remote *remote)
{
    remote->has_new_work = false;
    exchanges_sweep(remote);
    /*
     * A server may ask its question about a call on the GET stream, and drops it if there is none
     * yet. The wait is short, since some servers send that stream's headers only with its first
     * event.
     */
    const struct exchange *stream =
        remote->calls_wait_until > 0 ? exchange_for(remote, FOR_LISTENING) : NULL;
    if (!stream || stream->is_accepted || stream->is_resuming ||
        deadline_has_passed(remote->calls_wait_until))
        remote->calls_wait_until = 0;
    bool is_behind_barrier = false;
    size_t running = 0;
    FOR_EACH_EXCHANGE(exchange, remote) {
        running += exchange->stage == STAGE_RUNNING;
        is_behind_barrier |=
            exchange->is_barrier && exchange_is_open(exchange) && exchange->stage != STAGE_QUEUED;
    }
    FOR_EACH_EXCHANGE(exchange, remote) {
        if (exchange->stage != STAGE_QUEUED)
            continue;
        if (!must_wait(remote, exchange, is_behind_barrier, running)) {
            exchange = prepare(remote, exchange);
            start(remote, exchange);
            running++;
        }
        is_behind_barrier |= exchange->is_barrier;
    }
}

static void time_out(struct remote *remote, struct exchange *exchange)
{
    const struct message *message = &exchange->message;
    const bool is_start = exchange->is_barrier || message_is_greeting(message);
    if (exchange_is_open(exchange) && message_is_request(message) && !is_start &&
        !exchange->is_stateless) {
        const struct text params = span_with(text_of("{}"), "requestId", message->id);
        exchange_add(remote, FOR_CLIENT,
                     message_call(text_of(""), "notifications/cancelled", params), NULL);
    }
    const char *cure =
        format("if it is only slow, raise its %s", is_start ? "connect_timeout" : "timeout");
    exchange_fail(exchange, (struct failure){{"timed out with no answer", cure}, FAILURE_LATE});
}

static double next_deadline(const struct remote *remote)
{
    double next = remote->calls_wait_until;
    FOR_EACH_EXCHANGE(exchange, remote) {
        next = deadline_earlier(next, deadline_earlier(exchange->deadline, exchange->not_before));
        next = deadline_earlier(next, exchange->transfer.deadline);
    }
    return next;
}

static bool owes_client(const struct remote *remote)
{
    FOR_EACH_EXCHANGE(exchange, remote)
        if (exchange->purpose == FOR_CLIENT && exchange_is_open(exchange) &&
            !message_calls(&exchange->message, "subscriptions/listen"))
            return true;
    return false;
}

/*
 * A request that the server has read does not count, although it is kept for a retry: the server
 * may not answer it before it has the client's next message.
 */
static size_t backlog_of(const struct remote *remote)
{
    size_t backlog = 0;
    FOR_EACH_EXCHANGE(exchange, remote)
        if (!exchange->is_resuming &&
            (exchange->stage == STAGE_QUEUED ||
             (exchange->stage == STAGE_RUNNING &&
              transfer_sent_bytes(&exchange->transfer) < exchange->bytes.size)))
            backlog += sizeof *exchange + exchange->bytes.size;
    return backlog;
}

static void stop(struct upstream *upstream)
{
    struct remote *remote = (struct remote *)upstream;
    if (remote->was_stopped)
        return;
    remote->was_stopped = remote->has_new_work = true;
    FOR_EACH_EXCHANGE(exchange, remote)
        exchange->stage = STAGE_DONE;
    upstream_fail_all(upstream, failure_stopped);
    if (remote->session_id.size > 0)
        exchange_add(remote, FOR_DELETING, no_message, NULL);
}

static void step(struct upstream *upstream, struct wait *wait)
{
    struct remote *remote = (struct remote *)upstream;
    struct pollfd *waker = &wait->fds[wait->count];
    *waker = (struct pollfd){remote->credentials.waker, POLLIN};
    if (remote->has_new_work)
        start_queued(remote);
    else
        http_pool_wait(&remote->pool, wait->fds, wait->count + 1,
                       deadline_earlier(wait->deadline, next_deadline(remote)));
    if (waker->revents) {
        credentials_listen(&remote->credentials);
        follow_login(remote);
    }
    http_pool_perform(&remote->pool);
    FOR_EACH_EXCHANGE(exchange, remote) {
        if (exchange->stage == STAGE_RUNNING)
            replies_attend(exchange);
        if (exchange->stage != STAGE_DONE && deadline_has_passed(exchange->deadline))
            time_out(remote, exchange);
    }
    if (upstream->has_input_ended && !owes_client(remote))
        stop(upstream);
    start_queued(remote);
    upstream->backlog = backlog_of(remote);
    upstream->has_ended = remote->was_stopped && TAILQ_EMPTY(&remote->queue);
}

/*
 * Closing its stream is how the stateless protocol cancels a request. Returns whether the server
 * must be told as well.
 */
static bool cancel(struct remote *remote, struct text id)
{
    struct exchange *request = exchange_with_id(remote, id);
    if (!request || request->purpose != FOR_CLIENT)
        return remote->handshake.size > 0;
    const bool is_known_there = request->stage != STAGE_QUEUED || request->is_resuming;
    request->stage = STAGE_DONE;
    return is_known_there && !request->is_stateless;
}

static void send_message(struct upstream *upstream, const struct message *message)
{
    struct remote *remote = (struct remote *)upstream;
    const struct text cancelled = message_cancelled_id(message);
    if (message_is_request(message) || cancelled.size == 0 || cancel(remote, cancelled))
        exchange_add(remote, FOR_CLIENT, *message, NULL);
    upstream->backlog += sizeof(struct exchange) + message->bytes.size;
    remote->has_new_work = true;
}

static void end_input(struct upstream *upstream)
{
    upstream->stop_at = clock_seconds() + seconds_for_last_answers;
    ((struct remote *)upstream)->has_new_work = true;
}

static void release(struct upstream *upstream)
{
    struct remote *remote = (struct remote *)upstream;
    FOR_EACH_EXCHANGE(exchange, remote)
        exchange->stage = STAGE_DONE;
    exchanges_sweep(remote);
    http_pool_close(&remote->pool);
    credentials_close(&remote->credentials);
    routing_forget(&remote->schemas);
    BYTES_FREE_ALL(&remote->endpoint, &remote->handshake, &remote->session_id, &remote->version);
}

struct upstream *remote_open(const struct server_start *start, bool is_probed, struct fault *fault)
{
    const struct remote_server *server = &start->remote;
    if (server->transport != TRANSPORT_HTTP && server->transport != TRANSPORT_SSE) {
        *fault = (struct fault){"its type is neither http nor sse, so only a client can reach it",
                                "if one account will do for every folder, give it `bridge: false`"};
        return NULL;
    }
    struct remote *remote =
        upstream_new(sizeof *remote, (struct upstream){send_message, step, end_input, stop, release,
                                                       start, is_probed});
    TAILQ_INIT(&remote->queue);
    remote->pool.limit = remote->upstream.limit;
    remote->uses_events = server->transport == TRANSPORT_SSE;
    remote->may_fall_back = !remote->uses_events;
    *fault = credentials_open(&remote->credentials, start, remote->upstream.redactor);
    if (!fault->cause)
        *fault = http_pool_open(&remote->pool, &server->variables, server->login.tls, server->url);
    return fault->cause ? NULL : &remote->upstream;
}
