#include "core/config/redactor.h"

#include "core/base/json.h"
#include "core/config/masking.h"
#include "core/config/secret_name.h"

enum { SHORTEST_SEARCHED = 4, SEARCHED_BYTES = 131072, SHOWN_BYTES = 300 };

static const char *percent_encoded(struct text text, size_t index)
{
    const bool is_plain = text_span((struct text){text.data + index, 1}, ASCII_WORD "-.~") == 1;
    return is_plain ? NULL : format("%%%02X", (unsigned char)text.data[index]);
}

static void add_form(struct redactor *redactor, struct text value)
{
    if (value.size >= SHORTEST_SEARCHED)
        table_put(&redactor->values, value, redactor);
}

/* A program may echo it in JSON or in a URL, or only one of its lines. */
void redactor_add(struct redactor *redactor, struct text value)
{
    if (value.size > SEARCHED_BYTES)
        return;
    add_form(redactor, text_escaped(value, percent_encoded));
    if (text_is_utf8(value)) {
        const struct text quoted = text_of(json_line(json_from_text(value)));
        add_form(redactor, (struct text){quoted.data + 1, quoted.size - 2});
    }
    while (value.size > 0)
        add_form(redactor, text_trim(text_take_until(&value, '\n')));
}

void redactor_add_secret_variables(struct redactor *redactor, const struct table *variables)
{
    for (void *at = table_first(variables); at; at = table_next(variables, at))
        if (variable_is_secret(table_key(at)))
            redactor_add(redactor, text_of(table_value(at)));
}

bool redactor_finds(const struct redactor *redactor, struct text text)
{
    for (void *at = table_first(&redactor->values); at; at = table_next(&redactor->values, at))
        if (memmem(text.data, text.size, table_key(at).data, table_key(at).size))
            return true;
    return false;
}

static void hide_known(const struct redactor *redactor, struct marked_text *marked)
{
    const struct text text = buffer_text(&marked->bytes);
    for (void *at = table_first(&redactor->values); at; at = table_next(&redactor->values, at)) {
        const struct text value = table_key(at);
        for (const char *found = text.data;
             (found = memmem(found, (size_t)(text_end(text) - found), value.data, value.size));
             found++)
            memset(marked->states.data + (found - text.data), EXPOSURE_HIDDEN, value.size);
    }
}

const char *redacted_tail(const struct redactor *redactor, struct text said)
{
    said = text_trim(said);
    struct marked_text marked = {0};
    marked_text_add(&marked,
                    text_after(said, said.size > SEARCHED_BYTES ? said.size - SEARCHED_BYTES : 0),
                    EXPOSURE_UNDECIDED);
    hide_known(redactor, &marked);
    literals_mark_secrets(&marked, NULL, SUSPECT_NARROWLY);

    struct buffer line = {0};
    for (struct text rest = marked_text_shown(&marked); rest.size > 0;) {
        const struct text part = text_trim(text_take_until(&rest, '\n'));
        buffer_add_string(&line, line.size > 0 && part.size > 0 ? " | " : "");
        buffer_add_string(&line, text_string(part));
    }
    struct text shown = buffer_text(&line);
    const bool is_cut = shown.size > SHOWN_BYTES;
    shown = text_after(shown, is_cut ? shown.size - SHOWN_BYTES : 0);
    while (shown.size > 0 && ((unsigned char)shown.data[0] & 0xc0) == 0x80)
        shown = text_after(shown, 1);
    return format("%s%s", is_cut ? "..." : "", printable(shown.data));
}
