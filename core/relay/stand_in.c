#include "core/relay/stand_in.h"

#include "core/http/headers.h"
#include "core/relay/routing.h"

#define SERVER_INFO "{\"name\":\"mcpconf\",\"version\":\"" MCPCONF_VERSION "\"}"

/* Some clients take a server without this capability for a broken one. */
static const char own_capabilities[] = "{\"tools\":{}}";

/* Every result of the stateless protocol has a type, and a list says how long it may be cached. */
static const char stateless_members[] =
    "\"resultType\":\"complete\",\"ttlMs\":0,\"cacheScope\":\"private\","
    "\"_meta\":{\"io.modelcontextprotocol/serverInfo\":" SERVER_INFO "}";

static const struct {
    const char *method;
    const char *members;
} empty_results[] = {
    {"ping", ""},
    {"logging/setLevel", ""},
    {"tools/list", "\"tools\":[]"},
    {"prompts/list", "\"prompts\":[]"},
    {"resources/list", "\"resources\":[]"},
    {"resources/templates/list", "\"resourceTemplates\":[]"},
    {"completion/complete", "\"completion\":{\"values\":[]}"},
};

static struct message result_with(const struct message *request, const char *members)
{
    const bool is_stateless = routing_version(request).size > 0;
    const char *result = format("{%s%s%s}", members, is_stateless && members[0] ? "," : "",
                                is_stateless ? stateless_members : "");
    return message_answer(request->id, "result", text_of(result));
}

static const char *version_or(struct text version, const char *usual)
{
    return format("\"%s\"", header_name_is_valid(version) ? text_string(version) : usual);
}

struct message stand_in_greeting(const struct message *initialize, const char *capabilities)
{
    const struct text version = span_string(span_member(initialize->params, "protocolVersion"));
    return result_with(initialize,
                       format("\"protocolVersion\":%s,\"capabilities\":%s,\"serverInfo\":%s",
                              version_or(version, HANDSHAKE_VERSION), capabilities, SERVER_INFO));
}

struct message stand_in_answer(const struct message *request)
{
    if (message_calls(request, "initialize"))
        return stand_in_greeting(request, own_capabilities);
    if (message_calls(request, "server/discover"))
        return result_with(request, format("\"supportedVersions\":[%s],\"capabilities\":%s",
                                           version_or(routing_version(request), STATELESS_VERSION),
                                           own_capabilities));
    for (size_t i = 0; i < COUNT_OF(empty_results); i++)
        if (message_calls(request, empty_results[i].method))
            return result_with(request, empty_results[i].members);
    if (message_calls(request, "tools/call"))
        return message_error(request->id, RPC_INVALID_PARAMS,
                             "mcpconf: this server has no tools here; `mcpconf ls` says why");
    return message_error(request->id, RPC_METHOD_NOT_FOUND, "Method not found");
}

static void send_message(struct upstream *upstream, const struct message *message)
{
    if (!message_is_request(message))
        return;
    const struct message answer = stand_in_answer(message);
    upstream->receiver->message(upstream->receiver, &answer);
}

static void step(struct upstream *upstream, struct wait wait)
{
    if (!upstream->has_ended)
        poll(wait.fds, wait.count, deadline_milliseconds(wait.deadline));
}

static void end(struct upstream *upstream)
{
    upstream->has_ended = true;
}

struct upstream *stand_in_open(void)
{
    return arena_copy(&(struct upstream){send_message, step, end, end}, sizeof(struct upstream));
}
