#include "core/relay/relay.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "core/system/child.h"

/* What the official clients give a server between closing its stdin and SIGTERM. */
static const double seconds_to_leave = 2;

struct open_request {
    TAILQ_ENTRY(open_request) link;
    bool lists_tools;
    struct text id;
    char id_bytes[];
};

struct relay {
    struct receiver receiver; /* the upstream's */
    struct receiver *client;
    struct upstream *upstream;
    const struct tool_filter *filter;
    TAILQ_HEAD(, open_request) requests;
    bool has_input_ended;
    double stop_at;
};

static void remember(struct relay *relay, const struct message *message)
{
    struct open_request *request = malloc(sizeof *request + message->id.size);
    if (!request)
        arena_exhausted();
    memcpy(request->id_bytes, message->id.data, message->id.size);
    request->id = (struct text){request->id_bytes, message->id.size};
    TAILQ_INSERT_TAIL(&relay->requests, request, link);
    request->lists_tools = message_calls(message, "tools/list");
}

/* Gives the id in the arena. */
static struct text forget(struct relay *relay, struct open_request *request)
{
    const struct text id = {text_string(request->id), request->id.size};
    TAILQ_REMOVE(&relay->requests, request, link);
    free(request);
    return id;
}

/* Two large numbers can round to one double, so the same bytes come first. */
static struct open_request *find(const struct relay *relay, struct text id)
{
    struct open_request *request, *similar = NULL;
    TAILQ_FOREACH(request, &relay->requests, link) {
        if (text_equals(request->id, id))
            return request;
        if (!similar && ids_match(request->id, id))
            similar = request;
    }
    return similar;
}

static void take_answer(struct relay *relay, struct message answer)
{
    struct open_request *request = find(relay, answer.id);
    if (!request)
        return;
    if (request->lists_tools)
        answer = filter_tool_list(relay->filter, &answer);
    const struct text id = forget(relay, request);
    if (!text_equals(id, answer.id))
        answer = message_of(span_replace(answer.bytes, answer.id, id));
    relay->client->message(relay->client, &answer);
}

static void take_message(struct receiver *receiver, const struct message *message)
{
    struct relay *relay = (struct relay *)receiver;
    if (message_is_answer(message) && message->id.size > 0)
        take_answer(relay, *message);
    else
        relay->client->message(relay->client, message);
}

static void take_failure(struct receiver *receiver, struct text id, const struct failure *failure)
{
    struct relay *relay = (struct relay *)receiver;
    struct open_request *next, *request = find(relay, id);
    if (request)
        relay->client->failure(relay->client, forget(relay, request), failure);
    for (request = id.size == 0 ? TAILQ_FIRST(&relay->requests) : NULL; request; request = next) {
        next = TAILQ_NEXT(request, link);
        relay->client->failure(relay->client, forget(relay, request), failure);
    }
}

static void take_warning(struct receiver *receiver, const char *sentence)
{
    struct receiver *client = ((struct relay *)receiver)->client;
    client->warning(client, sentence);
}

static void release_relay(void *resource)
{
    struct relay *relay = resource;
    for (struct open_request *next, *request = TAILQ_FIRST(&relay->requests); request;
         request = next) {
        next = TAILQ_NEXT(request, link);
        free(request);
    }
}

struct relay *relay_open(struct upstream *upstream, const struct tool_filter *filter,
                         struct receiver *client)
{
    struct relay *relay = arena_resource(sizeof *relay, release_relay);
    *relay = (struct relay){{take_message, take_failure, take_warning}, client, upstream, filter};
    TAILQ_INIT(&relay->requests);
    upstream->receiver = &relay->receiver;
    return relay;
}

static void refuse_hidden_tool(const struct relay *relay, const struct message *call)
{
    const char *tool = text_label(span_string(span_member(call->params, "name")));
    const struct message refusal =
        message_error(call->id, RPC_INVALID_PARAMS,
                      format("mcpconf: the tool \"%s\" is hidden by this server's filter", tool));
    if (message_is_request(call))
        relay->client->message(relay->client, &refusal);
}

void relay_send(struct relay *relay, const struct message *message)
{
    if (filter_forbids(relay->filter, message)) {
        refuse_hidden_tool(relay, message);
        return;
    }
    struct open_request *cancelled =
        message_is_request(message) ? NULL : find(relay, message_cancelled_id(message));
    if (cancelled)
        forget(relay, cancelled);
    if (message_is_request(message))
        remember(relay, message);
    relay->upstream->send(relay->upstream, message);
}

struct turn {
    struct relay *relay;
    struct wait wait;
};

static int take_turn(void *context)
{
    struct turn *turn = context;
    struct relay *relay = turn->relay;
    if (relay->has_input_ended && relay->stop_at <= 0 && TAILQ_EMPTY(&relay->requests))
        relay->stop_at = clock_seconds() + seconds_to_leave;
    if (deadline_has_passed(relay->stop_at))
        relay->upstream->stop(relay->upstream);
    else
        turn->wait.deadline = deadline_earlier(turn->wait.deadline, relay->stop_at);
    relay->upstream->step(relay->upstream, turn->wait);
    return 0;
}

bool relay_step(struct relay *relay, struct wait wait)
{
    return arena_run(take_turn, &(struct turn){relay, wait}) == 0;
}

void relay_end_input(struct relay *relay)
{
    relay->has_input_ended = true;
    relay->upstream->end_input(relay->upstream);
}
