#include "core/http/headers.h"

const char *header_line(const char *name, const char *value)
{
    return value[0] ? format("%s: %s", name, value) : format("%s;", name);
}

bool header_name_is_valid(struct text name)
{
    return name.size > 0 && text_span(name, ASCII_WORD "!#$%&'*+-.^`|~") == name.size;
}

struct fault headers_from_json(json_t *headers, string_list *lines)
{
    FOR_EACH_JSON(header, headers) {
        const struct text text = text_trim(json_text(header.value));
        if (!header_name_is_valid(text_of(header.key)))
            return (struct fault){"the name of one of its headers is not valid in HTTP",
                                  "correct it"};
        if (text_span_until(text, "\r\n") < text.size || memchr(text.data, '\0', text.size))
            return (struct fault){format("its header %s has a line break", header.key),
                                  "remove that"};
        /* An empty one is what ${TOKEN:-} leaves, and would stand in the way of a login. */
        if (text.size > 0 || !text_is_any_case(text_of(header.key), "Authorization"))
            string_list_add(lines, header_line(header.key, text_string(text)));
    }
    return (struct fault){0};
}

bool has_header_like(const string_list *headers, const char *line)
{
    const size_t size = strcspn(line, ":;");
    FOR_EACH(header, headers)
        if (strcspn(*header, ":;") == size && strncasecmp(*header, line, size) == 0)
            return true;
    return false;
}

void headers_add_missing(string_list *headers, const string_list *lines)
{
    FOR_EACH(line, lines)
        if (!has_header_like(headers, *line))
            string_list_add(headers, *line);
}
