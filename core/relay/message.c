#include "core/relay/message.h"

#include <stdlib.h>

#include "core/base/json.h"

static struct text *place_for(struct message *message, struct text key)
{
    return text_is(key, "id")       ? &message->id
           : text_is(key, "method") ? &message->method
           : text_is(key, "params") ? &message->params
           : text_is(key, "result") ? &message->result
           : text_is(key, "error")  ? &message->error
                                    : NULL;
}

bool message_read(struct text value, struct message *message)
{
    const struct text none = text_of("");
    bool is_json_rpc = false;
    *message = (struct message){value, none, none, none, none, none};
    FOR_EACH_SPAN(member, value) {
        const struct text key = span_string(member.key);
        struct text *place = place_for(message, key);
        if (place)
            *place =
                text_is(member.value, "null") && place != &message->result ? none : member.value;
        is_json_rpc |= text_is(key, "jsonrpc");
    }
    if (message->method.size > 0)
        return is_json_rpc && span_is_string(message->method);
    return is_json_rpc && (message->result.size > 0 || message->error.size > 0);
}

struct message message_of(struct text value)
{
    struct message message;
    message_read(value, &message);
    return message;
}

static bool visit_one(struct text value, message_visitor *visit, void *context)
{
    const struct arena_mark mark = arena_mark();
    struct message message;
    const bool is_message = message_read(value, &message);
    if (is_message)
        visit(&message, context);
    arena_rewind(mark);
    return is_message;
}

bool messages_visit(struct text text, message_visitor *visit, void *context)
{
    text_skip(&text, "\xef\xbb\xbf");
    text = text_trim(text);
    if (!span_is_json(text))
        return false;
    if (!span_is_array(text))
        return visit_one(text, visit, context);
    size_t count = 0, visited = 0;
    FOR_EACH_SPAN(element, text) {
        count++;
        visited += visit_one(element.value, visit, context);
    }
    return count > 0 && visited == count;
}

bool message_is_request(const struct message *message)
{
    return message->method.size > 0 && message->id.size > 0;
}

bool message_is_answer(const struct message *message)
{
    return message->method.size == 0;
}

bool message_calls(const struct message *message, const char *method)
{
    return span_is(message->method, method);
}

struct text message_cancelled_id(const struct message *message)
{
    return message_calls(message, "notifications/cancelled")
               ? span_member(message->params, "requestId")
               : text_of("");
}

long message_error_code(const struct message *message)
{
    return strtol(text_string(span_member(message->error, "code")), NULL, 10);
}

static bool is_number(struct text value)
{
    return value.size > 0 && strchr("-" ASCII_DIGITS, value.data[0]);
}

/* Up to 15 digits are exact in a double, so every peer writes them back as they were. */
static bool is_small_integer(struct text value)
{
    enum { EXACT_DIGITS = 15 };
    return value.size <= EXACT_DIGITS && text_span(value, ASCII_DIGITS) == value.size;
}

bool ids_match(struct text one, struct text other)
{
    if (one.size == 0 || other.size == 0)
        return false;
    if (text_equals(one, other))
        return true;
    if (span_is_string(one) && span_is_string(other))
        return text_equals(span_string(one), span_string(other));
    return is_number(one) && is_number(other) &&
           !(is_small_integer(one) && is_small_integer(other)) &&
           strtod(text_string(one), NULL) == strtod(text_string(other), NULL);
}

static void add_member(struct buffer *object, const char *key, struct text value)
{
    if (value.size == 0)
        return;
    buffer_add_string(object, object->size == 0 ? "{\"jsonrpc\":\"2.0\"," : ",");
    buffer_add_string(object, format("\"%s\":", key));
    buffer_add(object, value);
}

static struct message closed(struct buffer *object)
{
    buffer_add_char(object, '}');
    return message_of(buffer_text(object));
}

struct message message_call(struct text id, const char *method, struct text params)
{
    struct buffer object = {0};
    add_member(&object, "id", id);
    add_member(&object, "method", text_of(format("\"%s\"", method)));
    add_member(&object, "params", params);
    return closed(&object);
}

struct message message_answer(struct text id, const char *member, struct text value)
{
    struct buffer object = {0};
    add_member(&object, "id", id.size > 0 ? id : text_of("null"));
    add_member(&object, member, value);
    return closed(&object);
}

struct message message_error(struct text id, int code, const char *sentence)
{
    const json_t *error = json_pack("{si so}", "code", code, "message", json_from_label(sentence));
    return message_answer(id, "error", text_of(json_line(error)));
}

struct message message_keep_tools(const struct message *answer, tool_test *passes, void *context)
{
    const struct text tools = span_member(answer->result, "tools");
    struct buffer kept = {0};
    bool drops_any = false;
    buffer_add_char(&kept, '[');
    FOR_EACH_SPAN(tool, tools) {
        if (!passes(tool.value, context)) {
            drops_any = true;
            continue;
        }
        buffer_add_string(&kept, kept.size > 1 ? "," : "");
        buffer_add(&kept, tool.value);
    }
    buffer_add_char(&kept, ']');
    return drops_any ? message_of(span_replace(answer->bytes, tools, buffer_text(&kept))) : *answer;
}
