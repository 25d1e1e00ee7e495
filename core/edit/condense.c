#include "core/edit/condense.h"

#include <jansson.h>

#include "core/base/limits.h"

enum {
    BULKY_AT_THE_TOP = 64 * 1024, /* No setting that a dialect reads there is this long. */
    BULKY_IN_A_PROJECT = 64,      /* This holds only in a file of over a mebibyte. */
};

/* The length of the string, comment or single character that the text starts with. */
static size_t token_length(struct text text)
{
    if (text.data[0] == '"') {
        size_t end = 1;
        while (end < text.size && text.data[end] != '"')
            end += text.data[end] == '\\' ? 2 : 1;
        return end < text.size ? end + 1 : text.size;
    }
    if (text.data[0] != '/')
        return 1;
    if (!text_starts_with(text, "/*"))
        return text_span_until(text, "\r\n");
    const char *close = memmem(text.data + 2, text.size - 2, "*/", 2);
    return close ? text_between(text.data, close + 2).size : text.size;
}

/* A byte order mark counts as a blank too. */
static void skip_blanks_and_separators(struct text *rest)
{
    while (rest->size > 0 && (strchr(" \t\r\n,:/", rest->data[0]) || rest->data[0] & 0x80))
        *rest = text_after(*rest, token_length(*rest));
}

/* Takes the next key, value or closing bracket. */
static struct text take_item(struct text *rest)
{
    skip_blanks_and_separators(rest);
    size_t end = text_span(*rest, ASCII_WORD "+-.");
    for (long depth = 0; end < rest->size && (end == 0 || depth > 0);) {
        const char first = rest->data[end];
        depth += (first == '{' || first == '[') - (first == '}' || first == ']');
        end += token_length((struct text){rest->data + end, rest->size - end});
    }
    const struct text item = {rest->data, end};
    *rest = text_after(*rest, end);
    return item;
}

/* Steps into the next value if that is a map, and else past it. */
static bool enter_map(struct text *rest)
{
    skip_blanks_and_separators(rest);
    if (text_skip(rest, "{"))
        return true;
    take_item(rest);
    return false;
}

/* Gives the key without its quotes. At the end of the map it steps out, and returns false. */
static bool take_key(struct text *rest, struct text *key)
{
    *key = take_item(rest);
    if (key->size < 2 || !text_skip(key, "\""))
        return false;
    key->size--;
    return true;
}

static bool is_needed(struct text key, const char *const *paths)
{
    for (; *paths; paths++)
        if (text_equals(key, (struct text){*paths, strcspn(*paths, "/")}))
            return true;
    return false;
}

/* A small value goes too if it has half an emoji, which JavaScript writes and jansson refuses. */
static bool is_to_leave_out(struct text value, size_t bulky)
{
    return value.size >= bulky ||
           ((text_contains(value, "\\ud") || text_contains(value, "\\uD")) &&
            !json_loadb(value.data, value.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL));
}

/* Takes a map, and lists the values to leave out of it and of any projects in it. */
static void add_bulky(struct text *rest, const struct outline *outline, size_t bulky,
                      size_t bulky_in_project, text_list *values)
{
    struct text key;
    for (const bool is_map = enter_map(rest); is_map && take_key(rest, &key);) {
        if (outline->projects_key && text_is(key, outline->projects_key)) {
            for (const bool has_projects = enter_map(rest); has_projects && take_key(rest, &key);)
                add_bulky(rest, &(struct outline){outline->project_keys}, bulky_in_project, 0,
                          values);
            continue;
        }
        const struct text value = take_item(rest);
        if (!is_needed(key, outline->places) && is_to_leave_out(value, bulky))
            *VECTOR_ADD(values) = value;
    }
}

struct condensed condense(struct text json, const struct outline *outline)
{
    struct condensed condensed = {json};
    struct text rest = json;
    add_bulky(&rest, outline, BULKY_AT_THE_TOP,
              json.size > MEBIBYTE ? BULKY_IN_A_PROJECT : SIZE_MAX, &condensed.left_out);
    if (condensed.left_out.count == 0)
        return condensed;
    struct buffer text = {0};
    const char *copied = json.data;
    FOR_EACH(value, &condensed.left_out) {
        const char *placeholder = format("[\"\\u0000mcpconf %zu\"", condensed.placeholders.count);
        *VECTOR_ADD(&condensed.placeholders) = text_of(placeholder);
        buffer_add(&text, text_between(copied, value->data));
        buffer_add_string(&text, placeholder);
        for (size_t i = 0; i < value->size; i++)
            if (value->data[i] == '\n')
                buffer_add_char(&text, '\n');
        buffer_add_char(&text, ']');
        copied = text_end(*value);
    }
    buffer_add(&text, text_between(copied, text_end(json)));
    condensed.text = buffer_text(&text);
    return condensed;
}

bool condensed_expand(const struct condensed *condensed, struct text edited, text_list *parts)
{
    for (size_t i = 0; i < condensed->left_out.count; i++) {
        const struct text placeholder = condensed->placeholders.items[i];
        const char *start = memmem(edited.data, edited.size, placeholder.data, placeholder.size);
        if (!start)
            return false;
        *VECTOR_ADD(parts) = text_between(edited.data, start);
        *VECTOR_ADD(parts) = condensed->left_out.items[i];
        edited = text_between(start, text_end(edited));
        text_take_until(&edited, ']');
    }
    *VECTOR_ADD(parts) = edited;
    return true;
}
