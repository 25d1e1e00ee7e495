#include "core/link/template.h"

#include "core/base/json.h"
#include "core/link/extract.h"

enum { START_BYTES = 2 };

typedef VECTOR(size_t) size_list;

static struct text json_escaped(struct text value, size_t flags)
{
    const char *quoted = json_dumps(json_from_text(value), JSON_ENCODE_ANY | flags);
    return quoted ? (struct text){quoted + 1, strlen(quoted) - 2} : value;
}

static const char *double_quote(struct text text, size_t index)
{
    return text.data[index] == '\'' ? "''" : NULL;
}

/* Python writes its \u escapes in lower case, and jansson in upper case. */
static const char *lower_escape(struct text text, size_t index)
{
    const char character = text.data[index];
    for (size_t back = 2; back < 6 && back <= index && strchr("ABCDEF", character); back++)
        if (text_starts_with(text_after(text, index - back), "\\u"))
            return format("%c", character - 'A' + 'a');
    return NULL;
}

/* PyYAML writes \xE9 for \u00E9. */
static const char *shorten_escape(struct text text, size_t index)
{
    for (size_t back = 1; back < 4 && back <= index; back++)
        if (text_starts_with(text_after(text, index - back), "\\u00"))
            return back == 1 ? "x" : "";
    return NULL;
}

static const char *const spellings[] = {"",         "|json",   "|ascii", "|yaml",
                                        "|slashes", "|quotes", NULL};

static struct text spelled(struct text value, struct text spelling)
{
    if (text_is(spelling, "|json"))
        return json_escaped(value, 0);
    if (text_is(spelling, "|ascii"))
        return text_escaped(json_escaped(value, JSON_ENSURE_ASCII), lower_escape);
    if (text_is(spelling, "|yaml"))
        return text_escaped(json_escaped(value, JSON_ENSURE_ASCII), shorten_escape);
    if (text_is(spelling, "|slashes"))
        return json_escaped(value, JSON_ESCAPE_SLASH);
    return text_is(spelling, "|quotes") ? text_escaped(value, double_quote) : value;
}

static void add_size(size_list *sizes, size_t size)
{
    size_t place = 0;
    while (place < sizes->count && sizes->items[place] > size)
        place++;
    if (place < sizes->count && sizes->items[place] == size)
        return;
    *VECTOR_ADD(sizes) = 0;
    memmove(&sizes->items[place + 1], &sizes->items[place],
            (sizes->count - place - 1) * sizeof size);
    sizes->items[place] = size;
}

void finder_add(struct secret_finder *finder, const char *name, struct text value)
{
    for (const char *const *spelling = spellings; *spelling && value.size >= START_BYTES;
         spelling++) {
        const struct text text = finder->finds_escaped ? spelled(value, text_of(*spelling)) : value;
        if (table_get(&finder->by_text, text))
            continue;
        table_put(&finder->by_text, text, format("${%s%s}", name, *spelling));
        add_size(table_slot(&finder->sizes_by_start, (struct text){text.data, START_BYTES},
                            sizeof(size_list)),
                 text.size);
    }
}

bool is_spelled_in(struct text value, struct text text)
{
    for (const char *const *spelling = spellings; *spelling; spelling++) {
        const struct text part = spelled(value, text_of(*spelling));
        if (memmem(text.data, text.size, part.data, part.size))
            return true;
    }
    return false;
}

/* Moves past the value that the text starts with, and gives what stands for it; or NULL. */
static const char *take_value(const struct secret_finder *finder, struct text *text)
{
    const size_list *sizes =
        text->size < START_BYTES
            ? NULL
            : table_get(&finder->sizes_by_start, (struct text){text->data, START_BYTES});
    for (size_t i = 0; sizes && i < sizes->count; i++) {
        const struct text start = {text->data, sizes->items[i]};
        const char *reference =
            start.size <= text->size ? table_get(&finder->by_text, start) : NULL;
        if (reference) {
            *text = text_after(*text, start.size);
            return reference;
        }
    }
    return NULL;
}

struct text template_of(const struct secret_finder *finder, struct text text)
{
    struct buffer template = {0};
    buffer_reserve(&template, text.size);
    while (text.size > 0) {
        const char *reference = take_value(finder, &text);
        if (reference) {
            buffer_add_string(&template, reference);
        } else {
            buffer_add(&template,
                       text.data[0] == '$' ? text_of("$$") : (struct text){text.data, 1});
            text = text_after(text, 1);
        }
    }
    return buffer_text(&template);
}

/* Takes plain text, and after it the name and the spelling of one secret, which may be empty. */
static struct text take_part(struct text *template, struct text *name, struct text *spelling)
{
    const char *end = text_end(*template);
    struct text plain = text_take_until(template, '$');
    *name = *spelling = text_of("");
    if (text_end(plain) < end && text_skip(template, "$")) {
        plain.size++;
    } else if (text_skip(template, "{")) {
        const struct text inside = text_take_until(template, '}');
        *name = (struct text){inside.data, text_span_until(inside, "|")};
        *spelling = text_after(inside, name->size);
    }
    return plain;
}

struct text template_filled(struct text template, const struct inputs *inputs)
{
    struct buffer filled = {0};
    for (struct text name, spelling; template.size > 0;) {
        buffer_add(&filled, take_part(&template, &name, &spelling));
        const struct text value =
            name.size > 0 && inputs ? stored_value(inputs, name) : (struct text){0};
        if (name.size > 0 && (!value.data || !text_is_utf8(value)))
            return (struct text){0};
        if (value.data)
            buffer_add(&filled, spelled(value, spelling));
    }
    return buffer_text(&filled);
}

void template_add_names(const json_t *value, struct table *names)
{
    for (struct text rest = json_text(value), name, spelling; rest.size > 0;) {
        take_part(&rest, &name, &spelling);
        if (name.size > 0)
            table_put(names, name, value);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        template_add_names(json_array_get(value, i), names);
    json_t *map = (json_t *)value;
    for (void *at = json_object_iter(map); at; at = json_object_iter_next(map, at))
        template_add_names(json_object_iter_value(at), names);
}
