#include "core/relay/deferred.h"

#include <sys/wait.h>
#include <unistd.h>

#include "core/base/digest.h"
#include "core/base/url.h"
#include "core/relay/kept.h"
#include "core/relay/stand_in.h"

static const double seconds_for_last_answers = 3, seconds_to_name_roots = 5;

/* A server that was started only to be listed gets this long, for the client's next list. */
static const double seconds_after_listing = 3;

enum { MOST_LISTED_BYTES = 65536 };

/*
 * The server is not known yet, so we offer every capability. If it then lacks one,
 * stand_in_answer() answers in its place.
 */
static const char promised_capabilities[] =
    "{\"tools\":{\"listChanged\":true},\"prompts\":{\"listChanged\":true},"
    "\"resources\":{\"listChanged\":true,\"subscribe\":true},\"logging\":{},\"completions\":{}}";

enum server_stage {
    SERVER_ABSENT,
    SERVER_UNGREETED,
    SERVER_GREETING,
    SERVER_READY,
    SERVER_LEAVING, /* it gets no more requests, and finishes those that it has */
};

/* The queues here are those of queue_add(). */
struct deferred {
    struct upstream upstream;
    struct bridge *bridge;
    const struct deferral *deferral;
    const char *own_id; /* Our requests' ids begin so. It has our pid, as bridges may nest. */

    struct bytes held; /* a queue of the client's messages */
    bool has_promised; /* We have answered the handshake before the server was known. */
    bool has_listed;   /* The client may have a list from before a change of roots. */

    struct bytes folders;  /* the paths of the client's local roots, each ending in NUL */
    unsigned questions;    /* how often the client has been asked for its roots */
    double roots_deadline; /* for its answer; 0 if none is awaited */

    /* Each new server is told these, so that it continues the client's session. */
    struct bytes handshake;      /* the params of the `initialize` that has been answered */
    struct bytes log_level;      /* the params of the last `logging/setLevel` */
    struct message subscription; /* the stateless protocol's request to hear of changed lists */
    struct bytes subscription_bytes;
    struct bytes listed; /* a queue of requests for the lists that the client has */

    struct bytes identity; /* that of a lazy server, and otherwise empty */
    double idle_seconds;

    /* The rest is about the server that runs. */
    enum server_stage stage;
    struct upstream *server;   /* NULL while it is absent */
    struct bytes capabilities; /* from its answer to the handshake */
    struct bytes unanswered;   /* a queue of the requests that a lazy one has */
    bool was_called;           /* It may now hold state. */
    bool is_watched;           /* The client has subscribed to a resource, so it is never idle. */
    double used_at;
};

static bool is_lazy(const struct deferred *deferred)
{
    return deferred->identity.size > 0;
}

static struct kept_scope scope_of(const struct deferred *deferred, const char *server)
{
    return (struct kept_scope){deferred->deferral->state, server, bytes_text(&deferred->handshake)};
}

static struct text own_id(const struct deferred *deferred, const char *ending)
{
    return text_of(format("%s%s\"", deferred->own_id, ending));
}

/* A method's first word, such as "tools", names its list and the capability that it needs. */
static const char *subject_of(const struct message *request)
{
    struct text method = span_string(request->method);
    const char *word = text_string(text_take_until(&method, '/'));
    return strcmp(word, "completion") == 0 ? "completions" : word;
}

/*
 * Notes which list the client gets, and returns whether it had a different one before. `listed`
 * keeps the request, to be sent to each new server. Its id ends with a digest of the question, by
 * which it is found here, and one of the answer that the client has.
 */
static bool note_list(struct deferred *deferred, const struct message *request,
                      const struct message *answer)
{
    const char *method = text_string(span_string(request->method));
    const char *cursor = text_string(span_member(request->params, "cursor"));
    const char *question = digest_of(text_of(format("%s%s", method, cursor)));
    const char *said = digest_of(answer->result);
    const struct text listed = bytes_text(&deferred->listed);
    char *noted = memmem(listed.data, listed.size, question, SHA256_DIGITS);
    const bool has_changed = noted && memcmp(noted + SHA256_DIGITS, said, SHA256_DIGITS) != 0;
    if (noted)
        memcpy(noted + SHA256_DIGITS, said, SHA256_DIGITS);
    else if (listed.size < MOST_LISTED_BYTES)
        queue_add(&deferred->listed, message_call(own_id(deferred, format("%s%s", question, said)),
                                                  method, request->params));
    return has_changed;
}

/* Clients heed list_changed only from a server whose greeting has said that it may send that. */
static struct message with_changing_lists(const struct message *greeting)
{
    struct text bytes = greeting->bytes;
    for (const char *const *list = NAMES("tools", "prompts", "resources"); *list; list++) {
        const struct text offer =
            span_member(span_member(message_of(bytes).result, "capabilities"), *list);
        if (span_is_object(offer))
            bytes = span_replace(bytes, offer, span_with(offer, "listChanged", text_of("true")));
    }
    return message_of(bytes);
}

/* Gives the client a lazy server's answer, be it a kept one or a new one. */
static void give_answer(struct deferred *deferred, const struct message *request,
                        const struct message *answer)
{
    const bool is_greeting = message_calls(request, "initialize") && answer->result.size > 0;
    if (is_greeting)
        bytes_set(&deferred->handshake, request->params);
    if (asks_for_list(request) && answer->result.size > 0)
        note_list(deferred, request, answer);
    upstream_deliver(&deferred->upstream, is_greeting ? with_changing_lists(answer) : *answer);
}

static void keep(const struct deferred *deferred, const struct message *request,
                 const struct message *answer)
{
    if (!kept_save(scope_of(deferred, deferred->identity.data), request, answer,
                   deferred->server->redactor))
        upstream_warn(&deferred->upstream,
                      format("its answer to %s holds a secret's value, and so is not "
                             "kept; each session starts it to ask again",
                             text_label(span_string(request->method))));
}

/*
 * Keeps a lazy server's description. A list that has changed after a call may owe that to this
 * session, so it is forgotten instead, and the next session asks a fresh server.
 */
static void take_answer(struct deferred *deferred, struct message answer)
{
    const bool is_ours = text_starts_with(answer.id, deferred->own_id);
    const struct message request = queue_take(&deferred->unanswered, answer.id);
    if (request.bytes.size > 0)
        deferred->used_at = clock_seconds();
    if (is_lazy(deferred) && asks_for_description(&request)) {
        const bool has_changed = asks_for_list(&request) && answer.result.size > 0 &&
                                 note_list(deferred, &request, &answer);
        if (is_ours || !deferred->was_called)
            keep(deferred, &request, &answer);
        else if (has_changed)
            kept_forget(scope_of(deferred, deferred->identity.data), &request);
        /* In the stateless protocol, only a client that has subscribed is told of a change. */
        const struct text id = deferred->subscription.id;
        if (is_ours && has_changed && (id.size > 0 || deferred->handshake.size > 0))
            upstream_deliver(&deferred->upstream, message_list_changed(subject_of(&request), id));
    }
    if (!is_ours)
        give_answer(deferred, &request, &answer);
}

/* Empties the queue, and gives its messages in the arena. */
static string_list take_held(struct deferred *deferred)
{
    const string_list held = bytes_split(&deferred->held, '\0');
    bytes_free(&deferred->held);
    return held;
}

static void fail_held(struct deferred *deferred, struct failure failure)
{
    const string_list held = take_held(deferred);
    FOR_EACH(message, &held)
        upstream_fail(&deferred->upstream, message_of(text_of(*message)).id, failure);
}

/* Whether the request needs a capability that we have offered, and the real server has not. */
static bool server_lacks(const struct deferred *deferred, const struct message *request)
{
    return deferred->has_promised &&
           span_member(text_of(promised_capabilities), subject_of(request)).size > 0 &&
           span_member(bytes_text(&deferred->capabilities), subject_of(request)).size == 0;
}

/* A subscription to the lists must not keep a server awake, so it outlasts each of them. */
static bool adopt_subscription(struct deferred *deferred, const struct message *request)
{
    if (!message_calls(request, "subscriptions/listen") || deferred->subscription.id.size > 0)
        return false;
    const struct text wanted = span_member(request->params, "notifications");
    if (!span_is_object(wanted) || !span_is_empty(span_member(wanted, "resourceSubscriptions")))
        return false;
    deferred->subscription = message_copy(&deferred->subscription_bytes, *request);
    upstream_deliver(&deferred->upstream, message_acknowledgement(request));
    return true;
}

/* Tracks how a lazy server is used, to know when it is idle and which answers to keep. */
static void note_request(struct deferred *deferred, const struct message *request)
{
    if (message_calls(request, "ping") || adopt_subscription(deferred, request))
        return;
    const bool describes = asks_for_description(request);
    deferred->was_called |= !describes && !message_calls(request, "logging/setLevel");
    deferred->is_watched |= message_calls(request, "resources/subscribe");
    queue_add(&deferred->unanswered,
              describes ? *request : message_call(request->id, "call", text_of("")));
}

static void pass_on(struct deferred *deferred, struct message message)
{
    if (is_lazy(deferred) && message_is_request(&message))
        note_request(deferred, &message);
    if (queue_take(&deferred->unanswered, message_cancelled_id(&message)).bytes.size > 0)
        deferred->used_at = clock_seconds();
    if (message_is_request(&message) && server_lacks(deferred, &message))
        take_answer(deferred, stand_in_answer(&message));
    else
        upstream_send(deferred->server, message);
}

/*
 * Answers in the place of a lazy server that is not running, and returns false if the message needs
 * that server. Notifications are dropped, as they would mean nothing to the next process.
 */
static bool answer_for_sleeper(struct deferred *deferred, const struct message *message)
{
    if (!message_is_request(message) || adopt_subscription(deferred, message))
        return true;
    const struct message answer =
        message_calls(message, "logging/setLevel")
            ? stand_in_answer(message)
            : kept_find(scope_of(deferred, deferred->identity.data), message);
    if (answer.bytes.size > 0)
        give_answer(deferred, message, &answer);
    return answer.bytes.size > 0;
}

/* The lists are asked for ahead of the held calls, which might change them. */
static void continue_session(struct deferred *deferred)
{
    deferred->stage = SERVER_READY;
    deferred->used_at = clock_seconds();
    if (deferred->log_level.size > 0 && deferred->handshake.size > 0)
        pass_on(deferred, message_call(own_id(deferred, "level"), "logging/setLevel",
                                       bytes_text(&deferred->log_level)));
    if (deferred->subscription.id.size > 0)
        upstream_send(deferred->server, deferred->subscription);
    const string_list listed = bytes_split(&deferred->listed, '\0');
    FOR_EACH(request, &listed)
        pass_on(deferred, message_of(text_of(*request)));
}

static void dismiss_server(struct deferred *deferred)
{
    if (!deferred->server || deferred->stage == SERVER_LEAVING)
        return;
    deferred->stage = SERVER_LEAVING;
    deferred->server->stop_at = clock_seconds() + seconds_for_last_answers;
    upstream_end_input(deferred->server);
}

/* Only the answer to the latest question counts, so each has an id of its own. */
static void ask_for_roots(struct deferred *deferred)
{
    const struct text id = own_id(deferred, format("roots-%u", ++deferred->questions));
    deferred->roots_deadline = clock_seconds() + seconds_to_name_roots;
    upstream_deliver(&deferred->upstream, message_call(id, "roots/list", text_of("")));
}

/* NULL unless the root is local. Cursor gives a bare path, and some clients escape nothing. */
static const char *folder_of(struct text uri)
{
    if (text_starts_with(uri, "/"))
        return text_string(uri);
    if (!text_skip(&uri, "file:"))
        return NULL;
    if (!text_skip(&uri, "//localhost"))
        text_skip(&uri, "//");
    if (!text_starts_with(uri, "/"))
        return NULL;
    const char *path = url_unescape(uri);
    return path ? path : text_string(uri);
}

/* Takes the result of roots/list, which is empty after an error or silence. */
static void take_roots(struct deferred *deferred, struct text result)
{
    struct buffer folders = {0};
    FOR_EACH_SPAN(root, span_member(result, "roots")) {
        const char *folder = folder_of(span_string(span_member(root.value, "uri")));
        if (folder)
            buffer_add_terminated(&folders, folder);
    }
    deferred->roots_deadline = 0;
    if (text_equals(buffer_text(&folders), bytes_text(&deferred->folders)))
        return;
    bytes_set(&deferred->folders, buffer_text(&folders));
    dismiss_server(deferred);
    BYTES_FREE_ALL(&deferred->identity, &deferred->listed);
    if (deferred->has_listed)
        upstream_announce_lists(&deferred->upstream, text_of(""));
}

static bool has_due_messages(const struct deferred *deferred)
{
    return deferred->held.size > 0 && deferred->roots_deadline <= 0;
}

/* Gives the deadline at which a lazy server goes back to sleep. */
static double idle_at(const struct deferred *deferred)
{
    const double seconds = deferred->was_called ? deferred->idle_seconds : seconds_after_listing;
    const bool is_unused = deferred->stage == SERVER_READY && deferred->held.size == 0 &&
                           deferred->unanswered.size == 0 && !deferred->is_watched;
    return is_lazy(deferred) && is_unused && seconds > 0 ? deferred->used_at + seconds : 0;
}

/*
 * Acts on what has changed: it answers or passes on the held messages that need not wait any
 * longer, and dismisses a server that is idle or whose client has ended.
 */
static void advance(struct deferred *deferred)
{
    if (deadline_has_passed(deferred->roots_deadline))
        take_roots(deferred, text_of(""));
    while (has_due_messages(deferred) && is_lazy(deferred) &&
           (deferred->stage == SERVER_ABSENT || deferred->stage == SERVER_LEAVING)) {
        const struct message first = message_of(text_of(deferred->held.data));
        if (!answer_for_sleeper(deferred, &first))
            break;
        bytes_drop(&deferred->held, first.bytes.size + 1);
    }
    if (has_due_messages(deferred) && deferred->stage == SERVER_UNGREETED) {
        deferred->stage = SERVER_GREETING;
        upstream_send(deferred->server, message_call(own_id(deferred, "greeting"), "initialize",
                                                     bytes_text(&deferred->handshake)));
    }
    if (has_due_messages(deferred) && deferred->stage == SERVER_READY) {
        const string_list held = take_held(deferred);
        FOR_EACH(message, &held)
            pass_on(deferred, message_of(text_of(*message)));
    }
    /*
     * The client's roots come behind the held messages on stdin. So until then those do not count
     * as backlog, which would stop the reading.
     */
    deferred->upstream.backlog = (has_due_messages(deferred) ? deferred->held.size : 0) +
                                 (deferred->server ? deferred->server->backlog : 0);
    if (deadline_has_passed(idle_at(deferred)))
        dismiss_server(deferred);
    if (deferred->upstream.has_input_ended && deferred->held.size == 0) {
        dismiss_server(deferred);
        deferred->upstream.has_ended |= deferred->stage == SERVER_ABSENT;
    }
}

static void answer_handshake(struct deferred *deferred, const struct message *initialize)
{
    dismiss_server(deferred);
    deferred->has_promised = true;
    bytes_set(&deferred->handshake, initialize->params);
    struct text greeting = stand_in_greeting(initialize, promised_capabilities).result;
    const struct text instructions = kept_instructions(
        scope_of(deferred, deferred->deferral->entry), deferred->deferral->only_profile);
    if (instructions.size > 0)
        greeting = span_with(greeting, "instructions", instructions);
    upstream_deliver(&deferred->upstream, message_answer(initialize->id, "result", greeting));
}

static void hold(struct deferred *deferred, const struct message *message)
{
    /* A client that does not finish its handshake must still be asked before its first call. */
    if (deferred->has_promised && deferred->questions == 0)
        ask_for_roots(deferred);
    queue_add(&deferred->held, *message);
}

static void take_notification(struct deferred *deferred, const struct message *message)
{
    const bool is_handshake = message_calls(message, "notifications/initialized");
    const bool is_ours = deferred->has_promised;
    if (ids_match(deferred->subscription.id, message_cancelled_id(message)))
        deferred->subscription = no_message;
    if (is_ours && (is_handshake || message_calls(message, "notifications/roots/list_changed")))
        ask_for_roots(deferred);
    if (!(is_ours && is_handshake) && (deferred->stage == SERVER_READY || deferred->held.size > 0))
        hold(deferred, message);
}

/* The stateless protocol cannot ask for roots. Refused here, a client tries the handshake. */
static void take_request(struct deferred *deferred, const struct message *request)
{
    const bool asks_for_roots = !deferred->deferral->sleeper && message_is_greeting(request) &&
                                span_is_object(span_member(message_capabilities(request), "roots"));
    if (message_calls(request, "logging/setLevel"))
        bytes_set(&deferred->log_level, request->params);
    if (message_calls(request, "initialize") && asks_for_roots)
        answer_handshake(deferred, request);
    else if (asks_for_roots)
        upstream_deliver(&deferred->upstream,
                         message_error(request->id, RPC_METHOD_NOT_FOUND, "Method not found"));
    else if (message_calls(request, "ping") && deferred->stage != SERVER_READY)
        upstream_deliver(&deferred->upstream, stand_in_answer(request));
    else
        hold(deferred, request);
}

static void send_message(struct upstream *upstream, const struct message *message)
{
    struct deferred *deferred = (struct deferred *)upstream;
    const bool is_for_us =
        deferred->has_promised && text_starts_with(message->id, deferred->own_id);
    if (message_is_request(message))
        take_request(deferred, message);
    else if (!message_is_answer(message))
        take_notification(deferred, message);
    else if (!is_for_us && deferred->server)
        upstream_send(deferred->server, *message);
    else if (ids_match(message->id, own_id(deferred, format("roots-%u", deferred->questions))))
        take_roots(deferred, message->result);
    advance(deferred);
}

static void step(struct upstream *upstream, struct wait *wait)
{
    struct deferred *deferred = (struct deferred *)upstream;
    const double own_deadline = deadline_earlier(idle_at(deferred), deferred->roots_deadline);
    wait->deadline = deadline_earlier(wait->deadline, own_deadline);
    if (deferred->server)
        upstream_step(deferred->server, wait);
    else
        poll(wait->fds, wait->count, deadline_milliseconds(wait->deadline));
    advance(deferred);
}

/* A client whose input has ended can no longer name its roots. */
static void end_input(struct upstream *upstream)
{
    struct deferred *deferred = (struct deferred *)upstream;
    if (deferred->roots_deadline > 0)
        fail_held(deferred, (struct failure){{"the client ended before it had named its roots"}});
    advance(deferred);
}

static void stop(struct upstream *upstream)
{
    struct deferred *deferred = (struct deferred *)upstream;
    fail_held(deferred, failure_stopped);
    upstream_end_input(upstream);
    if (deferred->server)
        deferred->server->stop(deferred->server);
}

static void take_failure(void *context, struct text id, struct failure failure)
{
    struct deferred *deferred = context;
    queue_take(&deferred->unanswered, id);
    if (!text_starts_with(id, deferred->own_id) && !ids_match(deferred->subscription.id, id)) {
        upstream_fail(&deferred->upstream, id, failure);
    } else if (deferred->stage == SERVER_GREETING) {
        deferred->stage = SERVER_UNGREETED;
        fail_held(deferred, failure);
    }
}

static void take_greeting(struct deferred *deferred, const struct message *answer)
{
    if (answer->error.size > 0) {
        const char *cause =
            format("it refuses the handshake with the error %ld", message_error_code(answer));
        take_failure(deferred, answer->id, (struct failure){{cause, "`mcpconf check` says more"}});
        return;
    }
    const struct server_start *start = deferred->server->start;
    const struct message hello =
        message_call(answer->id, "initialize", bytes_text(&deferred->handshake));
    if (deferred->has_promised && !start->refusal.cause)
        kept_save_instructions(scope_of(deferred, deferred->deferral->entry),
                               span_member(answer->result, "instructions"),
                               start->result->inputs.profile.folder, start->workspace,
                               deferred->server->redactor);
    else if (is_lazy(deferred))
        keep(deferred, &hello, answer);
    bytes_set(&deferred->capabilities, span_member(answer->result, "capabilities"));
    upstream_send(deferred->server, message_notification("notifications/initialized"));
    continue_session(deferred);
}

static void take_message(void *context, const struct message *message)
{
    struct deferred *deferred = context;
    /* The client has its acknowledgement from us, and its subscription outlasts a server. */
    const bool acknowledges = message_calls(message, "notifications/subscriptions/acknowledged");
    if ((acknowledges || message_is_answer(message)) &&
        ids_match(deferred->subscription.id,
                  acknowledges ? message_meta(message, SUBSCRIPTION_KEY) : message->id))
        return;
    if (!message_is_answer(message))
        upstream_deliver(&deferred->upstream, *message);
    else if (deferred->stage == SERVER_GREETING && text_starts_with(message->id, deferred->own_id))
        take_greeting(deferred, message);
    else
        take_answer(deferred, *message);
}

static void take_warning(void *upstream, const char *sentence)
{
    upstream_warn(upstream, sentence);
}

/* Any but a lazy server takes the bridge with it when it ends unasked, as if exec had become it. */
static void forget_server(struct deferred *deferred)
{
    const bool was_dismissed = deferred->stage == SERVER_LEAVING;
    deferred->upstream.wait_status = is_lazy(deferred) ? 0 : deferred->server->wait_status;
    if (!was_dismissed)
        fail_held(deferred, (struct failure){{"it has ended"}, FAILURE_ENDED});
    deferred->upstream.has_input_ended |= !was_dismissed && !is_lazy(deferred);
    deferred->stage = SERVER_ABSENT;
    deferred->server = NULL;
    deferred->was_called = deferred->is_watched = false;
    bytes_free(&deferred->unanswered);
}

static void adopt_settings(struct deferred *deferred, const struct server_start *start)
{
    bytes_set(&deferred->identity, text_of(start->lazy_identity ? start->lazy_identity : ""));
    deferred->idle_seconds = start->idle_seconds;
}

/* Each server lives in an arena of its own, which ends with it. */
static int run_server(void *context)
{
    struct deferred *deferred = context;
    const string_list folders = bytes_split(&deferred->folders, '\0');
    const struct server_start start =
        deferred->deferral->find(&folders, !is_lazy(deferred), deferred->deferral->context);
    struct fault fault = {0};
    struct upstream *server = deferred->server =
        start.sleeps ? NULL : upstream_open(&start, false, &fault);
    deferred->has_listed = true;
    if (!server && !start.sleeps) {
        fail_held(deferred, (struct failure){fault});
        deferred->upstream.wait_status = W_EXITCODE(1, 0);
        return 0;
    }
    adopt_settings(deferred, &start);
    if (server) {
        server->client = (struct receiver){take_message, take_failure, take_warning, deferred};
        deferred->stage = SERVER_UNGREETED;
        if (deferred->handshake.size == 0)
            continue_session(deferred);
        advance(deferred);
        while (bridge_ending(deferred->bridge) >= 0 && !server->has_ended)
            bridge_step(deferred->bridge);
        forget_server(deferred);
    }
    advance(deferred);
    return 0;
}

static void release(struct upstream *upstream)
{
    struct deferred *deferred = (struct deferred *)upstream;
    BYTES_FREE_ALL(&deferred->folders, &deferred->held, &deferred->handshake, &deferred->log_level,
                   &deferred->subscription_bytes, &deferred->listed, &deferred->identity,
                   &deferred->capabilities, &deferred->unanswered);
}

int deferred_run(const struct deferral *deferral, const char *server, warning_printer *warn,
                 int *wait_status)
{
    struct deferred *deferred = upstream_new(
        sizeof *deferred, (struct upstream){send_message, step, end_input, stop, release});
    struct upstream *upstream = &deferred->upstream;
    deferred->deferral = deferral;
    deferred->own_id = format("\"mcpconf-%d-", getpid());
    deferred->bridge = bridge_open(upstream, server, warn);
    if (deferral->sleeper)
        adopt_settings(deferred, deferral->sleeper);
    int error = 0;
    while (error == 0 && bridge_has_work(deferred->bridge)) {
        if (has_due_messages(deferred))
            error = arena_run(run_server, deferred);
        else
            bridge_step(deferred->bridge);
        upstream->has_ended |= upstream->has_input_ended && deferred->held.size == 0;
    }
    *wait_status = upstream->wait_status;
    return error < 0 ? error : bridge_ending(deferred->bridge);
}
