#include "core/relay/deferred.h"

#include "core/system/child.h"
#include "core/relay/roots.h"
#include "core/relay/stand_in.h"

static const double seconds_for_last_answers = 3;

static const char greeting_id[] = "\"mcpconf-greeting\"";

/* The server is not known yet, so all is promised. The stand-in answers for what it then lacks. */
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

struct deferred {
    struct upstream upstream;
    struct receiver receiver; /* the server's */
    struct bridge *bridge;
    server_opener *open;
    void *context;
    struct roots roots;
    struct bytes handshake; /* the params of the initialize that we answered, if we did */
    struct bytes held;      /* the client's messages, each ending in NUL */
    bool has_listed;        /* the client may have a list from before a change of roots */
    bool has_input_ended;

    enum server_stage stage;
    struct upstream *server;
    struct relay *relay;
    struct bytes capabilities; /* from its answer to that handshake */
    double stop_at;
};

static void tell_client(const struct deferred *deferred, struct message message)
{
    deferred->upstream.receiver->message(deferred->upstream.receiver, &message);
}

static void tell_server(const struct deferred *deferred, struct message message)
{
    relay_send(deferred->relay, &message);
}

static struct message notification(const char *method)
{
    return message_call(text_of(""), method, text_of(""));
}

/* Gives them in the arena. */
static struct text take_held(struct deferred *deferred)
{
    const struct text held = {text_string(bytes_text(&deferred->held)), deferred->held.size};
    bytes_free(&deferred->held);
    return held;
}

static void fail_held(struct deferred *deferred, const struct failure *failure)
{
    struct receiver *client = deferred->upstream.receiver;
    for (struct text rest = take_held(deferred); rest.size > 0;) {
        const struct message message = message_of(text_take_until(&rest, '\0'));
        if (message_is_request(&message))
            client->failure(client, message.id, failure);
    }
}

/* A method's first word names the capability that it needs. */
static bool server_lacks(const struct deferred *deferred, const struct message *request)
{
    struct text method = span_string(request->method);
    const char *word = text_string(text_take_until(&method, '/'));
    const char *capability = strcmp(word, "completion") == 0 ? "completions" : word;
    return deferred->handshake.size > 0 &&
           span_member(text_of(promised_capabilities), capability).size > 0 &&
           span_member(bytes_text(&deferred->capabilities), capability).size == 0;
}

static void pass_on(const struct deferred *deferred, struct message message)
{
    if (message_is_request(&message) && server_lacks(deferred, &message))
        tell_client(deferred, stand_in_answer(&message));
    else
        tell_server(deferred, message);
}

static void dismiss_server(struct deferred *deferred)
{
    if (deferred->stage == SERVER_ABSENT || deferred->stage == SERVER_LEAVING)
        return;
    deferred->stage = SERVER_LEAVING;
    deferred->stop_at = clock_seconds() + seconds_for_last_answers;
    relay_end_input(deferred->relay);
}

static void change_folders(struct deferred *deferred)
{
    dismiss_server(deferred);
    for (const char *const *list = NAMES("tools", "prompts", "resources");
         *list && deferred->has_listed; list++)
        tell_client(deferred, notification(format("notifications/%s/list_changed", *list)));
}

static bool has_due_messages(const struct deferred *deferred)
{
    return deferred->held.size > 0 && deferred->roots.deadline <= 0;
}

/* Does whatever the held messages no longer have to wait for. */
static void advance(struct deferred *deferred)
{
    if (deadline_has_passed(deferred->roots.deadline) && roots_give_up(&deferred->roots))
        change_folders(deferred);
    if (has_due_messages(deferred) && deferred->stage == SERVER_UNGREETED) {
        deferred->stage = SERVER_GREETING;
        tell_server(deferred, message_call(text_of(greeting_id), "initialize",
                                           bytes_text(&deferred->handshake)));
    }
    if (has_due_messages(deferred) && deferred->stage == SERVER_READY)
        for (struct text rest = take_held(deferred); rest.size > 0;)
            pass_on(deferred, message_of(text_take_until(&rest, '\0')));
    if (deferred->has_input_ended && deferred->held.size == 0) {
        dismiss_server(deferred);
        deferred->upstream.has_ended |= deferred->stage == SERVER_ABSENT;
    }
}

static void answer_handshake(struct deferred *deferred, const struct message *initialize)
{
    dismiss_server(deferred);
    bytes_set(&deferred->handshake, initialize->params);
    tell_client(deferred, stand_in_greeting(initialize, promised_capabilities));
}

static void hold(struct deferred *deferred, const struct message *message)
{
    /* A client that does not finish its handshake must still be asked before its first call. */
    if (deferred->handshake.size > 0 && deferred->roots.questions == 0)
        tell_client(deferred, roots_ask(&deferred->roots));
    bytes_append(&deferred->held, message->bytes);
    bytes_append(&deferred->held, (struct text){"", 1});
}

static void take_notification(struct deferred *deferred, const struct message *message)
{
    const bool is_handshake = message_calls(message, "notifications/initialized");
    const bool is_ours = deferred->handshake.size > 0;
    if (is_ours && (is_handshake || message_calls(message, "notifications/roots/list_changed")))
        tell_client(deferred, roots_ask(&deferred->roots));
    if (!(is_ours && is_handshake) && (deferred->stage == SERVER_READY || deferred->held.size > 0))
        hold(deferred, message);
}

/* The stateless protocol has no way to ask for roots. Refused here, a client tries the handshake.
 */
static void take_request(struct deferred *deferred, const struct message *request)
{
    if (message_calls(request, "initialize") && roots_are_offered(request))
        answer_handshake(deferred, request);
    else if (message_calls(request, "server/discover") && roots_are_offered(request))
        tell_client(deferred, message_error(request->id, RPC_METHOD_NOT_FOUND, "Method not found"));
    else if (message_calls(request, "ping") && deferred->stage != SERVER_READY)
        tell_client(deferred, stand_in_answer(request));
    else
        hold(deferred, request);
}

static void send_message(struct upstream *upstream, const struct message *message)
{
    struct deferred *deferred = (struct deferred *)upstream;
    if (message_is_request(message))
        take_request(deferred, message);
    else if (!message_is_answer(message))
        take_notification(deferred, message);
    else if (!roots_is_answer(message) && deferred->relay)
        tell_server(deferred, *message);
    else if (roots_take_answer(&deferred->roots, message))
        change_folders(deferred);
    advance(deferred);
}

static void step(struct upstream *upstream, struct wait wait)
{
    struct deferred *deferred = (struct deferred *)upstream;
    if (deadline_has_passed(deferred->stop_at)) {
        deferred->stop_at = 0;
        deferred->server->stop(deferred->server);
    }
    wait.deadline = deadline_earlier(wait.deadline,
                                     deadline_earlier(deferred->roots.deadline, deferred->stop_at));
    if (!deferred->relay)
        poll(wait.fds, wait.count, deadline_milliseconds(wait.deadline));
    else if (!relay_step(deferred->relay, wait))
        arena_exhausted();
    advance(deferred);
}

/* The answer to our question can no longer come. */
static void end_input(struct upstream *upstream)
{
    struct deferred *deferred = (struct deferred *)upstream;
    deferred->has_input_ended = true;
    if (deferred->roots.deadline > 0)
        fail_held(deferred, &(struct failure){{"the client ended before it had named its roots"}});
    advance(deferred);
}

static void stop(struct upstream *upstream)
{
    struct deferred *deferred = (struct deferred *)upstream;
    fail_held(deferred, &failure_stopped);
    end_input(upstream);
    if (deferred->server)
        deferred->server->stop(deferred->server);
}

static struct deferred *deferred_of(struct receiver *receiver)
{
    return (struct deferred *)((char *)receiver - offsetof(struct deferred, receiver));
}

static void take_failure(struct receiver *receiver, struct text id, const struct failure *failure)
{
    struct deferred *deferred = deferred_of(receiver);
    if (!text_is(id, greeting_id)) {
        deferred->upstream.receiver->failure(deferred->upstream.receiver, id, failure);
    } else if (deferred->stage == SERVER_GREETING) {
        deferred->stage = SERVER_UNGREETED;
        fail_held(deferred, failure);
    }
}

static void take_greeting(struct deferred *deferred, const struct message *answer)
{
    const struct failure refusal = {
        {format("it refuses the handshake with the error %ld", message_error_code(answer)),
         "`mcpconf check` says more"}};
    if (answer->error.size > 0) {
        take_failure(&deferred->receiver, answer->id, &refusal);
        return;
    }
    bytes_set(&deferred->capabilities, span_member(answer->result, "capabilities"));
    deferred->stage = SERVER_READY;
    tell_server(deferred, notification("notifications/initialized"));
}

static void take_message(struct receiver *receiver, const struct message *message)
{
    struct deferred *deferred = deferred_of(receiver);
    if (!message_is_answer(message) || !text_is(message->id, greeting_id))
        tell_client(deferred, *message);
    else if (deferred->stage == SERVER_GREETING)
        take_greeting(deferred, message);
}

static void take_warning(struct receiver *receiver, const char *sentence)
{
    struct receiver *client = deferred_of(receiver)->upstream.receiver;
    client->warning(client, sentence);
}

/* A server that ends unasked takes the bridge with it, as it would if exec had become it. */
static void forget_server(struct deferred *deferred)
{
    deferred->upstream.wait_status = deferred->server->wait_status;
    if (deferred->stage != SERVER_LEAVING) {
        fail_held(deferred, &(struct failure){{"it has ended"}, FAILURE_ENDED});
        deferred->has_input_ended = true;
    }
    deferred->stage = SERVER_ABSENT;
    deferred->server = NULL;
    deferred->relay = NULL;
    deferred->stop_at = 0;
}

/* Each server lives in an arena of its own, which ends with it. */
static int run_server(void *context)
{
    struct deferred *deferred = context;
    const string_list folders = roots_folders(&deferred->roots);
    const struct opened_server opened = deferred->open(&folders, deferred->context);
    deferred->has_listed = true;
    if (!opened.upstream) {
        fail_held(deferred, &(struct failure){opened.fault});
        return 0;
    }
    deferred->server = opened.upstream;
    deferred->relay = relay_open(opened.upstream, opened.filter, &deferred->receiver);
    deferred->stage = deferred->handshake.size > 0 ? SERVER_UNGREETED : SERVER_READY;
    advance(deferred);
    int error = 0;
    while (error == 0 && !opened.upstream->has_ended)
        error = bridge_step(deferred->bridge);
    forget_server(deferred);
    return error;
}

static void release_deferred(void *resource)
{
    struct deferred *deferred = resource;
    struct bytes *const all[] = {&deferred->roots.folders, &deferred->handshake, &deferred->held,
                                 &deferred->capabilities};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        bytes_free(all[i]);
}

int deferred_run(const struct bridge_settings *settings, server_opener *open, void *context,
                 int *wait_status)
{
    struct deferred *deferred = arena_resource(sizeof *deferred, release_deferred);
    *deferred = (struct deferred){{send_message, step, end_input, stop},
                                  {take_message, take_failure, take_warning},
                                  .open = open,
                                  .context = context};
    int error = bridge_open(&deferred->upstream, settings, &deferred->bridge);
    while (error == 0 && bridge_has_work(deferred->bridge)) {
        error = has_due_messages(deferred) ? arena_run(run_server, deferred)
                                           : bridge_step(deferred->bridge);
        deferred->upstream.has_ended |= deferred->has_input_ended && deferred->held.size == 0;
    }
    *wait_status = deferred->upstream.wait_status;
    return error < 0 ? error : bridge_signal(deferred->bridge);
}
