#include "core/base/text.h"

#include <ctype.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "core/base/limits.h"

enum { LABEL_BYTES = 200 };

struct text text_slice(struct text text, size_t offset, size_t size)
{
    const struct text rest = text_after(text, offset < text.size ? offset : text.size);
    return (struct text){rest.data, size < rest.size ? size : rest.size};
}

struct text text_trim(struct text text)
{
    while (text.size > 0 && isspace((unsigned char)text.data[0]))
        text = text_after(text, 1);
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    return text;
}

bool text_equals(struct text text, struct text other)
{
    return text.size == other.size && (!text.size || memcmp(text.data, other.data, text.size) == 0);
}

bool text_is(struct text text, const char *string)
{
    return text_equals(text, text_of(string));
}

bool text_is_any_case(struct text text, const char *string)
{
    return text.size == strlen(string) && strncasecmp(text.data, string, text.size) == 0;
}

bool text_starts_with(struct text text, const char *prefix)
{
    /* Most calls differ at the first byte, so this beats strlen() and memcmp(). */
    size_t same = 0;
    while (prefix[same] && same < text.size && text.data[same] == prefix[same])
        same++;
    return !prefix[same];
}

bool text_ends_with(struct text text, const char *suffix)
{
    const size_t size = strlen(suffix);
    return text.size >= size && memcmp(text_end(text) - size, suffix, size) == 0;
}

bool text_contains(struct text text, const char *part)
{
    return memmem(text.data, text.size, part, strlen(part)) != NULL;
}

bool text_is_utf8(struct text text)
{
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] > 0x7f)
            return json_stringn(text.data, text.size) != NULL;
    return true;
}

static size_t span(struct text text, const char *set, bool members)
{
    size_t size = 0;
    while (size < text.size && (text.data[size] && strchr(set, text.data[size])) == members)
        size++;
    return size;
}

size_t text_span(struct text text, const char *accepted)
{
    return span(text, accepted, true);
}

size_t text_span_until(struct text text, const char *rejected)
{
    return span(text, rejected, false);
}

bool text_skip(struct text *text, const char *prefix)
{
    if (!text_starts_with(*text, prefix))
        return false;
    *text = text_after(*text, strlen(prefix));
    return true;
}

struct text text_take_until(struct text *text, char separator)
{
    const char *found = memchr(text->data, separator, text->size);
    const struct text taken = found ? text_between(text->data, found) : *text;
    *text = text_after(*text, taken.size + (found ? 1 : 0));
    return taken;
}

struct text text_take_before(struct text *text, const char *stops)
{
    const struct text taken = {text->data, text_span_until(*text, stops)};
    *text = text_after(*text, taken.size);
    return taken;
}

struct text text_without_newline(struct text text)
{
    text.size -= text_ends_with(text, "\r\n") ? 2 : text_ends_with(text, "\n");
    return text;
}

const char *text_string(struct text text)
{
    return text.size ? memcpy(arena_alloc(text.size + 1), text.data, text.size) : "";
}

double text_to_seconds(const char *written)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1},     {"ms", 0.001}, {"s", 1},     {"m", 60},
                 {"h", 3600}, {"d", 86400},  {"w", 604800}};
    char *unit = NULL;
    const double count = strtod(written, &unit);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (unit > written && count >= 0 && text_is(text_trim(text_of(unit)), units[i].suffix))
            return count * units[i].seconds;
    return -1;
}

const char *text_label(struct text text)
{
    return text.size <= LABEL_BYTES ? text_string(text) : format("%.*s...", LABEL_BYTES, text.data);
}

bool strings_equal(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) == 0 : one == other;
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

const char *format(const char *pattern, ...)
{
    char small[256];
    va_list arguments;
    va_start(arguments, pattern);
    const size_t size = (size_t)vsnprintf(small, sizeof small, pattern, arguments) + 1;
    va_end(arguments);
    if (size <= sizeof small)
        return arena_copy(small, size);

    char *large = arena_alloc(size);
    va_start(arguments, pattern);
    vsnprintf(large, size, pattern, arguments);
    va_end(arguments);
    return large;
}

const char *join(const string_list *list, const char *separator)
{
    struct buffer joined = {0};
    FOR_EACH(item, list) {
        if (item != list->items)
            buffer_add_string(&joined, separator);
        buffer_add_string(&joined, *item);
    }
    return buffer_text(&joined).data;
}

string_list string_list_of(const char *const *strings)
{
    string_list list = {0};
    while (*strings)
        string_list_add(&list, *strings++);
    return list;
}

bool string_list_has(const string_list *list, const char *string)
{
    FOR_EACH(item, list)
        if (strcmp(*item, string) == 0)
            return true;
    return false;
}

void string_list_add_all(string_list *list, string_list more)
{
    FOR_EACH(string, &more)
        string_list_add(list, *string);
}

static int by_bytes(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void string_list_sort(string_list *list)
{
    if (list->count > 0)
        qsort(list->items, list->count, sizeof *list->items, by_bytes);
}

bool is_one_of(const char *string, const char *const *list)
{
    while (list && *list && (**list != *string || strcmp(*list, string) != 0))
        list++;
    return list && *list;
}

size_t invisible_length(const char *string)
{
    const unsigned char *at = (const unsigned char *)string;
    if (at[0] == 0xc2 && at[1] <= 0x9f)
        return 2;
    if (at[0] == 0xe2 && at[1] == 0x80)
        return (at[2] >= 0x8b && at[2] <= 0x8f) || (at[2] >= 0xa8 && at[2] <= 0xae) ? 3 : 0;
    return at[0] == 0xe2 && at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9 ? 3 : 0;
}

const char *printable(const char *string)
{
    const bool is_utf8 = text_is_utf8(text_of(string));
    struct buffer shown = {0};
    for (const char *at = string, *escaped_until = string; *at; at++) {
        const unsigned char byte = (unsigned char)*at;
        if (at >= escaped_until)
            escaped_until = at + (byte < 0x20 || byte == 0x7f ? 1
                                  : is_utf8                   ? invisible_length(at)
                                                              : byte > 0x7f);
        buffer_add(&shown,
                   at < escaped_until ? text_of(format("\\x%02x", byte)) : (struct text){at, 1});
    }
    return buffer_text(&shown).data;
}

const char *backslashed(const char *string, const char *special)
{
    char *result = arena_alloc(2 * strlen(string) + 1);
    for (char *end = result; *string; *end++ = *string++)
        if (strchr(special, *string))
            *end++ = '\\';
    return result;
}

struct text text_escaped(struct text text, byte_escaper *escape)
{
    struct buffer result = {0};
    size_t copied = 0;
    /* Past the limit a generated file is refused anyway, so there is no need to go on. */
    for (size_t i = 0; i < text.size && result.size <= LIMIT_OUTPUT_BYTES; i++) {
        const char *replacement = escape(text, i);
        if (!replacement)
            continue;
        buffer_add(&result, (struct text){text.data + copied, i - copied});
        buffer_add_string(&result, replacement);
        copied = i + 1;
    }
    if (copied == 0)
        return text;
    buffer_add(&result, text_after(text, copied));
    return buffer_text(&result);
}

void buffer_reserve(struct buffer *buffer, size_t extra)
{
    const size_t needed = buffer->size + extra + 1;
    if (needed <= buffer->capacity)
        return;
    const size_t doubled = buffer->capacity ? 2 * buffer->capacity : 64;
    buffer->capacity = needed > doubled ? needed : doubled;
    char *grown = arena_alloc(buffer->capacity);
    buffer->data = buffer->size ? memcpy(grown, buffer->data, buffer->size) : grown;
}

void buffer_add(struct buffer *buffer, struct text text)
{
    buffer_reserve(buffer, text.size);
    if (text.size > 0)
        memcpy(buffer->data + buffer->size, text.data, text.size);
    buffer->size += text.size;
    buffer->data[buffer->size] = '\0';
}

void buffer_add_string(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, text_of(string));
}

void buffer_add_terminated(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, (struct text){string, strlen(string) + 1});
}

void buffer_add_char(struct buffer *buffer, char character)
{
    buffer_add(buffer, (struct text){&character, 1});
}

void buffer_add_code_point(struct buffer *buffer, uint32_t code)
{
    static const unsigned char lead_bytes[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    buffer_add_char(buffer, (char)(lead_bytes[following] | code >> 6 * following));
    while (following-- > 0)
        buffer_add_char(buffer, (char)(0x80 | (code >> 6 * following & 0x3f)));
}

struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){buffer->size ? buffer->data : "", buffer->size};
}
