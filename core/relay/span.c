#include "core/relay/span.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>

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

static const char *skip_word(const char *at, const char *end, const char *word)
{
    struct text rest = text_between(at, end);
    return text_skip(&rest, word) ? rest.data : NULL;
}

/* With its colon, and the space after that. */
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
    switch (at < end ? *at : '\0') {
    case '\0':
        return NULL;
    case '"':
        return skip_string(at, end);
    case '{':
    case '[':
        return depth < DEEPEST ? skip_container(at, end, depth + 1) : NULL;
    case 't':
        return skip_word(at, end, "true");
    case 'f':
        return skip_word(at, end, "false");
    case 'n':
        return skip_word(at, end, "null");
    default:
        return skip_number(at, end);
    }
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
