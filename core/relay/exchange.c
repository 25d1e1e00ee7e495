#include "core/relay/exchange.h"

#include <stdlib.h>

#include "core/system/child.h"

enum { HANDSHAKE_SECONDS = 60, NOTIFICATION_SECONDS = 10, FALL_BACK_SECONDS = 5 };

/* A reply that may end by itself leaves its connection fit for the next request. */
static const double seconds_to_end_reply = 1;

static bool is_handshake(const struct message *message)
{
    return message_calls(message, "initialize") ||
           message_calls(message, "notifications/initialized");
}

struct exchange *conversation_add(struct conversation *conversation, enum purpose purpose,
                                  const struct message *message, struct exchange *next)
{
    struct exchange *exchange = malloc(sizeof *exchange);
    if (!exchange)
        arena_exhausted();
    *exchange = (struct exchange){.purpose = purpose, .events.limit = conversation->limit};
    if (next)
        TAILQ_INSERT_BEFORE(next, exchange, link);
    else
        TAILQ_INSERT_TAIL(&conversation->queue, exchange, link);
    bytes_set(&exchange->bytes, message ? message->bytes : text_of(""));
    exchange->message = message_of(bytes_text(&exchange->bytes));
    exchange->is_stateless = routing_version(&exchange->message).size > 0;
    exchange->is_barrier =
        purpose == FOR_EVENTS || purpose == FOR_SCHEMAS || is_handshake(&exchange->message);
    return exchange;
}

struct exchange *conversation_ask(struct conversation *conversation, enum purpose purpose,
                                  const char *method, struct text params, struct exchange *next)
{
    const char *id = format("\"mcpconf-bridge-%lu\"", ++conversation->own_ids);
    const struct message request = message_call(text_of(id), method, params);
    return conversation_add(conversation, purpose, &request, next);
}

struct exchange *conversation_find(const struct conversation *conversation, enum purpose purpose)
{
    FOR_EACH_EXCHANGE(exchange, conversation)
        if (exchange->purpose == purpose && exchange->stage != STAGE_DONE)
            return exchange;
    return NULL;
}

struct exchange *conversation_find_request(const struct conversation *conversation, struct text id)
{
    struct exchange *similar = NULL;
    FOR_EACH_EXCHANGE(exchange, conversation) {
        if (!exchange_is_open(exchange) || !message_is_request(&exchange->message))
            continue;
        if (text_equals(exchange->message.id, id))
            return exchange;
        if (!similar && ids_match(exchange->message.id, id))
            similar = exchange;
    }
    return similar;
}

void conversation_warn(const struct conversation *conversation, const char *sentence)
{
    conversation->upstream->receiver->warning(conversation->upstream->receiver, sentence);
}

/* They were waiting for a stream or a session that did not come about. */
static void fail_queued(struct conversation *conversation, struct failure failure)
{
    FOR_EACH_EXCHANGE(exchange, conversation)
        if (exchange->stage == STAGE_QUEUED)
            conversation_fail(conversation, exchange, failure);
}

static void fail_for_client(const struct conversation *conversation, const struct message *message,
                            const struct failure *failure)
{
    struct receiver *receiver = conversation->upstream->receiver;
    if (message_is_request(message))
        receiver->failure(receiver, message->id, failure);
    else
        receiver->warning(receiver, format("%s did not reach it: %s",
                                           message_is_answer(message)
                                               ? "an answer"
                                               : text_label(span_string(message->method)),
                                           failure->fault.cause));
}

/* A failed fall-back lets the POST be made again, whose refusal is the more telling. */
static void fail_event_stream(struct conversation *conversation, struct failure failure)
{
    if (conversation->endpoint.size > 0)
        conversation_lose_session(conversation, failure);
    else if (conversation->may_fall_back && failure.kind != FAILURE_LOGIN)
        conversation->uses_events = false;
    else
        fail_queued(conversation, failure);
}

void conversation_fail(struct conversation *conversation, struct exchange *exchange,
                       struct failure failure)
{
    const bool was_open = exchange_is_open(exchange);
    exchange->stage = STAGE_DONE;
    if (was_open && exchange->purpose == FOR_CLIENT)
        fail_for_client(conversation, &exchange->message, &failure);
    if (was_open && exchange->purpose == FOR_EVENTS)
        fail_event_stream(conversation, failure);
    if (was_open && exchange->purpose == FOR_RENEWAL) {
        conversation->needs_renewal = true;
        fail_queued(conversation, failure);
    }
}

void conversation_lose_session(struct conversation *conversation, struct failure failure)
{
    conversation->generation++;
    conversation->needs_renewal = conversation->handshake.size > 0;
    conversation->has_no_listening = false;
    bytes_free(&conversation->session_id);
    bytes_free(&conversation->endpoint);
    FOR_EACH_EXCHANGE(exchange, conversation) {
        if (exchange->purpose == FOR_LISTENING || exchange->purpose == FOR_EVENTS)
            exchange->stage = STAGE_DONE;
        else if (exchange->stage == STAGE_AWAITING ||
                 (exchange->stage == STAGE_QUEUED && exchange->is_resuming))
            conversation_fail(conversation, exchange, failure);
    }
}

void conversation_sweep(struct conversation *conversation)
{
    for (struct exchange *next, *exchange = TAILQ_FIRST(&conversation->queue); exchange;
         exchange = next) {
        next = TAILQ_NEXT(exchange, link);
        if (exchange->stage == STAGE_RUNNING)
            continue;
        transfer_close(exchange->transfer);
        exchange->transfer = NULL;
        if (exchange->stage != STAGE_DONE)
            continue;
        TAILQ_REMOVE(&conversation->queue, exchange, link);
        bytes_free(&exchange->bytes);
        sse_free(&exchange->events);
        free(exchange);
    }
}

void conversation_free(struct conversation *conversation)
{
    FOR_EACH_EXCHANGE(exchange, conversation)
        exchange->stage = STAGE_DONE;
    conversation_sweep(conversation);
    routing_forget(&conversation->schemas);
    struct bytes *const all[] = {&conversation->endpoint, &conversation->handshake,
                                 &conversation->session_id, &conversation->version};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        bytes_free(all[i]);
}

/* 0 for no limit. A call with none is left to the client, which cancels it when it gives up. */
static double seconds_for(const struct conversation *conversation, const struct exchange *exchange)
{
    const struct server_start *start = conversation->start;
    const struct message *message = &exchange->message;
    if (exchange->purpose == FOR_LISTENING || message_calls(message, "subscriptions/listen"))
        return 0;
    if (exchange->purpose == FOR_DELETING)
        return seconds_to_end_reply;
    if (exchange->purpose == FOR_EVENTS && conversation->may_fall_back)
        return FALL_BACK_SECONDS;
    if (exchange->purpose != FOR_EVENTS && !message_is_request(message))
        return NOTIFICATION_SECONDS;
    if (exchange->is_barrier || message_calls(message, "server/discover"))
        return start->connect_timeout_seconds > 0 ? start->connect_timeout_seconds
                                                  : HANDSHAKE_SECONDS;
    return start->timeout_seconds;
}

void conversation_start_timer(const struct conversation *conversation, struct exchange *exchange)
{
    const double seconds = seconds_for(conversation, exchange);
    exchange->deadline = seconds > 0 ? clock_seconds() + seconds : 0;
}

bool exchange_is_open(const struct exchange *exchange)
{
    return exchange->stage != STAGE_DONE && !exchange->is_settled;
}

void exchange_settle(struct exchange *exchange)
{
    exchange->is_settled = true;
    exchange->deadline = clock_seconds() + seconds_to_end_reply;
    if (exchange->stage != STAGE_RUNNING)
        exchange->stage = STAGE_DONE;
}

/* A request that is not known to be a mere question may change something. */
bool exchange_may_repeat(const struct exchange *exchange)
{
    if (exchange->is_resuming || !message_is_request(&exchange->message))
        return true;
    const struct text method = span_string(exchange->message.method);
    for (const char *const *end = NAMES("/list", "/read", "/get", "/discover", "/listen"); *end;
         end++)
        if (text_ends_with(method, *end))
            return true;
    return text_is(method, "initialize") || text_is(method, "ping");
}

bool exchange_retry(struct exchange *exchange)
{
    if (exchange->was_retried)
        return false;
    exchange->was_retried = true;
    exchange->is_resuming = false;
    exchange->stage = STAGE_QUEUED;
    exchange->deadline = 0;
    return true;
}
