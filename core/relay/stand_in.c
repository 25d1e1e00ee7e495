#include "core/relay/stand_in.h"

#include "core/base/json.h"
#include "core/http/headers.h"

/* Some clients take a server without this capability for a broken one. */
static const char own_capabilities[] = "{\"tools\":{}}";

static const char login_capabilities[] =
    "{\"tools\":{\"listChanged\":true},"
    "\"prompts\":{\"listChanged\":true},\"resources\":{\"listChanged\":true}}";

/* Every result of the stateless protocol has a type, and a list says how long it may be cached. */
static const char stateless_members[] =
    "{\"resultType\":\"complete\",\"ttlMs\":0,\"cacheScope\":\"private\","
    "\"_meta\":{\"io.modelcontextprotocol/serverInfo\":" OWN_INFO "}}";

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

struct message stand_in_complete(const struct message *answer)
{
    struct text result = answer->result;
    FOR_EACH_SPAN(member, text_of(stateless_members)) {
        const char *key = text_string(span_string(member.key));
        if (span_is_object(result) && span_member(result, key).size == 0)
            result = span_with(result, key, member.value);
    }
    return message_answer(answer->id, "result", result);
}

static struct message result_with(const struct message *request, const char *members)
{
    const struct message answer =
        message_answer(request->id, "result", text_of(format("{%s}", members)));
    return message_version(request).size > 0 ? stand_in_complete(&answer) : answer;
}

static const char *version_or(struct text version, const char *usual)
{
    return format("\"%s\"", header_name_is_valid(version) ? text_string(version) : usual);
}

struct message stand_in_greeting(const struct message *request, const char *capabilities)
{
    if (message_calls(request, "server/discover"))
        return result_with(request, format("\"supportedVersions\":[%s],\"capabilities\":%s",
                                           version_or(message_version(request), STATELESS_VERSION),
                                           capabilities));
    const struct text version = span_string(span_member(request->params, "protocolVersion"));
    return result_with(request,
                       format("\"protocolVersion\":%s,\"capabilities\":%s,\"serverInfo\":%s",
                              version_or(version, HANDSHAKE_VERSION), capabilities, OWN_INFO));
}

struct message stand_in_answer(const struct message *request)
{
    if (message_is_greeting(request))
        return stand_in_greeting(request, own_capabilities);
    for (size_t i = 0; i < COUNT_OF(empty_results); i++)
        if (message_calls(request, empty_results[i].method))
            return result_with(request, empty_results[i].members);
    if (message_calls(request, "tools/call"))
        return message_error(request->id, RPC_INVALID_PARAMS,
                             "mcpconf: this server has no tools here; `mcpconf ls` says why");
    return message_error(request->id, RPC_METHOD_NOT_FOUND, "Method not found");
}

struct message stand_in_for_login(const struct message *request, const char *cure)
{
    if (message_is_greeting(request))
        return stand_in_greeting(request, login_capabilities);
    if (message_calls(request, "subscriptions/listen"))
        return message_acknowledgement(request);
    if (!message_calls(request, "tools/list"))
        return stand_in_answer(request);
    const char *description =
        format("This server's tools appear once the user has logged in. Tell the user: %s", cure);
    const json_t *tools = json_pack("[{ss so s{ss}}]", "name", LOGIN_TOOL, "description",
                                    json_from_label(description), "inputSchema", "type", "object");
    return result_with(request, format("\"tools\":%s", json_line(tools)));
}

static void send_message(struct upstream *upstream, const struct message *message)
{
    if (message_is_request(message))
        upstream_deliver(upstream, stand_in_answer(message));
}

static void step(struct upstream *upstream, struct wait *wait)
{
    if (!upstream->has_ended)
        poll(wait->fds, wait->count, deadline_milliseconds(wait->deadline));
}

static void end(struct upstream *upstream)
{
    upstream->has_ended = true;
}

struct upstream *stand_in_open(const struct server_start *start)
{
    return upstream_new(sizeof(struct upstream),
                        (struct upstream){send_message, step, end, end, .start = start});
}
