#include "core/relay/message.h"

#include <ctype.h>
#include <stdlib.h>

#include "core/base/json.h"

enum { DEEPEST = 512, HEX_ESCAPE_DIGITS = 4 };

/* Each skip_*() returns where the thing at `at` ends, or NULL if it is malformed. */
static const char *skip_value(const char *at, const char *end, int depth);

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

static const char *skip_escape(const char *at, const char *end)
{
    if (at == end || *at == '\0' || !strchr("\"\\/bfnrtu", *at))
        return NULL;
    for (int digits = *at++ == 'u' ? HEX_ESCAPE_DIGITS : 0; digits > 0; digits--, at++)
        if (at == end || !isxdigit((unsigned char)*at))
            return NULL;
    return at;
}

static const char *skip_string(const char *at, const char *end)
{
    if (at == end || *at++ != '"')
        return NULL;
    while (at && at < end) {
        const unsigned char byte = (unsigned char)*at++;
        if (byte == '"')
            return at;
        if (byte < ' ')
            return NULL;
        if (byte == '\\')
            at = skip_escape(at, end);
    }
    return NULL;
}

static const char *skip_digits(const char *at, const char *end)
{
    const char *start = at;
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at > start ? at : NULL;
}

static const char *skip_number(const char *at, const char *end)
{
    at += *at == '-';
    at = at < end && *at == '0' ? at + 1 : skip_digits(at, end);
    if (at && at < end && *at == '.')
        at = skip_digits(at + 1, end);
    if (!at || at == end || (*at != 'e' && *at != 'E'))
        return at;
    at++;
    return skip_digits(at + (at < end && (*at == '+' || *at == '-')), end);
}

/* Skips a member's key, its colon, and the space after that. */
static const char *skip_key(const char *at, const char *end)
{
    at = skip_string(at, end);
    at = at ? skip_space(at, end) : end;
    return at < end && *at == ':' ? skip_space(at + 1, end) : NULL;
}

static const char *skip_container(const char *at, const char *end, int depth)
{
    const char closer = *at == '{' ? '}' : ']';
    at = skip_space(at + 1, end);
    if (at < end && *at == closer)
        return at + 1;
    for (;; at = skip_space(at + 1, end)) {
        at = closer == '}' ? skip_key(at, end) : at;
        at = at ? skip_value(at, end, depth) : NULL;
        at = at ? skip_space(at, end) : end;
        if (at == end || *at != ',')
            return at < end && *at == closer ? at + 1 : NULL;
    }
}

static const char *skip_value(const char *at, const char *end, int depth)
{
    if (at == end)
        return NULL;
    if (*at == '"')
        return skip_string(at, end);
    if (*at == '{' || *at == '[')
        return depth < DEEPEST ? skip_container(at, end, depth + 1) : NULL;
    if (*at != 't' && *at != 'f' && *at != 'n')
        return skip_number(at, end);
    struct text rest = text_between(at, end);
    return text_skip(&rest, *at == 't' ? "true" : *at == 'f' ? "false" : "null") ? rest.data : NULL;
}

bool span_is_json(struct text text)
{
    return text.size > 0 && skip_value(text.data, text_end(text), 0) == text_end(text);
}

bool span_is_string(struct text value)
{
    return value.size > 0 && value.data[0] == '"';
}

bool span_is_object(struct text value)
{
    return value.size > 0 && value.data[0] == '{';
}

bool span_is_array(struct text value)
{
    return value.size > 0 && value.data[0] == '[';
}

struct span_item span_items(struct text container)
{
    if (!span_is_object(container) && !span_is_array(container))
        return (struct span_item){0};
    return (struct span_item){.rest = {container.data + 1, container.size - 2},
                              .is_member = span_is_object(container)};
}

bool span_next(struct span_item *item)
{
    if (item->rest.size == 0)
        return false;
    const char *end = text_end(item->rest);
    const char *at = skip_space(item->rest.data, end);
    if (at == end)
        return false;
    if (item->is_member) {
        item->key = text_between(at, skip_string(at, end));
        at = skip_key(at, end);
    }
    item->value = text_between(at, skip_value(at, end, 0));
    at = skip_space(text_end(item->value), end);
    item->rest = text_between(at + (at < end), end);
    return true;
}

bool span_is_empty(struct text container)
{
    struct span_item first = span_items(container);
    return !span_next(&first);
}

struct text span_member(struct text object, const char *key)
{
    struct text found = text_of("");
    FOR_EACH_SPAN(member, object)
        if (span_is(member.key, key))
            found = member.value;
    return found;
}

static uint32_t take_code_unit(struct text *rest)
{
    char digits[HEX_ESCAPE_DIGITS + 1] = {0};
    memcpy(digits, rest->data, HEX_ESCAPE_DIGITS);
    *rest = text_after(*rest, HEX_ESCAPE_DIGITS);
    return (uint32_t)strtoul(digits, NULL, 16);
}

static uint32_t take_code_point(struct text *rest)
{
    enum { HIGH = 0xd800, LOW = 0xdc00, PAST_LOW = 0xe000, REPLACEMENT = 0xfffd };
    const uint32_t first = take_code_unit(rest);
    if (first < HIGH || first >= PAST_LOW)
        return first;
    struct text after = *rest;
    const uint32_t second = text_skip(&after, "\\u") ? take_code_unit(&after) : 0;
    if (first >= LOW || second < LOW || second >= PAST_LOW)
        return REPLACEMENT;
    *rest = after;
    return 0x10000 + ((first - HIGH) << 10) + (second - LOW);
}

static void take_escape(struct text *rest, struct buffer *decoded)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char letter = rest->data[0];
    *rest = text_after(*rest, 1);
    if (letter == 'u')
        buffer_add_code_point(decoded, take_code_point(rest));
    else
        buffer_add_char(decoded, meanings[strchr(letters, letter) - letters]);
}

struct text span_string(struct text value)
{
    if (!span_is_string(value))
        return text_of("");
    struct text rest = {value.data + 1, value.size - 2};
    if (!memchr(rest.data, '\\', rest.size))
        return rest;
    struct buffer decoded = {0};
    while (rest.size > 0) {
        buffer_add(&decoded, text_take_until(&rest, '\\'));
        if (rest.size > 0)
            take_escape(&rest, &decoded);
    }
    return buffer_text(&decoded);
}

bool span_is(struct text value, const char *string)
{
    return span_is_string(value) && text_is(span_string(value), string);
}

struct text span_replace(struct text whole, struct text part, struct text replacement)
{
    struct buffer copy = {0};
    buffer_reserve(&copy, whole.size - part.size + replacement.size);
    buffer_add(&copy, text_between(whole.data, part.data));
    buffer_add(&copy, replacement);
    buffer_add(&copy, text_between(text_end(part), text_end(whole)));
    return buffer_text(&copy);
}

struct text span_with(struct text object, const char *key, struct text value)
{
    const struct text old = span_member(object, key);
    if (old.size > 0)
        return span_replace(object, old, value);
    return text_of(format("{\"%s\":%s%s%s", key, text_string(value),
                          span_is_empty(object) ? "" : ",", text_string(text_after(object, 1))));
}

static struct text *place_for(struct message *message, struct text key)
{
    return text_is(key, "id")       ? &message->id
           : text_is(key, "method") ? &message->method
           : text_is(key, "params") ? &message->params
           : text_is(key, "result") ? &message->result
           : text_is(key, "error")  ? &message->error
                                    : NULL;
}

const struct message no_message = {{""}, {""}, {""}, {""}, {""}, {""}};

struct message message_of(struct text value)
{
    struct message message = no_message;
    FOR_EACH_SPAN(member, value) {
        const struct text key = span_string(member.key);
        struct text *place = place_for(&message, key);
        if (place)
            *place = text_is(member.value, "null") && place != &message.result ? text_of("")
                                                                               : member.value;
        else if (text_is(key, "jsonrpc"))
            message.bytes = value;
    }
    const bool is_valid = message.method.size > 0
                              ? span_is_string(message.method)
                              : message.result.size > 0 || message.error.size > 0;
    return is_valid && message.bytes.size > 0 ? message : no_message;
}

struct message message_parse(struct text text)
{
    return message_of(span_is_json(text) ? text : text_of(""));
}

struct message message_copy(struct bytes *buffer, struct message message)
{
    bytes_set(buffer, message.bytes);
    struct text *const spans[] = {&message.id,     &message.method, &message.params,
                                  &message.result, &message.error,  &message.bytes};
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        if (spans[i]->size > 0)
            spans[i]->data = buffer->data + (spans[i]->data - message.bytes.data);
    return message;
}

static bool visit_one(struct text value, message_visitor *visit, void *context)
{
    const struct arena_mark mark = arena_mark();
    const struct message message = message_of(value);
    if (message.bytes.size > 0)
        visit(&message, context);
    arena_rewind(mark);
    return message.bytes.size > 0;
}

bool messages_visit(struct text text, message_visitor *visit, void *context)
{
    text_skip(&text, BYTE_ORDER_MARK);
    text = text_trim(text);
    if (!span_is_json(text))
        return false;
    if (!span_is_array(text))
        return visit_one(text, visit, context);
    bool are_messages = !span_is_empty(text);
    FOR_EACH_SPAN(element, text)
        are_messages &= visit_one(element.value, visit, context);
    return are_messages;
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

bool message_is_greeting(const struct message *message)
{
    return message_calls(message, "initialize") || message_calls(message, "server/discover");
}

struct text message_meta(const struct message *message, const char *key)
{
    return span_member(span_member(message->params, "_meta"), key);
}

struct text message_version(const struct message *message)
{
    return span_string(message_meta(message, "io.modelcontextprotocol/protocolVersion"));
}

struct text message_capabilities(const struct message *request)
{
    return message_calls(request, "initialize")
               ? span_member(request->params, "capabilities")
               : message_meta(request, "io.modelcontextprotocol/clientCapabilities");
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

/* Up to 15 digits are exact in a double, so every peer writes them back as they were. */
static bool is_small_integer(struct text value)
{
    enum { EXACT_DIGITS = 15 };
    return value.size <= EXACT_DIGITS && text_span(value, ASCII_DIGITS) == value.size;
}

bool ids_match(struct text one, struct text other)
{
    if (text_equals(one, other))
        return one.size > 0;
    if (span_is_string(one) && span_is_string(other))
        return text_equals(span_string(one), span_string(other));
    return text_span(one, "-" ASCII_DIGITS) > 0 && text_span(other, "-" ASCII_DIGITS) > 0 &&
           !(is_small_integer(one) && is_small_integer(other)) &&
           strtod(text_string(one), NULL) == strtod(text_string(other), NULL);
}

/* Gives a comma and the member, or nothing if the value is missing. */
static const char *member_if_any(const char *key, struct text value)
{
    return value.size > 0 ? format(",\"%s\":%.*s", key, (int)value.size, value.data) : "";
}

struct message message_call(struct text id, const char *method, struct text params)
{
    return message_of(
        text_of(format("{\"jsonrpc\":\"2.0\"%s,\"method\":\"%s\"%s}", member_if_any("id", id),
                       method, member_if_any("params", params))));
}

struct message message_notification(const char *method)
{
    return message_call(text_of(""), method, text_of(""));
}

struct message message_answer(struct text id, const char *member, struct text value)
{
    return message_of(
        text_of(format("{\"jsonrpc\":\"2.0\",\"id\":%s%s}", id.size > 0 ? text_string(id) : "null",
                       member_if_any(member, value))));
}

struct message message_error(struct text id, int code, const char *sentence)
{
    const json_t *error = json_pack("{si so}", "code", code, "message", json_from_label(sentence));
    return message_answer(id, "error", text_of(json_line(error)));
}

static struct message notification_for(struct text subscription_id, const char *method,
                                       struct text params)
{
    if (subscription_id.size > 0)
        params =
            span_with(params, "_meta", span_with(text_of("{}"), SUBSCRIPTION_KEY, subscription_id));
    return message_call(text_of(""), method, params);
}

struct message message_list_changed(const char *list, struct text subscription_id)
{
    return notification_for(subscription_id, format("notifications/%s/list_changed", list),
                            text_of("{}"));
}

struct message message_acknowledgement(const struct message *subscription)
{
    const struct text wanted = span_member(subscription->params, "notifications");
    return notification_for(
        subscription->id, "notifications/subscriptions/acknowledged",
        span_with(text_of("{}"), "notifications", wanted.size > 0 ? wanted : text_of("{}")));
}

struct message message_keep_tools(const struct message *answer, tool_test *passes, void *context)
{
    const struct text tools = span_member(answer->result, "tools");
    string_list kept = {0};
    size_t count = 0;
    for (struct span_item tool = span_items(tools); span_next(&tool); count++)
        if (passes(tool.value, context))
            string_list_add(&kept, text_string(tool.value));
    if (kept.count == count)
        return *answer;
    return message_of(
        span_replace(answer->bytes, tools, text_of(format("[%s]", join(&kept, ",")))));
}

void queue_add(struct bytes *queue, struct message message)
{
    bytes_append(queue, message.bytes);
    bytes_append(queue, (struct text){"", 1});
}

struct message queue_take(struct bytes *queue, struct text id)
{
    for (struct text rest = bytes_text(queue); rest.size > 0 && id.size > 0;) {
        const struct text entry = text_take_until(&rest, '\0');
        if (!ids_match(message_of(entry).id, id))
            continue;
        const struct message taken = message_of(text_of(text_string(entry)));
        memmove((char *)entry.data, rest.data, rest.size);
        queue->size -= entry.size + 1;
        return taken;
    }
    return no_message;
}
