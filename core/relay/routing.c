#include "core/relay/routing.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

#include "core/base/digest.h"
#include "core/http/headers.h"

static const char annotation_key[] = "x-mcp-header";

/* A value that a header cannot hold as it is goes in base64. */
static void add_header(string_list *headers, const char *name, struct text value)
{
    bool is_plain = text_trim(value).size == value.size &&
                    !(text_starts_with(value, "=?base64?") && text_ends_with(value, "?="));
    for (size_t i = 0; i < value.size; i++)
        is_plain &= value.data[i] >= ' ' && value.data[i] <= '~';
    const char *encoded = is_plain ? text_string(value) : format("=?base64?%s?=", base64_of(value));
    string_list_add(headers, header_line(name, encoded));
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
    const struct text annotation = span_string(span_member(schema, annotation_key));
    if (annotation.size > 0 && argument.size > 0 && !text_is(argument, "null") &&
        !span_is_array(argument))
        add_header(headers, format("Mcp-Param-%s", text_string(annotation)),
                   header_value(argument));
}

static int by_name(const void *one, const void *other)
{
    return strcmp(one, other);
}

static char *find(const struct tool_schemas *schemas, struct text name)
{
    char *const *node = tfind(text_string(span_string(name)), &schemas->tree, by_name);
    return node ? *node : NULL;
}

void routing_add_headers(const struct tool_schemas *schemas, const struct message *message,
                         string_list *headers)
{
    const struct text method = span_string(message->method);
    const char *key = naming_key(method);
    const struct text name = key ? span_member(message->params, key) : text_of("");
    add_header(headers, "MCP-Protocol-Version", message_version(message));
    add_header(headers, "Mcp-Method", method);
    if (span_is_string(name))
        add_header(headers, "Mcp-Name", span_string(name));
    const char *tool = text_is(method, "tools/call") ? find(schemas, name) : NULL;
    if (tool)
        add_parameters(text_of(tool + strlen(tool) + 1), span_member(message->params, "arguments"),
                       headers);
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

static const char *annotation_problem(struct text schema, struct text annotation, string_list *seen)
{
    const struct text name = span_string(annotation);
    if (!header_name_is_valid(name))
        return "is no header's name";
    FOR_EACH(earlier, seen)
        if (text_is_any_case(name, *earlier))
            return "is given twice";
    string_list_add(seen, text_string(name));
    return has_plain_type(schema) ? NULL : "is not on a string, an integer or a boolean";
}

/*
 * An annotation is reachable if only `properties` lead to it. Returns NULL if all annotations are
 * valid.
 */
static const char *schema_problem(struct text schema, bool is_reachable, string_list *seen)
{
    const char *problem = NULL;
    for (struct span_item member = span_items(schema); !problem && span_next(&member);) {
        const char *key = text_string(span_string(member.key));
        if (strcmp(key, annotation_key) == 0)
            problem = is_reachable ? annotation_problem(schema, member.value, seen)
                                   : "is not reached through `properties` alone";
        else if (strcmp(key, "properties") == 0)
            for (struct span_item property = span_items(member.value);
                 !problem && span_next(&property);)
                problem = schema_problem(property.value, is_reachable, seen);
        else if (!is_one_of(key, NAMES("const", "default", "enum", "examples")))
            problem = schema_problem(member.value, false, seen);
    }
    return problem;
}

const char *routing_learn(struct tool_schemas *schemas, struct text tool)
{
    const struct text name = span_member(tool, "name"), schema = span_member(tool, "inputSchema");
    char *outdated = find(schemas, name);
    if (outdated)
        tdelete(outdated, &schemas->tree, by_name);
    free(outdated);
    if (!text_contains(schema, annotation_key))
        return NULL;
    const char *problem = schema_problem(schema, true, &(string_list){0});
    if (problem)
        return format("its tool \"%s\" is left out: an %s %s", text_label(span_string(name)),
                      annotation_key, problem);
    const char *key = text_string(span_string(name));
    char *entry = heap_alloc(strlen(key) + 1 + schema.size + 1);
    memcpy(stpcpy(entry, key) + 1, schema.data, schema.size);
    if (!tsearch(entry, &schemas->tree, by_name))
        arena_exhausted();
    return NULL;
}

void routing_forget(struct tool_schemas *schemas)
{
    tdestroy(schemas->tree, free);
}
