#include "cli/check/examine.h"

#include <fnmatch.h>

#include "cli/check/dialogue.h"
#include "core/base/json.h"
#include "core/base/spelling.h"
#include "core/output/start.h"
#include "core/output/views.h"
#include "core/system/child.h"

static json_t *verdict(const struct server *server, const char *status, size_t tools,
                       const char *detail)
{
    return json_pack("{so ss sI so}", "name", json_from_text(server->entry->name), "status", status,
                     "tools", (json_int_t)tools, "detail", json_from_label(detail));
}

json_t *verdict_of_failure(const struct server *server, const char *detail)
{
    return verdict(server, "failed", 0, detail);
}

static void add_piece(const struct piece *piece, void *redactor)
{
    redactor_add(redactor, piece->text);
}

/* What masking hides of literal text lies between what the two printings share. */
static void add_literals(struct redactor *redactor, const struct value *value)
{
    FOR_EACH(member, &value->members)
        add_literals(redactor, member);
    struct text plain = value_text(value, POLICY_REVEAL);
    struct text masked = value_text(value, POLICY_MASK);
    for (const char *mark;
         (mark = memmem(masked.data, masked.size, "<redacted", strlen("<redacted")));) {
        if (!text_skip(&plain, text_string(text_between(masked.data, mark))))
            return;
        masked = text_between(mark, text_end(masked));
        text_take_until(&masked, '>');
        const char *next = masked.size > 0 ? memchr(plain.data, masked.data[0], plain.size) : NULL;
        const struct text hidden = text_between(plain.data, next ? next : text_end(plain));
        redactor_add(redactor, hidden);
        plain = text_after(plain, hidden.size);
    }
}

/* Of every server, since a local one also sees our environment, and may read the same files. */
static struct redactor known_secrets(const struct result *result, const struct server *server)
{
    struct redactor redactor = {0};
    FOR_EACH(any, &result->servers)
        value_visit_secrets(any->fields, add_piece, &redactor);
    add_literals(&redactor, server->fields);
    return redactor;
}

static bool any_matches(const json_t *patterns, const char *tool)
{
    for (size_t i = 0; i < json_array_size(patterns); i++)
        if (fnmatch(json_string_value(json_array_get(patterns, i)), tool, FNM_NOESCAPE) == 0)
            return true;
    return false;
}

static void check_filter(struct wire *wire, const json_t *patterns, const string_list *tools)
{
    for (size_t i = 0; i < json_array_size(patterns); i++) {
        const struct text pattern = json_text(json_array_get(patterns, i));
        bool is_used = text_is(pattern, "*");
        FOR_EACH(tool, tools)
            is_used |= fnmatch(pattern.data, *tool, FNM_NOESCAPE) == 0;
        if (!is_used)
            wire_fail(
                wire,
                redacted_tail(wire->redactor,
                              text_of(format("its filter names \"%s\", which is no tool of its%s",
                                             pattern.data, did_you_mean(pattern.data, tools)))),
                "correct the filter");
    }
}

/* The last is the one that left it out, or that best explains a failure. */
static const struct finding *finding_about(const struct result *result, const struct server *server)
{
    const struct finding *last = NULL;
    FOR_EACH(warning, &result->findings.listed[LEVEL_WARNING])
        if (warning->server && strcmp(warning->server, server->entry->label) == 0)
            last = warning;
    return last;
}

json_t *examine_server(const struct result *result, const struct server *server, double seconds)
{
    const struct finding *finding = finding_about(result, server);
    if (server->status != SERVER_SERVED)
        return verdict_of_failure(server, finding
                                              ? format("%s; %s", finding->message, finding->cure)
                                              : "it is disabled; `mcpconf enable` switches it on");
    const struct print_options printing = print_options_for(result, POLICY_REVEAL, NULL);
    const struct printed_server printed = server_print(server, &printing);
    const struct redactor redactor = known_secrets(result, server);
    const struct wire base = {.redactor = &redactor, .deadline = clock_seconds() + seconds};
    struct wire *wire = (printed.command ? wire_to_process : wire_to_url)(&printed, base);
    string_list tools = {0};
    if (dialogue_list_tools(wire, &tools)) {
        check_filter(wire, printed.only_tools, &tools);
        check_filter(wire, printed.without_tools, &tools);
    }
    wire->close(wire);

    size_t count = 0;
    FOR_EACH(tool, &tools)
        count += (!printed.only_tools || any_matches(printed.only_tools, *tool)) &&
                 !any_matches(printed.without_tools, *tool);
    if (!wire->fault.cause)
        return verdict(server, "ok", count,
                       count < tools.count ? format("%zu of %zu tools", count, tools.count)
                                           : format("%zu tool%s", count, count == 1 ? "" : "s"));
    const char *cure = finding && !wire->wants_login
                           ? format("%s: %s", finding->message, finding->cure)
                           : wire->fault.cure;
    return verdict(server, wire->wants_login ? "login" : "failed", count,
                   format("%s; %s", wire->fault.cause, cure));
}
