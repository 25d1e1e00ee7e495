#include "core/http/headers.h"

#include <strings.h>

const char *header_line(const char *name, const char *value)
{
    return value[0] ? format("%s: %s", name, value) : format("%s;", name);
}

bool header_name_is_valid(struct text name)
{
    return name.size > 0 && text_span(name, ASCII_WORD "!#$%&'*+-.^`|~") == name.size;
}

struct fault header_fault(const char *name, struct text value)
{
    if (!header_name_is_valid(text_of(name)))
        return (struct fault){"the name of one of its headers is not valid in HTTP", "correct it"};
    if (text_span_until(value, "\r\n") < value.size || memchr(value.data, '\0', value.size))
        return (struct fault){format("its header %s has a line break", name), "remove that"};
    return (struct fault){0};
}

static bool has_header_like(const string_list *headers, const char *line)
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
