#include "core/base/json.h"

#include <errno.h>
#include <float.h>
#include <stdlib.h>

#include "core/base/limits.h"

bool json_next(struct json_item *item)
{
    json_t *container = (json_t *)item->container;
    void *member = item->value ? item->next : json_object_iter(container);
    item->index += item->value != NULL;
    item->key = json_object_iter_key(member);
    item->value = member ? json_object_iter_value(member) : json_array_get(container, item->index);
    item->next = json_object_iter_next(container, member);
    return item->value != NULL;
}

json_t *json_from_text(struct text text)
{
    return json_stringn_nocheck(text.data, text.size);
}

json_t *json_from_label(const char *label)
{
    json_t *string = label ? json_string(label) : json_null();
    return string ? string : json_string(printable(label));
}

struct text json_text(const json_t *value)
{
    if (!json_is_string(value))
        return text_of("");
    return (struct text){json_string_value(value), json_string_length(value)};
}

const char *json_member_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

string_list json_strings(const json_t *list)
{
    string_list strings = {0};
    for (size_t i = 0; i < json_array_size(list); i++)
        string_list_add(&strings, json_text(json_array_get(list, i)).data);
    return strings;
}

json_t *json_from_strings(const string_list *strings)
{
    json_t *list = json_array();
    FOR_EACH(string, strings)
        json_array_append(list, json_from_label(*string));
    return list;
}

void json_put(json_t *object, struct text key, json_t *value)
{
    json_object_setn_nocheck(object, key.data, key.size, value);
}

json_t *json_member_or_new(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, make());
    return json_object_get(object, key);
}

/* jansson has one precision for all reals, and its default prints 0.1 as 0.10000000000000001. */
static bool needs_full_precision(const json_t *value)
{
    const double real = json_real_value(value);
    if (json_is_real(value))
        return strtod(format("%.*g", DBL_DIG, real), NULL) != real;
    FOR_EACH_JSON(item, value)
        if (needs_full_precision(item.value))
            return true;
    return false;
}

static int collect(const char *data, size_t size, void *context)
{
    struct buffer *buffer = context;
    if (buffer->size + size >= LIMIT_OUTPUT_BYTES)
        return -1;
    buffer_add(buffer, (struct text){data, size});
    return 0;
}

static int dump(const json_t *value, size_t flags, struct buffer *buffer)
{
    if (!needs_full_precision(value))
        flags |= JSON_REAL_PRECISION(DBL_DIG);
    return json_dump_callback(value, collect, buffer, flags | JSON_ENCODE_ANY);
}

int json_print(const json_t *value, size_t flags, struct text *printed)
{
    struct buffer buffer = {0};
    if (dump(value, flags | JSON_INDENT(2), &buffer) < 0)
        return -EFBIG;
    buffer_add_char(&buffer, '\n');
    *printed = buffer_text(&buffer);
    return 0;
}

static int count(const char *data, size_t size, void *context)
{
    (void)data;
    size_t *total = context;
    *total += size;
    return *total >= LIMIT_OUTPUT_BYTES ? -1 : 0;
}

bool json_fits(const json_t *value)
{
    return json_dump_callback(value, count, &(size_t){0}, JSON_INDENT(2)) == 0;
}

json_t *json_rewind_keeping(struct arena_mark mark, const json_t *value)
{
    const char *line = json_line(value);
    return json_loads(arena_rewind_keeping(mark, line, strlen(line)), JSON_ALLOW_NUL, NULL);
}

const char *json_line(const json_t *value)
{
    struct buffer buffer = {0};
    if (dump(value, 0, &buffer) < 0)
        arena_exhausted();
    return buffer.data;
}

struct text json_printable(struct text printed)
{
    struct buffer shown = {0};
    const char *copied = printed.data;
    for (const char *at = printed.data; at < text_end(printed); at++) {
        const unsigned char *bytes = (const unsigned char *)at;
        const size_t size = bytes[0] == 0x7f ? 1 : invisible_length(at);
        if (size == 0)
            continue;
        const unsigned code =
            size == 3 ? 0x2000U | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU) : bytes[size - 1];
        buffer_add(&shown, text_between(copied, at));
        buffer_format(&shown, "\\u%04x", code);
        copied = at + size;
    }
    if (copied == printed.data)
        return printed;
    buffer_add(&shown, text_between(copied, text_end(printed)));
    return buffer_text(&shown);
}
