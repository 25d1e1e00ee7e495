#include "core/relay/routing.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/base64.h"
#include "core/http/headers.h"

static const char mark_key[] = "x-mcp-header";

struct tool_schema {
    LIST_ENTRY(tool_schema) link;
    struct text name;
    struct text schema;
    char bytes[];
};

static const char *encoded(struct text value)
{
    bool is_plain = text_trim(value).size == value.size &&
                    !(text_starts_with(value, "=?base64?") && text_ends_with(value, "?="));
    for (size_t i = 0; i < value.size; i++)
        is_plain &= value.data[i] >= ' ' && value.data[i] <= '~';
    return is_plain ? text_string(value) : format("=?base64?%s?=", base64_of(value));
}

static void add_header(string_list *headers, const char *name, struct text value)
{
    string_list_add(headers, header_line(name, encoded(value)));
}

struct text routing_version(const struct message *message)
{
    return span_string(span_member(span_member(message->params, "_meta"),
                                   "io.modelcontextprotocol/protocolVersion"));
}

/* The parameter that Mcp-Name repeats, or NULL. */
static const char *naming_key(struct text method)
{
    if (text_is(method, "tools/call") || text_is(method, "prompts/get"))
        return "name";
    if (text_is(method, "resources/read"))
        return "uri";
    return text_starts_with(method, "tasks/") ? "taskId" : NULL;
}

/* An integer may be written as 42.0 or 4.2e1, but its header is plain decimal. */
static struct text header_value(struct text argument)
{
    const double largest_exact = 9007199254740991;
    if (span_is_string(argument))
        return span_string(argument);
    const double number = strtod(text_string(argument), NULL);
    const bool is_integer = !text_is(argument, "true") && !text_is(argument, "false") &&
                            fabs(number) <= largest_exact && number == (double)(long long)number;
    return is_integer ? text_of(format("%lld", (long long)number)) : argument;
}

static void add_parameters(struct text schema, struct text argument, string_list *headers)
{
    if (span_is_object(argument)) {
        FOR_EACH_SPAN(property, span_member(schema, "properties"))
            add_parameters(property.value,
                           span_member(argument, text_string(span_string(property.key))), headers);
        return;
    }
    const struct text mark = span_string(span_member(schema, mark_key));
    if (mark.size > 0 && argument.size > 0 && !text_is(argument, "null") &&
        !span_is_array(argument))
        add_header(headers, format("Mcp-Param-%s", text_string(mark)), header_value(argument));
}

static struct tool_schema *find(const struct tool_schemas *schemas, struct text name)
{
    struct tool_schema *tool;
    LIST_FOREACH(tool, &schemas->list, link)
        if (text_equals(tool->name, name))
            return tool;
    return NULL;
}

void routing_add_headers(const struct tool_schemas *schemas, const struct message *message,
                         string_list *headers)
{
    const struct text method = span_string(message->method);
    const char *key = naming_key(method);
    const struct text name = key ? span_member(message->params, key) : text_of("");
    add_header(headers, "MCP-Protocol-Version", routing_version(message));
    add_header(headers, "Mcp-Method", method);
    if (span_is_string(name))
        add_header(headers, "Mcp-Name", span_string(name));
    const struct tool_schema *tool =
        text_is(method, "tools/call") ? find(schemas, span_string(name)) : NULL;
    if (tool)
        add_parameters(tool->schema, span_member(message->params, "arguments"), headers);
}

static bool is_plain_type(struct text type)
{
    return span_is(type, "string") || span_is(type, "integer") || span_is(type, "boolean");
}

/* A list such as ["string", "null"] will do, since null sends no header. */
static bool has_plain_type(struct text schema)
{
    const struct text type = span_member(schema, "type");
    bool has_plain = is_plain_type(type);
    FOR_EACH_SPAN(choice, type) {
        if (!is_plain_type(choice.value) && !span_is(choice.value, "null"))
            return false;
        has_plain |= is_plain_type(choice.value);
    }
    return has_plain;
}

static const char *mark_problem(struct text schema, struct text mark, string_list *seen)
{
    const struct text name = span_string(mark);
    if (!header_name_is_valid(name))
        return "is no header's name";
    FOR_EACH(earlier, seen)
        if (text_is_any_case(name, *earlier))
            return "is given twice";
    string_list_add(seen, text_string(name));
    return has_plain_type(schema) ? NULL : "is not on a string, an integer or a boolean";
}

static const char *schema_problem(struct text schema, bool is_reachable, string_list *seen);

static const char *first_problem(struct text schemas, bool are_reachable, string_list *seen)
{
    const char *problem = NULL;
    FOR_EACH_SPAN(schema, schemas)
        problem = problem ? problem : schema_problem(schema.value, are_reachable, seen);
    return problem;
}

/* A mark is reachable if only `properties` lead to it. Returns NULL if all marks are valid. */
static const char *schema_problem(struct text schema, bool is_reachable, string_list *seen)
{
    const char *problem = NULL;
    for (struct span_item member = span_items(schema); !problem && span_next(&member);) {
        const char *key = text_string(span_string(member.key));
        if (strcmp(key, mark_key) == 0)
            problem = is_reachable ? mark_problem(schema, member.value, seen)
                                   : "is not reached through `properties` alone";
        else if (strcmp(key, "properties") == 0)
            problem = first_problem(member.value, is_reachable, seen);
        else if (!is_one_of(key, NAMES("const", "default", "enum", "examples")))
            problem = schema_problem(member.value, false, seen);
    }
    return problem;
}

static void remember(struct tool_schemas *schemas, struct text name, struct text schema)
{
    struct tool_schema *tool = malloc(sizeof *tool + name.size + schema.size);
    if (!tool)
        arena_exhausted();
    tool->name = (struct text){memcpy(tool->bytes, name.data, name.size), name.size};
    tool->schema =
        (struct text){memcpy(tool->bytes + name.size, schema.data, schema.size), schema.size};
    LIST_INSERT_HEAD(&schemas->list, tool, link);
}

struct lesson {
    struct tool_schemas *schemas;
    string_list *warnings;
};

static bool learn_tool(struct text tool, void *context)
{
    const struct lesson *lesson = context;
    const struct text name = span_string(span_member(tool, "name"));
    const struct text schema = span_member(tool, "inputSchema");
    struct tool_schema *outdated = find(lesson->schemas, name);
    if (outdated)
        LIST_REMOVE(outdated, link);
    free(outdated);
    if (!text_contains(schema, mark_key))
        return true;
    const char *problem = schema_problem(schema, true, &(string_list){0});
    if (problem)
        string_list_add(lesson->warnings, format("its tool \"%s\" is left out: an %s %s",
                                                 text_label(name), mark_key, problem));
    else
        remember(lesson->schemas, name, schema);
    return !problem;
}

struct message routing_learn(struct tool_schemas *schemas, const struct message *answer,
                             string_list *warnings)
{
    return message_keep_tools(answer, learn_tool, &(struct lesson){schemas, warnings});
}

void routing_forget(struct tool_schemas *schemas)
{
    for (struct tool_schema *next, *tool = LIST_FIRST(&schemas->list); tool; tool = next) {
        next = LIST_NEXT(tool, link);
        free(tool);
    }
    LIST_INIT(&schemas->list);
}
