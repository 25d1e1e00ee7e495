#include "core/relay/upstream.h"

#include <stdlib.h>

/* The official clients give a server this long between closing its stdin and SIGTERM. */
static const double seconds_to_leave = 2;

/* A probe allows less than the bridge, since many servers are checked at once. */
enum { LIMIT_PROBED_BYTES = 16 * MEBIBYTE };

const struct failure failure_stopped = {{"the bridge was told to end before the answer came"}};

const char *failure_sentence(struct failure failure)
{
    const struct fault fault = failure.fault;
    return fault.cure ? format("%s; %s", fault.cause, fault.cure) : fault.cause;
}

struct open_request {
    TAILQ_ENTRY(open_request) link;
    bool is_filtered; /* It asks for the tools, and there is a filter. */
    struct text id;
    char id_bytes[];
};

/* Removes the request, and gives a copy of its id in the arena. */
static struct text forget(struct upstream *upstream, struct open_request *request)
{
    const struct text id = text_of(text_string(request->id));
    TAILQ_REMOVE(&upstream->requests, request, link);
    free(request);
    return id;
}

/* Two large ids can round to the same double, so one with the very same bytes is preferred. */
static struct open_request *find(const struct upstream *upstream, struct text id)
{
    struct open_request *request, *similar = NULL;
    TAILQ_FOREACH(request, &upstream->requests, link) {
        if (text_equals(request->id, id))
            return request;
        if (!similar && ids_match(request->id, id))
            similar = request;
    }
    return similar;
}

/* Takes a tool or a call's params. A name that is no string, or holds a NUL, cannot be matched. */
static bool passes_filter(struct text object, void *context)
{
    const struct upstream *upstream = context;
    const struct text name = span_member(object, "name");
    const struct text tool = span_string(name);
    if (upstream->lists_login_tool && text_is(tool, LOGIN_TOOL))
        return true;
    return span_is_string(name) && !memchr(tool.data, '\0', tool.size) &&
           tool_filter_allows(&upstream->filter, text_string(tool));
}

void upstream_send(struct upstream *upstream, struct message message)
{
    const bool has_filter = tool_filter_is_set(&upstream->filter);
    struct open_request *request = NULL;
    if (message_is_request(&message)) {
        request = heap_alloc(sizeof *request + message.id.size);
        request->id = (struct text){memcpy(request->id_bytes, message.id.data, message.id.size),
                                    message.id.size};
        request->is_filtered = has_filter && message_calls(&message, "tools/list");
        TAILQ_INSERT_TAIL(&upstream->requests, request, link);
    } else {
        struct open_request *cancelled = find(upstream, message_cancelled_id(&message));
        if (cancelled)
            forget(upstream, cancelled);
    }
    if (!has_filter || !message_calls(&message, "tools/call") ||
        passes_filter(message.params, upstream)) {
        upstream->send(upstream, &message);
    } else if (request) {
        const char *tool = text_label(span_string(span_member(message.params, "name")));
        const char *said =
            format("mcpconf: the tool \"%s\" is hidden by this server's filter", tool);
        const struct message refusal =
            message_error(forget(upstream, request), RPC_INVALID_PARAMS, said);
        upstream->client.message(upstream->client.context, &refusal);
    }
}

void upstream_step(struct upstream *upstream, struct wait *wait)
{
    if (upstream->has_input_ended && TAILQ_EMPTY(&upstream->requests))
        upstream->stop_at = deadline_earlier(upstream->stop_at, clock_seconds() + seconds_to_leave);
    if (deadline_has_passed(upstream->stop_at))
        upstream->stop(upstream);
    else
        wait->deadline = deadline_earlier(wait->deadline, upstream->stop_at);
    upstream->step(upstream, wait);
}

void upstream_end_input(struct upstream *upstream)
{
    upstream->has_input_ended = true;
    upstream->end_input(upstream);
}

static void release_upstream(void *resource)
{
    struct upstream *upstream = resource;
    for (struct open_request *next, *at = TAILQ_FIRST(&upstream->requests); at; at = next) {
        next = TAILQ_NEXT(at, link);
        free(at);
    }
    if (upstream->release)
        upstream->release(upstream);
}

void *upstream_new(size_t size, struct upstream given)
{
    struct upstream *upstream = arena_resource(size, release_upstream);
    *upstream = given;
    TAILQ_INIT(&upstream->requests);
    upstream->limit = given.is_probed ? LIMIT_PROBED_BYTES : LIMIT_MESSAGE_BYTES;
    upstream->redactor = given.start ? start_redactor(given.start) : NULL;
    if (given.start && !given.is_probed)
        upstream->filter = given.start->filter;
    return upstream;
}

struct upstream *upstream_open(const struct server_start *start, bool is_probed,
                               struct fault *fault)
{
    struct upstream *local;
    if (start->kind == START_LOCAL)
        return local_open(start, is_probed, &local, fault) < 0 ? NULL : local;
    if (start->kind == START_REMOTE)
        return remote_open(start, is_probed, fault);
    *fault = (struct fault){start->refusal.cause, start->refusal.cure};
    return start->kind == START_REFUSED ? NULL : stand_in_open(start);
}

void upstream_deliver(struct upstream *upstream, struct message message)
{
    if (message_is_answer(&message) && message.id.size > 0) {
        struct open_request *request = find(upstream, message.id);
        if (!request)
            return;
        if (request->is_filtered)
            message = message_keep_tools(&message, passes_filter, upstream);
        const struct text id = forget(upstream, request);
        if (!text_equals(id, message.id))
            message = message_of(span_replace(message.bytes, message.id, id));
    }
    upstream->client.message(upstream->client.context, &message);
}

void upstream_announce_lists(struct upstream *upstream, struct text subscription_id)
{
    for (const char *const *list = NAMES("tools", "prompts", "resources"); *list; list++)
        upstream_deliver(upstream, message_list_changed(*list, subscription_id));
}

void upstream_fail(struct upstream *upstream, struct text id, struct failure failure)
{
    struct open_request *request = find(upstream, id);
    if (request)
        upstream->client.failure(upstream->client.context, forget(upstream, request), failure);
}

void upstream_fail_all(struct upstream *upstream, struct failure failure)
{
    for (struct open_request *next, *at = TAILQ_FIRST(&upstream->requests); at; at = next) {
        next = TAILQ_NEXT(at, link);
        upstream->client.failure(upstream->client.context, forget(upstream, at), failure);
    }
}

void upstream_warn(const struct upstream *upstream, const char *sentence)
{
    upstream->client.warning(upstream->client.context, sentence);
}
