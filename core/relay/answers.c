#include "core/relay/answers.h"

#include "core/http/headers.h"

enum { MOST_SCHEMA_PAGES = 100, SEARCHED_ERROR_BYTES = 1024 };

const struct failure session_lost = {{"it lost the session before it answered",
                                      "the request may have run, so it was not sent again"}};

static void deliver(const struct conversation *conversation, const struct message *message)
{
    conversation->upstream->receiver->message(conversation->upstream->receiver, message);
}

bool says_session_is_gone(struct text said)
{
    said.size = said.size < SEARCHED_ERROR_BYTES ? said.size : SEARCHED_ERROR_BYTES;
    const char *text = text_string(said);
    if (strcasestr(text, "not initialized"))
        return true;
    for (const char *const *word = NAMES("expired", "not found", "no valid", "invalid", "unknown",
                                         "terminated", "no transport", "does not exist");
         *word; word++)
        if (strcasestr(text, "session") && strcasestr(text, *word))
            return true;
    return false;
}

bool answers_rejoin(struct conversation *conversation, struct exchange *exchange, bool may_have_run)
{
    const bool is_retried = exchange->purpose == FOR_CLIENT &&
                            !message_is_answer(&exchange->message) &&
                            (!may_have_run || exchange_may_repeat(exchange)) &&
                            !exchange->is_resuming && exchange_retry(exchange);
    if (exchange->generation == conversation->generation)
        conversation_lose_session(conversation, session_lost);
    return is_retried;
}

void answers_listen(struct conversation *conversation)
{
    if (conversation->was_initialized && !conversation->needs_renewal &&
        !conversation->uses_events && !conversation->has_no_listening &&
        !conversation->is_closing && !conversation_find(conversation, FOR_LISTENING))
        conversation_add(conversation, FOR_LISTENING, NULL, NULL);
}

/* Asks as the client did, but without a progress token or anything else that is the call's own. */
static void ask_for_schemas(struct conversation *conversation, struct exchange *model,
                            struct text cursor, struct exchange *next)
{
    string_list members = {0};
    FOR_EACH_SPAN(member, span_member(model->message.params, "_meta"))
        if (text_starts_with(span_string(member.key), "io.modelcontextprotocol/"))
            string_list_add(&members,
                            text_string(text_between(member.key.data, text_end(member.value))));
    const char *page = cursor.size > 0 ? format(",\"cursor\":%s", text_string(cursor)) : "";
    const char *params = format("{\"_meta\":{%s}%s}", join(&members, ","), page);
    conversation_ask(conversation, FOR_SCHEMAS, "tools/list", text_of(params), next)->pages =
        model->pages + 1;
}

/* A header mismatch is found before the tool runs. The client may have had its list from a cache.
 */
static bool retry_after_error(struct conversation *conversation, struct exchange *request,
                              const struct message *answer)
{
    if (request->has_session && says_session_is_gone(span_member(answer->error, "message")))
        return answers_rejoin(conversation, request, true);
    if (message_error_code(answer) != RPC_HEADER_MISMATCH || !request->is_stateless ||
        !message_calls(&request->message, "tools/call") || !exchange_retry(request))
        return false;
    ask_for_schemas(conversation, request, text_of(""), request);
    return true;
}

static void take_handshake(struct conversation *conversation, const struct exchange *request,
                           const struct message *answer)
{
    const struct text version = span_string(span_member(answer->result, "protocolVersion"));
    const struct text params = request->message.params;
    bytes_set(&conversation->version, header_name_is_valid(version) ? version : text_of(""));
    bytes_set(&conversation->handshake, params.size > 0 ? params : text_of("{}"));
}

static struct message take_tool_list(struct conversation *conversation, struct exchange *request,
                                     const struct message *answer)
{
    string_list warnings = {0};
    const struct message valid = routing_learn(&conversation->schemas, answer, &warnings);
    FOR_EACH(warning, &warnings)
        conversation_warn(conversation, *warning);
    const struct text cursor = span_member(answer->result, "nextCursor");
    if (request->purpose == FOR_SCHEMAS && span_is_string(cursor) &&
        request->pages < MOST_SCHEMA_PAGES)
        ask_for_schemas(conversation, request, cursor, TAILQ_NEXT(request, link));
    return valid;
}

static void take_answer(struct conversation *conversation, struct exchange *request,
                        const struct exchange *source, struct message answer)
{
    const bool is_error = answer.error.size > 0;
    if (is_error &&
        (retry_after_error(conversation, request, &answer) || !exchange_is_open(request)))
        return;
    if (is_error && request->purpose == FOR_RENEWAL) {
        const char *said =
            transfer_quote(source->transfer, span_string(span_member(answer.error, "message")));
        conversation_fail(conversation, request,
                          (struct failure){{format("it refuses a new session: %s", said)}});
        return;
    }
    if (answer.id.size == 0)
        answer = message_answer(request->message.id, "error", answer.error);
    if (!is_error && message_calls(&request->message, "initialize"))
        take_handshake(conversation, request, &answer);
    else if (!is_error && request->is_stateless && message_calls(&request->message, "tools/list"))
        answer = take_tool_list(conversation, request, &answer);
    else if (!is_error && !request->is_stateless)
        answers_listen(conversation);
    exchange_settle(request);
    if (request->purpose == FOR_CLIENT)
        deliver(conversation, &answer);
}

/* Progress shows that a call is alive, so its time starts anew. */
static void take_progress(const struct conversation *conversation, const struct message *progress)
{
    const struct text token = span_member(progress->params, "progressToken");
    FOR_EACH_EXCHANGE(exchange, conversation)
        if (exchange_is_open(exchange) && exchange->deadline > 0 &&
            ids_match(span_member(span_member(exchange->message.params, "_meta"), "progressToken"),
                      token))
            conversation_start_timer(conversation, exchange);
}

struct origin_of_message {
    struct conversation *conversation;
    struct exchange *source;
};

/* An error with no id belongs to the request whose reply it came in. */
static struct exchange *request_for(const struct origin_of_message *from,
                                    const struct message *answer)
{
    const struct message *asked = &from->source->message;
    const bool is_anonymous_error = answer->id.size == 0 && answer->error.size > 0;
    if (message_is_request(asked) && (is_anonymous_error || ids_match(asked->id, answer->id)))
        return exchange_is_open(from->source) && from->source->stage == STAGE_RUNNING ? from->source
                                                                                      : NULL;
    return conversation_find_request(from->conversation, answer->id);
}

static void take_message(const struct message *message, void *context)
{
    const struct origin_of_message *from = context;
    if (message_calls(message, "notifications/progress"))
        take_progress(from->conversation, message);
    if (!message_is_answer(message)) {
        deliver(from->conversation, message);
        return;
    }
    struct exchange *request = request_for(from, message);
    if (request)
        take_answer(from->conversation, request, from->source, *message);
}

bool answers_take(struct conversation *conversation, struct exchange *source, struct text text)
{
    return messages_visit(text, take_message, &(struct origin_of_message){conversation, source});
}
