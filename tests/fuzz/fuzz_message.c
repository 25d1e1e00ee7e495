/* Spans must agree with jansson wherever that reads the text, and no message may break a header. */
#include "core/base/json.h"
#include "core/relay/routing.h"
#include "core/relay/stand_in.h"
#include "tests/fuzz/harness.h"

enum { DEEPEST_COMPARED = 500 };

static void compare(struct text span, json_t *value)
{
    REQUIRE(span_is_json(span));
    REQUIRE(span_is_object(span) == json_is_object(value));
    REQUIRE(span_is_array(span) == json_is_array(value));
    REQUIRE(text_equals(span_string(span), json_text(value)));
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member)
        compare(span_member(span, key), member);
    size_t count = 0;
    FOR_EACH_SPAN(element, json_is_array(value) ? span : text_of(""))
        compare(element.value, json_array_get(value, count++));
    REQUIRE(count == json_array_size(value));
}

/* Grammar apart, jansson refuses large numbers, lone surrogates, bad UTF-8 and a NUL in a key. */
static void compare_with_jansson(struct text text)
{
    json_error_t error;
    json_t *value = json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    size_t openers = 0;
    for (size_t i = 0; i < text.size; i++)
        openers += text.data[i] == '[' || text.data[i] == '{';
    if (value && openers < DEEPEST_COMPARED && !memchr(text.data, '\0', text.size))
        compare(text, value);
    if (!value && json_error_code(&error) == json_error_invalid_syntax &&
        !text_contains(text, "\\u"))
        REQUIRE(!span_is_json(text));
}

static bool learn(struct text tool, void *schemas)
{
    return !routing_learn(schemas, tool);
}

static void handle(const struct message *message, void *schemas)
{
    REQUIRE(span_is_json(message_keep_tools(message, learn, schemas).bytes));
    if (!message_is_request(message))
        return;
    const struct message answer = stand_in_answer(message);
    REQUIRE(span_is_json(answer.bytes) && ids_match(answer.id, message->id));
    REQUIRE(span_is_json(stand_in_for_login(message, "cure").bytes));
    string_list headers = {0};
    routing_add_headers(schemas, message, &headers);
    FOR_EACH(header, &headers)
        REQUIRE(!strpbrk(*header, "\r\n"));
}

/* The input is tried in the places of a real exchange too, which chance would seldom build. */
static const char exchange[] =
    "[{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"tools\":[%s,{\"name\":\"t\",\"inputSchema\":"
    "{\"properties\":{\"a\":{\"type\":\"string\",\"x-mcp-header\":\"A\"},\"b\":%s}}}]}},"
    "{\"jsonrpc\":\"2.0\",\"id\":%s,\"method\":\"tools/call\","
    "\"params\":{\"name\":\"t\",\"arguments\":{\"a\":%s,\"b\":%s}}}]";

void fuzz(struct text input)
{
    struct tool_schemas schemas = {0};
    const char *part = text_string(input);
    compare_with_jansson(text_trim(input));
    messages_visit(input, handle, &schemas);
    messages_visit(text_of(format(exchange, part, part, part, part, part)), handle, &schemas);
    routing_forget(&schemas);
}
