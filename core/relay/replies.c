/*
 * What the bridge makes of a remote server's replies: first of the MCP messages in them, and then
 * of their status, their stream of events and their end.
 */

#include "core/relay/exchange.h"
#include "core/relay/stand_in.h"

enum { MOST_SCHEMA_PAGES = 100, SEARCHED_ERROR_BYTES = 1024 };

/*
 * After its answer a reply gets this long to end by itself, which leaves its connection fit for the
 * next request.
 */
static const double seconds_to_end_reply = 1;

static void settle(struct exchange *exchange)
{
    exchange->is_settled = true;
    exchange->deadline = clock_seconds() + seconds_to_end_reply;
    if (exchange->stage != STAGE_RUNNING)
        exchange->stage = STAGE_DONE;
}

/* Queues the exchange again from its start, unless that was done before. */
static bool retry(struct exchange *exchange)
{
    if (exchange->was_retried)
        return false;
    exchange->was_retried = true;
    exchange->is_resuming = false;
    exchange->stage = STAGE_QUEUED;
    exchange->deadline = 0;
    return true;
}

static const char *quote(const struct exchange *exchange, struct text said)
{
    return credentials_quote(&exchange->remote->credentials, &exchange->presented, said);
}

/* Whether an error's text suggests that the session is unknown, which has no code of its own. */
static bool says_session_is_gone(struct text said)
{
    const char *text = text_string(text_slice(said, 0, SEARCHED_ERROR_BYTES));
    for (const char *const *word = NAMES("expired", "not found", "no valid", "invalid", "unknown",
                                         "terminated", "no transport", "does not exist");
         *word; word++)
        if (strcasestr(text, "session") && strcasestr(text, *word))
            return true;
    return strcasestr(text, "not initialized");
}

/*
 * Gives up the session that this exchange was sent in, which the server no longer knows. The
 * exchange is queued again, behind a renewal, if it did not run or may be repeated. Returns whether
 * it was.
 */
static bool rejoin(struct exchange *exchange, bool may_have_run)
{
    const bool is_retried =
        exchange->purpose == FOR_CLIENT && !message_is_answer(&exchange->message) &&
        (!may_have_run || exchange->is_harmless) && !exchange->is_resuming && retry(exchange);
    if (exchange->generation == exchange->remote->generation)
        session_lose(exchange->remote, session_lost);
    return is_retried;
}

/* Opens the GET stream, if the session should have one and has none. */
static void start_listening(struct remote *remote)
{
    if (remote->was_initialized && !remote->needs_renewal && !remote->uses_events &&
        !remote->has_no_listening && !remote->upstream.has_input_ended &&
        !exchange_for(remote, FOR_LISTENING))
        exchange_add(remote, FOR_LISTENING, no_message, NULL);
}

/*
 * Asks for the tools with the `_meta` of the client's call, less the progress token and anything
 * else that is that call's own.
 */
static void ask_for_schemas(struct exchange *model, struct text cursor, struct exchange *next)
{
    string_list members = {0};
    FOR_EACH_SPAN(member, span_member(model->message.params, "_meta"))
        if (text_starts_with(span_string(member.key), "io.modelcontextprotocol/"))
            string_list_add(&members,
                            text_string(text_between(member.key.data, text_end(member.value))));
    const char *page = cursor.size > 0 ? format(",\"cursor\":%s", text_string(cursor)) : "";
    const char *params = format("{\"_meta\":{%s}%s}", join(&members, ","), page);
    exchange_ask(model->remote, FOR_SCHEMAS, "tools/list", text_of(params), next)->pages =
        model->pages + 1;
}

/*
 * A tool's own error may speak of a session too, as "Unknown tool: list_sessions" does. So a ping
 * is sent before anything else, and only its error ends the session. Returns whether the request
 * was queued again, behind that ping.
 */
static bool doubt_session(struct exchange *request)
{
    struct remote *remote = request->remote;
    if (request->purpose != FOR_CLIENT || message_calls(&request->message, "ping"))
        return rejoin(request, true);
    if (request->generation == remote->generation && !exchange_for(remote, FOR_PINGING))
        exchange_ask(remote, FOR_PINGING, "ping", text_of(""), TAILQ_FIRST(&remote->queue));
    return (request->is_harmless || request->is_resuming) && retry(request);
}

/*
 * Returns whether the request was queued again. A stateless server finds a header mismatch before
 * the tool runs, so the call can be repeated once we have the tool's schema. We lack that if the
 * client had its list of tools from a cache.
 */
static bool retry_after_error(struct exchange *request, const struct message *answer)
{
    if (request->has_session && says_session_is_gone(span_member(answer->error, "message")))
        return doubt_session(request);
    if (message_error_code(answer) != RPC_HEADER_MISMATCH || !request->is_stateless ||
        !message_calls(&request->message, "tools/call") || !retry(request))
        return false;
    ask_for_schemas(request, text_of(""), request);
    return true;
}

static bool learn_tool(struct text tool, void *context)
{
    struct remote *remote = context;
    const char *problem = routing_learn(&remote->schemas, tool);
    if (problem)
        upstream_warn(&remote->upstream, problem);
    return !problem;
}

/* Learns what a result says about the server, and gives the answer as the client is to get it. */
static struct message take_result(struct exchange *request, struct message answer)
{
    struct remote *remote = request->remote;
    if (remote->has_promised_stateless && message_version(&request->message).size > 0) {
        /* Only a server of the stateless protocol gives its results a type. */
        if (request->is_stateless && span_member(answer.result, "resultType").size > 0)
            remote->has_promised_stateless = false;
        answer = stand_in_complete(&answer);
    }
    if (message_calls(&request->message, "initialize")) {
        const struct text version = span_string(span_member(answer.result, "protocolVersion"));
        bytes_set(&remote->version, header_name_is_valid(version) ? version : text_of(""));
        session_keep_handshake(remote, request->message.params);
    } else if (!request->is_stateless) {
        start_listening(remote);
    } else if (message_calls(&request->message, "tools/list")) {
        const struct text cursor = span_member(answer.result, "nextCursor");
        if (request->purpose == FOR_SCHEMAS && span_is_string(cursor) &&
            request->pages < MOST_SCHEMA_PAGES)
            ask_for_schemas(request, cursor, TAILQ_NEXT(request, link));
        answer = message_keep_tools(&answer, learn_tool, remote);
    }
    return answer;
}

static void take_answer(struct exchange *request, struct message answer)
{
    struct remote *remote = request->remote;
    const bool is_error = answer.error.size > 0;
    if (is_error && (retry_after_error(request, &answer) || !exchange_is_open(request)))
        return;
    if (is_error && request->purpose == FOR_RENEWAL) {
        const char *said = quote(request, span_string(span_member(answer.error, "message")));
        exchange_fail(request, (struct failure){{format("it refuses a new session: %s", said)}});
        return;
    }
    if (answer.id.size == 0)
        answer = message_answer(request->message.id, "error", answer.error);
    /* Before the login, the client was promised lists that this server may lack. */
    if (remote->has_stood_in && message_error_code(&answer) == RPC_METHOD_NOT_FOUND &&
        text_ends_with(span_string(request->message.method), "/list"))
        answer = stand_in_answer(&request->message);
    if (remote->has_stood_in && message_calls(&request->message, "tools/list"))
        remote->upstream.lists_login_tool = false;
    if (!is_error)
        answer = take_result(request, answer);
    settle(request);
    if (request->purpose == FOR_CLIENT)
        upstream_deliver(&remote->upstream, answer);
}

/* Progress shows that a call is alive, so its time starts anew. */
static void take_progress(const struct remote *remote, const struct message *progress)
{
    const struct text token = span_member(progress->params, "progressToken");
    FOR_EACH_EXCHANGE(exchange, remote)
        if (exchange_is_open(exchange) && exchange->deadline > 0 &&
            ids_match(message_meta(&exchange->message, "progressToken"), token))
            exchange_start_timer(exchange);
}

/* The context is the exchange whose reply had the message. An error with no id answers that. */
static void take_message(const struct message *message, void *context)
{
    struct exchange *source = context;
    if (message_calls(message, "notifications/progress"))
        take_progress(source->remote, message);
    const bool is_anonymous_error = message->id.size == 0 && message->error.size > 0;
    if (!message_is_answer(message)) {
        upstream_deliver(&source->remote->upstream, *message);
    } else if (message_is_request(&source->message) &&
               (is_anonymous_error || ids_match(source->message.id, message->id))) {
        if (exchange_is_open(source) && source->stage == STAGE_RUNNING)
            take_answer(source, *message);
    } else {
        struct exchange *request = exchange_with_id(source->remote, message->id);
        if (request)
            take_answer(request, *message);
    }
}

/* A stream is taken up again until this many attempts in a row have failed, or been empty. */
enum { MOST_FAILED_ATTEMPTS = 4, MOST_EMPTY_ATTEMPTS = 8 };

static const double first_pause_seconds = 0.25, longest_pause_seconds = 2;
static const double listening_pause_seconds = 1;
static const double seconds_to_open_listening = 1;
static const double healthy_stream_seconds = 1;

/* The failure of a request that the server may have acted on says so. */
static void fail(struct exchange *exchange, struct failure failure, bool may_have_run)
{
    exchange->is_resuming = false;
    if (may_have_run && !exchange->is_harmless)
        failure.fault.cure = NOT_SENT_AGAIN;
    exchange_fail(exchange, failure);
}

static void accept_reply(struct exchange *exchange)
{
    struct remote *remote = exchange->remote;
    const char *type = transfer_header(&exchange->transfer, "Content-Type");
    const struct message *message = &exchange->message;
    exchange->is_accepted = true;
    exchange->accepted_at = clock_seconds();
    exchange->is_stream = type && strcasestr(type, "text/event-stream");
    if (message->bytes.size == 0 || exchange->is_resuming)
        return;
    remote->may_fall_back &= !message_calls(message, "initialize");
    if (message_calls(message, "initialize") && !remote->uses_events) {
        const char *id = transfer_header(&exchange->transfer, "Mcp-Session-Id");
        bytes_set(&remote->session_id, text_of(id ? id : ""));
    }
    if (!message_is_request(message))
        settle(exchange);
    if (message_calls(message, "notifications/initialized")) {
        remote->was_initialized = true;
        start_listening(remote);
        remote->calls_wait_until = clock_seconds() + seconds_to_open_listening;
    }
}

static void take_endpoint(struct exchange *stream, struct text reference)
{
    const struct url base = url_split(bytes_text(&stream->transfer.url));
    const struct text address = text_of(url_resolve(&base, text_trim(reference)));
    struct url endpoint;
    stream->remote->may_fall_back = false;
    if (!url_parse(address, &endpoint) || !url_same_origin(&base, &endpoint)) {
        const char *cause =
            "it asks for messages at another origin, where its headers may not follow";
        exchange_fail(stream, (struct failure){{cause, "put that origin in its url"}});
        return;
    }
    bytes_set(&stream->remote->endpoint, address);
    stream->is_barrier = false;
    stream->deadline = 0;
}

static void take_event(void *context, struct text type, struct text data)
{
    struct exchange *exchange = context;
    if (exchange->stage != STAGE_RUNNING)
        return;
    exchange->has_events = true;
    if (exchange->purpose == FOR_EVENTS && text_is(type, "endpoint"))
        take_endpoint(exchange, data);
    else if (text_is(type, "message") && text_trim(data).size > 0)
        exchange->had_garbage |= !messages_visit(data, take_message, exchange);
}

/* An event that is too large would only come again, so its stream is not resumed. */
static void read_events(struct exchange *exchange, struct failure failure)
{
    const char *id_before = text_string(bytes_text(&exchange->events.last_id));
    sse_read(&exchange->events, &exchange->transfer.body, take_event, exchange);
    exchange->has_events |= !text_is(bytes_text(&exchange->events.last_id), id_before);
    if (exchange->transfer.result == CURLE_WRITE_ERROR && exchange->stage == STAGE_RUNNING)
        exchange_fail(exchange, failure);
}

/* The pause grows with each empty attempt, and is never shorter than the server's `retry`. */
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
static bool resume(struct exchange *exchange)
{
    const bool was_healthy =
        exchange->has_events || (exchange->is_accepted &&
                                 clock_seconds() - exchange->accepted_at >= healthy_stream_seconds);
    exchange->has_had_events |= was_healthy;
    exchange->vain_attempts = was_healthy ? 0 : exchange->vain_attempts + 1;
    if (!exchange->has_had_events || exchange->generation != exchange->remote->generation ||
        exchange->vain_attempts >=
            (exchange->is_accepted ? MOST_EMPTY_ATTEMPTS : MOST_FAILED_ATTEMPTS))
        return false;
    exchange->is_resuming = true;
    exchange->stage = STAGE_QUEUED;
    exchange->not_before = clock_seconds() + pause_before_resuming(exchange);
    return true;
}

/* Whether a stream that ended with this status, which is 0 for none, may work the next time. */
static bool is_temporary(long status)
{
    return status == 0 || status_is_success(status) || status >= HTTP_SERVER_ERROR ||
           status == HTTP_CONFLICT || status == HTTP_TOO_MANY_REQUESTS;
}

/* A stream that worked and cannot be had now is opened again after the next answer. */
static void end_listening(struct exchange *exchange, long status)
{
    const bool is_id_refused = !is_temporary(status) && exchange->events.last_id.size > 0;
    if (is_id_refused)
        bytes_free(&exchange->events.last_id);
    if ((is_temporary(status) || is_id_refused) && resume(exchange))
        return;
    exchange->remote->has_no_listening = !exchange->has_had_events;
    exchange->stage = STAGE_DONE;
}

static struct failure failure_of_status(const struct exchange *exchange, long status)
{
    const struct text body = text_trim(bytes_text(&exchange->transfer.body));
    const char *said = text_starts_with(body, "<") ? "" : quote(exchange, body);
    const bool may_recover = status >= HTTP_SERVER_ERROR || status == HTTP_TOO_MANY_REQUESTS;
    return (struct failure){
        {format("HTTP %ld%s%s", status, said[0] ? ": " : "", said),
         may_recover                ? "try again later"
         : status == HTTP_FORBIDDEN ? "check what this account may do"
                                    : "check the url, and whether its type is http or sse"},
        status == HTTP_BAD_REQUEST || status == HTTP_NOT_FOUND ? FAILURE_REFUSED : FAILURE_OTHER};
}

static bool is_stateless_error(const struct message *error)
{
    const long code = message_error_code(error);
    return code == RPC_HEADER_MISMATCH || code == RPC_MISSING_CAPABILITY ||
           code == RPC_UNSUPPORTED_VERSION || code == RPC_METHOD_NOT_FOUND;
}

/*
 * Takes a refusal that suggests an older server, and returns whether the request is tried again.
 *
 * A client that was promised the stateless protocol before the login cannot go back to a handshake.
 * So the bridge makes one, which offers no capabilities, and sends the requests in that session.
 */
static bool falls_back(struct exchange *exchange, long status, const struct message *error)
{
    struct remote *remote = exchange->remote;
    const bool may_fall_back =
        exchange->is_stateless
            ? remote->has_promised_stateless
            : remote->may_fall_back && message_calls(&exchange->message, "initialize");
    if ((status != HTTP_BAD_REQUEST && status != HTTP_NOT_FOUND &&
         status != HTTP_METHOD_NOT_ALLOWED) ||
        !may_fall_back || is_stateless_error(error) || !retry(exchange))
        return false;
    if (!exchange->is_stateless) {
        remote->uses_events = true;
    } else if (remote->handshake.size == 0) {
        session_keep_handshake(remote, text_of(OWN_HANDSHAKE));
        remote->needs_renewal = remote->was_initialized = true;
    }
    exchange->is_stateless = false;
    return true;
}

/*
 * Handles a refusal that may mean that the server has forgotten the session. The standard says 404
 * for that, but many servers say 400. If a 400's text speaks of the session, the request did not
 * run and is sent again. After any other 400 it may have run, and is sent again only if that does
 * no harm.
 */
static bool rejoins(struct exchange *exchange, long status, const struct message *error)
{
    const bool is_own_answer = ids_match(error->id, exchange->message.id);
    if (!exchange->has_session || (is_own_answer && is_stateless_error(error)))
        return false;
    if (status == HTTP_NOT_FOUND || status == HTTP_GONE)
        return rejoin(exchange, false);
    if (status != HTTP_BAD_REQUEST || is_own_answer)
        return false;
    const bool is_gone = says_session_is_gone(bytes_text(&exchange->transfer.body));
    return (is_gone || message_is_request(&exchange->message)) && rejoin(exchange, !is_gone);
}

static void take_refusal(struct exchange *exchange, long status)
{
    const struct message error = message_parse(text_trim(bytes_text(&exchange->transfer.body)));
    if (falls_back(exchange, status, &error) || rejoins(exchange, status, &error))
        return;
    /* Some servers put an id of their own making in such an error. */
    if (error.error.size > 0 && message_is_request(&exchange->message))
        take_answer(exchange, message_answer(exchange->message.id, "error", error.error));
    if (exchange->stage == STAGE_RUNNING)
        fail(exchange, failure_of_status(exchange, status), status >= HTTP_SERVER_ERROR);
}

static struct failure why_unanswered(const struct exchange *exchange, struct failure failure)
{
    if (failure.fault.cause)
        return failure;
    if (!exchange->is_accepted)
        return failure_of_status(exchange, exchange->transfer.status);
    if (exchange->is_stream && !exchange->had_garbage)
        return (struct failure){
            {"it closed the stream with no answer", "check that its type is right: http or sse"}};
    return (struct failure){
        {"its answer is no MCP message", "check that the url is that of the MCP endpoint"}};
}

static void end_stream(struct exchange *exchange, long status, struct failure failure)
{
    const bool can_resume = !exchange->is_stateless && !exchange->remote->uses_events &&
                            exchange->events.last_id.size > 0 && is_temporary(status) &&
                            failure.kind != FAILURE_LOGIN;
    if (can_resume && resume(exchange))
        return;
    failure = why_unanswered(exchange, failure);
    if (exchange->is_resuming)
        failure.fault.cause =
            format("its stream broke off, and cannot be resumed: %s", failure.fault.cause);
    fail(exchange, failure, true);
}

void replies_end(struct exchange *exchange, struct failure failure)
{
    const struct transfer *transfer = &exchange->transfer;
    const long status = failure.fault.cause ? 0 : transfer->status;
    exchange->presented.has_newer_headers = exchange->presented.has_newer_token = false;
    if (exchange->is_settled || exchange->purpose == FOR_DELETING)
        exchange->stage = STAGE_DONE;
    else if (exchange->purpose == FOR_LISTENING)
        end_listening(exchange, status);
    else if (exchange->purpose == FOR_EVENTS)
        exchange_fail(exchange, why_unanswered(exchange, failure));
    else if (exchange->is_resuming || (exchange->is_accepted && !exchange->remote->uses_events))
        end_stream(exchange, status, failure);
    else if (exchange->is_accepted && exchange->generation == exchange->remote->generation)
        exchange->stage = STAGE_AWAITING;
    else if (exchange->is_accepted)
        exchange_fail(exchange, session_lost);
    else if (failure.fault.cause)
        fail(exchange, failure, transfer->was_sent && transfer->status == 0);
    else
        take_refusal(exchange, status);
}

void replies_attend(struct exchange *exchange)
{
    struct transfer *transfer = &exchange->transfer;
    struct failure failure = {0};
    const bool is_over = transfer_is_over(transfer, &failure.fault);
    if (status_is_success(transfer->status) && !exchange->is_accepted)
        accept_reply(exchange);
    if (exchange->is_stream && transfer->body.size > 0)
        read_events(exchange, failure);
    else if (is_over && !failure.fault.cause && exchange->is_accepted &&
             message_is_request(&exchange->message))
        messages_visit(bytes_text(&transfer->body), take_message, exchange);
    if (!is_over || exchange->stage != STAGE_RUNNING)
        return;
    if ((transfer->status == HTTP_UNAUTHORIZED || transfer->status == HTTP_FORBIDDEN) &&
        credentials_renew(&exchange->remote->credentials, &exchange->presented, transfer, &failure))
        exchange->stage = STAGE_QUEUED;
    else
        replies_end(exchange, failure);
}
