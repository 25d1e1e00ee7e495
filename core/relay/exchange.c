#include "core/relay/exchange.h"

#include <stdlib.h>

#include "core/relay/stand_in.h"

enum { HANDSHAKE_SECONDS = 60, NOTIFICATION_SECONDS = 10, TRIAL_SECONDS = 5, DELETE_SECONDS = 1 };

const struct failure session_lost = {{"it lost the session before it answered", NOT_SENT_AGAIN}};

/* Whether a message may be sent twice. A request may change something, unless it only reads. */
static bool is_harmless(const struct message *message)
{
    const struct text method = span_string(message->method);
    for (const char *const *end = NAMES("/list", "/read", "/get", "/discover", "/listen"); *end;
         end++)
        if (text_ends_with(method, *end))
            return true;
    return !message_is_request(message) || text_is(method, "initialize") || text_is(method, "ping");
}

struct exchange *exchange_add(struct remote *remote, enum purpose purpose, struct message message,
                              struct exchange *next)
{
    struct exchange *exchange = heap_alloc(sizeof *exchange);
    *exchange = (struct exchange){.remote = remote, purpose};
    if (next)
        TAILQ_INSERT_BEFORE(next, exchange, link);
    else
        TAILQ_INSERT_TAIL(&remote->queue, exchange, link);
    exchange->message = message_copy(&exchange->bytes, message);
    const bool has_own_session = remote->has_promised_stateless && remote->handshake.size > 0;
    exchange->is_stateless = !has_own_session && message_version(&message).size > 0;
    exchange->is_barrier = purpose == FOR_EVENTS || purpose == FOR_SCHEMAS ||
                           purpose == FOR_PINGING || message_calls(&message, "initialize") ||
                           message_calls(&message, "notifications/initialized");
    exchange->is_harmless = is_harmless(&message);
    return exchange;
}

struct exchange *exchange_ask(struct remote *remote, enum purpose purpose, const char *method,
                              struct text params, struct exchange *next)
{
    const char *id = format("\"mcpconf-bridge-%lu\"", ++remote->own_ids);
    return exchange_add(remote, purpose, message_call(text_of(id), method, params), next);
}

void exchanges_sweep(struct remote *remote)
{
    for (struct exchange *next, *exchange = TAILQ_FIRST(&remote->queue); exchange;
         exchange = next) {
        next = TAILQ_NEXT(exchange, link);
        if (exchange->stage != STAGE_RUNNING)
            transfer_close(&exchange->transfer);
        if (exchange->stage != STAGE_DONE)
            continue;
        TAILQ_REMOVE(&remote->queue, exchange, link);
        BYTES_FREE_ALL(&exchange->bytes, &exchange->presented.token, &exchange->events.last_id);
        free(exchange);
    }
}

struct exchange *exchange_for(const struct remote *remote, enum purpose purpose)
{
    FOR_EACH_EXCHANGE(exchange, remote)
        if (exchange->purpose == purpose && exchange->stage != STAGE_DONE)
            return exchange;
    return NULL;
}

struct exchange *exchange_with_id(const struct remote *remote, struct text id)
{
    struct exchange *similar = NULL;
    FOR_EACH_EXCHANGE(exchange, remote) {
        if (!exchange_is_open(exchange) || !message_is_request(&exchange->message))
            continue;
        if (text_equals(exchange->message.id, id))
            return exchange;
        if (!similar && ids_match(exchange->message.id, id))
            similar = exchange;
    }
    return similar;
}

void session_keep_handshake(struct remote *remote, struct text params)
{
    bytes_set(&remote->handshake, params.size > 0 ? params : text_of("{}"));
}

/* The queued exchanges were waiting for a stream or a session that did not come about. */
static void fail_queued(struct remote *remote, struct failure failure)
{
    FOR_EACH_EXCHANGE(exchange, remote)
        if (exchange->stage == STAGE_QUEUED)
            exchange_fail(exchange, failure);
}

/*
 * A client closes a server whose greeting or list fails, and would not see a later login. So the
 * bridge answers those itself, with one tool that names the command. A handshake is kept as that
 * of a lost session, so each later request tries the real server. Returns whether it answered.
 */
static bool stand_in(struct remote *remote, struct exchange *exchange, const char *cure)
{
    const struct message *request = &exchange->message;
    const struct message answer = stand_in_for_login(request, cure);
    /* No server of the older SSE speaks the stateless protocol, so the client should not try. */
    if (answer.error.size > 0 || (exchange->is_stateless && remote->uses_events))
        return false;
    if (message_calls(request, "initialize")) {
        session_keep_handshake(remote, request->params);
        remote->needs_renewal = true;
    }
    if (message_is_greeting(request))
        upstream_warn(&remote->upstream, cure);
    if (message_calls(request, "subscriptions/listen"))
        exchange->stage = STAGE_AWAITING;
    remote->has_stood_in = true;
    remote->has_promised_stateless |= exchange->is_stateless;
    remote->upstream.lists_login_tool |= message_calls(request, "tools/list");
    upstream_deliver(&remote->upstream, answer);
    return true;
}

static void fail_for_client(struct remote *remote, struct exchange *exchange,
                            struct failure failure)
{
    const struct message *message = &exchange->message;
    const bool may_stand_in = failure.kind == FAILURE_LOGIN && !remote->upstream.is_probed;
    const char *what =
        message_is_answer(message) ? "an answer" : text_label(span_string(message->method));
    /* The next session needs it, whatever became of this one. */
    remote->was_initialized |= message_calls(message, "notifications/initialized");
    if (message_is_request(message) &&
        !(may_stand_in && stand_in(remote, exchange, failure.fault.cause)))
        upstream_fail(&remote->upstream, message->id, failure);
    if (!message_is_request(message) && !(may_stand_in && remote->has_stood_in))
        upstream_warn(&remote->upstream,
                      format("%s did not reach it: %s", what, failure.fault.cause));
}

/*
 * The older transport's stream has failed. If we had only tried it because a POST was refused, that
 * POST is made again, since its refusal tells the user more.
 */
static void fail_event_stream(struct remote *remote, struct failure failure)
{
    if (remote->endpoint.size > 0)
        session_lose(remote, failure);
    else if (remote->may_fall_back && failure.kind != FAILURE_LOGIN)
        remote->uses_events = false;
    else
        fail_queued(remote, failure);
}

void exchange_fail(struct exchange *exchange, struct failure failure)
{
    struct remote *remote = exchange->remote;
    const bool was_open = exchange_is_open(exchange);
    exchange->stage = STAGE_DONE;
    if (was_open && exchange->purpose == FOR_CLIENT)
        fail_for_client(remote, exchange, failure);
    if (was_open && exchange->purpose == FOR_EVENTS)
        fail_event_stream(remote, failure);
    if (was_open && exchange->purpose == FOR_RENEWAL) {
        remote->needs_renewal = true;
        fail_queued(remote, failure);
    }
}

void session_lose(struct remote *remote, struct failure failure)
{
    remote->generation++;
    remote->needs_renewal = remote->handshake.size > 0;
    remote->has_no_listening = false;
    BYTES_FREE_ALL(&remote->session_id, &remote->endpoint);
    FOR_EACH_EXCHANGE(exchange, remote) {
        if (exchange->purpose == FOR_LISTENING || exchange->purpose == FOR_EVENTS)
            exchange->stage = STAGE_DONE;
        else if ((exchange->stage == STAGE_AWAITING && remote->uses_events) ||
                 (exchange->stage == STAGE_QUEUED && exchange->is_resuming))
            exchange_fail(exchange, failure);
    }
}

/*
 * Gives an exchange's time limit, or 0 for none. A call with no limit is left to the client, which
 * cancels it when it gives up.
 */
static double seconds_for(const struct exchange *exchange)
{
    const struct server_start *start = exchange->remote->upstream.start;
    const struct message *message = &exchange->message;
    if (exchange->purpose == FOR_LISTENING || message_calls(message, "subscriptions/listen"))
        return 0;
    if (exchange->purpose == FOR_DELETING)
        return DELETE_SECONDS;
    if (exchange->purpose == FOR_PINGING ||
        (exchange->purpose == FOR_EVENTS && exchange->remote->may_fall_back))
        return TRIAL_SECONDS;
    if (exchange->purpose != FOR_EVENTS && !message_is_request(message))
        return NOTIFICATION_SECONDS;
    if (exchange->is_barrier || message_calls(message, "server/discover"))
        return start->connect_timeout_seconds > 0 ? start->connect_timeout_seconds
                                                  : HANDSHAKE_SECONDS;
    return start->timeout_seconds;
}

void exchange_start_timer(struct exchange *exchange)
{
    const double seconds = seconds_for(exchange);
    exchange->deadline = seconds > 0 ? clock_seconds() + seconds : 0;
}

bool exchange_is_open(const struct exchange *exchange)
{
    return exchange->stage != STAGE_DONE && !exchange->is_settled;
}
