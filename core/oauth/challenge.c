#include "core/oauth/challenge.h"

static void skip_any(struct text *rest, const char *characters)
{
    *rest = text_after(*rest, text_span(*rest, characters));
}

static struct text take_before(struct text *rest, const char *stops)
{
    const struct text taken = {rest->data, text_span_until(*rest, stops)};
    *rest = text_after(*rest, taken.size);
    return taken;
}

/* An unquoted value may be more than a token, as some servers leave a URL unquoted. */
static const char *take_value(struct text *rest)
{
    if (!text_skip(rest, "\""))
        return text_string(take_before(rest, ", \t"));
    struct buffer value = {0};
    while (rest->size > 0 && !text_skip(rest, "\"")) {
        if (rest->size > 1)
            text_skip(rest, "\\");
        buffer_add_char(&value, rest->data[0]);
        *rest = text_after(*rest, 1);
    }
    return buffer_text(&value).data;
}

static void set_parameter(struct challenge *challenge, struct text name, const char *value)
{
    const char **field = text_is_any_case(name, "error")   ? &challenge->error
                         : text_is_any_case(name, "scope") ? &challenge->scope
                         : text_is_any_case(name, "resource_metadata")
                             ? &challenge->resource_metadata
                             : NULL;
    if (field && !*field && value[0])
        *field = value;
}

/* Commas part both challenges and parameters. A word that no = follows names a scheme. */
struct challenge challenge_parse(const char *header)
{
    struct challenge challenge = {0};
    bool is_in_bearer = false;
    for (struct text rest = text_of(header ? header : ""); rest.size > 0;) {
        skip_any(&rest, ", \t");
        const struct text word = take_before(&rest, "=, \t");
        skip_any(&rest, " \t");
        if (text_skip(&rest, "=")) {
            skip_any(&rest, " \t");
            const char *value = take_value(&rest);
            if (is_in_bearer)
                set_parameter(&challenge, word, value);
        } else if (is_in_bearer) {
            break;
        } else {
            is_in_bearer = text_is_any_case(word, "Bearer");
        }
    }
    return challenge;
}
