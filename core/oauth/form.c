#include "core/oauth/form.h"

#include "core/base/url.h"

static const char *percent_encoded(struct text text, size_t index)
{
    const bool is_plain = text_span((struct text){text.data + index, 1}, ASCII_WORD "-.~") == 1;
    return is_plain ? NULL : format("%%%02X", (unsigned char)text.data[index]);
}

const char *form_encode(struct text text)
{
    return text_string(text_escaped(text, percent_encoded));
}

void form_add(struct buffer *form, const char *name, const char *value)
{
    if (value && value[0])
        buffer_add_string(
            form, format("%s%s=%s", form->size > 0 ? "&" : "", name, form_encode(text_of(value))));
}

static const char *plus_as_space(struct text text, size_t index)
{
    return text.data[index] == '+' ? " " : NULL;
}

static const char *decode(struct text text)
{
    return url_unescape(text_escaped(text, plus_as_space));
}

static size_t count_values(struct text form, const char *name, struct text *last)
{
    size_t count = 0;
    while (form.size > 0) {
        struct text value = text_take_until(&form, '&');
        if (text_is(text_take_until(&value, '='), name)) {
            *last = value;
            count++;
        }
    }
    return count;
}

const char *form_get(struct text form, const char *name)
{
    struct text value;
    return count_values(form, name, &value) == 1 ? decode(value) : NULL;
}

bool form_has(struct text form, const char *name)
{
    return count_values(form, name, &(struct text){0}) > 0;
}
