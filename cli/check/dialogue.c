#include "cli/check/dialogue.h"

#include "core/base/json.h"

/* The last version with a handshake, which a server answers with its own; and the first with none.
 */
static const char handshake_version[] = "2025-11-25";
static const char stateless_version[] = "2026-07-28";

enum { MOST_PAGES = 1000, METHOD_NOT_FOUND = -32601 };

struct dialogue {
    struct wire *wire;
    json_int_t last_id;
    json_t *envelope; /* in the stateless version, what each request carries */
};

static json_t *own_name(void)
{
    return json_pack("{ss ss}", "name", "mcpconf", "version", MCPCONF_VERSION);
}

/* We offer nothing, but a server may wait for the answer to a ping. */
static bool answer(struct wire *wire, const json_t *request)
{
    json_t *reply = json_pack("{ss sO}", "jsonrpc", "2.0", "id", json_object_get(request, "id"));
    if (text_is(json_text(json_object_get(request, "method")), "ping"))
        json_object_set(reply, "result", json_object());
    else
        json_object_set(reply, "error",
                        json_pack("{si ss}", "code", METHOD_NOT_FOUND, "message", "not offered"));
    return wire->send(wire, reply);
}

static json_t *ask(struct dialogue *dialogue, const char *method, json_t *parameters)
{
    struct wire *wire = dialogue->wire;
    if (dialogue->envelope)
        json_object_set(parameters, "_meta", dialogue->envelope);
    if (!wire->send(wire, json_pack("{ss sI ss sO}", "jsonrpc", "2.0", "id", ++dialogue->last_id,
                                    "method", method, "params", parameters)))
        return NULL;
    for (const json_t *message; (message = wire->receive(wire));) {
        const json_t *id = json_object_get(message, "id");
        const bool is_servers_own = json_object_get(message, "method") != NULL;
        if (is_servers_own && id && !answer(wire, message))
            return NULL;
        if (is_servers_own || (json_is_integer(id) && json_integer_value(id) != dialogue->last_id))
            continue;
        if (json_is_object(json_object_get(message, "result")))
            return json_object_get(message, "result");
        const struct text said =
            json_text(json_object_get(json_object_get(message, "error"), "message"));
        wire->was_refused = true;
        wire_fail(wire, format("it refuses %s: %s", method, redacted_tail(wire->redactor, said)),
                  "see the server's own manual");
        break;
    }
    return NULL;
}

/* If this fails too, the first refusal is the more telling. */
static json_t *discover(struct dialogue *dialogue)
{
    struct wire *wire = dialogue->wire;
    const struct fault first = wire->fault;
    wire->fault = (struct fault){0};
    wire->version = stateless_version;
    dialogue->envelope = json_pack("{ss so s{}}", "io.modelcontextprotocol/protocolVersion",
                                   stateless_version, "io.modelcontextprotocol/clientInfo",
                                   own_name(), "io.modelcontextprotocol/clientCapabilities");
    json_t *found = ask(dialogue, "server/discover", json_object());
    if (!found)
        wire->fault = first;
    return found;
}

static json_t *greet(struct dialogue *dialogue)
{
    struct wire *wire = dialogue->wire;
    json_t *greeting = ask(dialogue, "initialize",
                           json_pack("{ss s{} so}", "protocolVersion", handshake_version,
                                     "capabilities", "clientInfo", own_name()));
    if (!greeting)
        return wire->was_refused ? discover(dialogue) : NULL;
    const struct text version = json_text(json_object_get(greeting, "protocolVersion"));
    wire->version = version.size > 0 && text_span(version, ASCII_DIGITS "-") == version.size
                        ? version.data
                        : handshake_version;
    return wire->send(wire,
                      json_pack("{ss ss}", "jsonrpc", "2.0", "method", "notifications/initialized"))
               ? greeting
               : NULL;
}

bool dialogue_list_tools(struct wire *wire, string_list *names)
{
    struct dialogue dialogue = {wire};
    const json_t *greeting = wire->fault.cause ? NULL : greet(&dialogue);
    if (!json_object_get(json_object_get(greeting, "capabilities"), "tools"))
        return greeting != NULL;
    json_t *cursor = NULL;
    for (int pages = 0; pages < MOST_PAGES; pages++) {
        const json_t *page = ask(&dialogue, "tools/list", json_pack("{sO*}", "cursor", cursor));
        size_t index;
        const json_t *tool;
        json_array_foreach(json_object_get(page, "tools"), index, tool)
            string_list_add(names, json_text(json_object_get(tool, "name")).data);
        cursor = json_object_get(page, "nextCursor");
        if (json_text(cursor).size == 0)
            return page != NULL;
    }
    return wire_fail(wire, "its list of tools does not end", "report that to its makers");
}
