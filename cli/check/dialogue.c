#include "cli/check/dialogue.h"

#include "core/base/json.h"
#include "core/system/child.h"

enum { MOST_PAGES = 1000, MOST_TOOLS = 10000, LONGEST_NAME = 1024, LONGEST_CURSOR = 16384 };

struct dialogue {
    struct probe *probe;
    json_t *envelope; /* in the stateless version, what each request carries */
    string_list tools;
};

static json_t *own_name(void)
{
    return json_pack("{ss ss}", "name", "mcpconf", "version", MCPCONF_VERSION);
}

static struct text ask(const struct dialogue *dialogue, const char *method, json_t *params)
{
    if (dialogue->envelope)
        json_object_set(params, "_meta", dialogue->envelope);
    return probe_ask(dialogue->probe, method, params);
}

/* If this fails too, the first refusal is the more telling. */
static struct text discover(struct dialogue *dialogue)
{
    struct probe *probe = dialogue->probe;
    const struct failure first = probe->failure;
    probe->failure = (struct failure){0};
    dialogue->envelope = json_pack("{ss so s{}}", "io.modelcontextprotocol/protocolVersion",
                                   STATELESS_VERSION, "io.modelcontextprotocol/clientInfo",
                                   own_name(), "io.modelcontextprotocol/clientCapabilities");
    const struct text found = ask(dialogue, "server/discover", json_object());
    if (found.size == 0)
        probe->failure = first;
    return found;
}

/* A server may answer with an earlier version than was offered. Clients hang up on any other. */
static void check_version(struct probe *probe, struct text version)
{
    const bool is_date = version.size == strlen(HANDSHAKE_VERSION) &&
                         text_span(version, ASCII_DIGITS "-") == version.size;
    if (!is_date || memcmp(version.data, HANDSHAKE_VERSION, version.size) > 0)
        probe_fail(probe,
                   format("it answers with the protocol version \"%s\", which clients do not know",
                          redacted_tail(probe->redactor, version)),
                   "report that to its makers");
}

static struct text greet(struct dialogue *dialogue)
{
    struct probe *probe = dialogue->probe;
    const struct text greeting = ask(dialogue, "initialize",
                                     json_pack("{ss s{} so}", "protocolVersion", HANDSHAKE_VERSION,
                                               "capabilities", "clientInfo", own_name()));
    if (greeting.size == 0)
        return probe->failure.kind == FAILURE_REFUSED ? discover(dialogue) : greeting;
    check_version(probe, span_string(span_member(greeting, "protocolVersion")));
    probe_notify(probe, "notifications/initialized");
    return greeting;
}

static bool fail_endless(const struct dialogue *dialogue)
{
    return probe_fail(dialogue->probe, "its list of tools does not end",
                      "report that to its makers");
}

static bool add_tools(struct dialogue *dialogue, struct text page)
{
    FOR_EACH_SPAN(tool, span_member(page, "tools")) {
        const struct text name = span_string(span_member(tool.value, "name"));
        if (name.size == 0 || name.size > LONGEST_NAME)
            return probe_fail(dialogue->probe,
                              name.size == 0 ? "one of its tools has no name"
                                             : "one of its tools has a name that is far too long",
                              "report that to its makers");
        if (dialogue->tools.count == MOST_TOOLS)
            return fail_endless(dialogue);
        string_list_add(&dialogue->tools, text_string(name));
    }
    return page.size > 0;
}

/*
 * An empty cursor is a valid one, but some servers mean the end by it. Asked for that page, those
 * refuse, or give the first page again, or an empty one.
 */
static bool was_past_end(const struct dialogue *dialogue, struct text page)
{
    if (dialogue->probe->failure.kind == FAILURE_REFUSED) {
        dialogue->probe->failure = (struct failure){0};
        return true;
    }
    struct span_item first = span_items(span_member(page, "tools"));
    return !span_next(&first) ||
           (dialogue->tools.count > 0 &&
            span_is(span_member(first.value, "name"), dialogue->tools.items[0]));
}

static void list_tools(struct dialogue *dialogue)
{
    json_t *cursor = NULL;
    for (int pages = 0; pages < MOST_PAGES; pages++) {
        const struct text page = ask(dialogue, "tools/list", json_pack("{sO*}", "cursor", cursor));
        if ((cursor && json_string_length(cursor) == 0 && was_past_end(dialogue, page)) ||
            !add_tools(dialogue, page))
            return;
        const struct text next = span_member(page, "nextCursor");
        if (!span_is_string(next))
            return;
        if (next.size > LONGEST_CURSOR || !text_is_utf8(span_string(next)))
            break;
        cursor = json_from_text(span_string(next));
    }
    fail_endless(dialogue);
}

struct dialogue_outcome dialogue_hold(struct probe *probe)
{
    struct dialogue dialogue = {probe};
    const struct text greeting = greet(&dialogue);
    const double seconds_to_greet = clock_seconds() - probe->began;
    if (span_member(span_member(greeting, "capabilities"), "tools").size > 0)
        list_tools(&dialogue);
    return (struct dialogue_outcome){dialogue.tools, seconds_to_greet};
}
