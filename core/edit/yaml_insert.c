#include "core/edit/yaml_insert.h"

#include "core/base/json.h"
#include "core/parse/formats.h"

enum { INDENT = 2 };

static const char *scalar(struct text text, bool is_in_brackets)
{
    const bool is_tame =
        text.size > 0 && text_span(text, ASCII_WORD "/.~$") > 0 && !text_ends_with(text, ":") &&
        text_span(text, is_in_brackets ? ASCII_WORD "/.~@=+-" : ASCII_WORD "/.~@=+-:${}") ==
            text.size;
    if (is_tame && yaml_reads_as_string(text))
        return text_string(text);
    return json_printable(text_of(json_line(json_from_text(text)))).data;
}

static const char *in_brackets(json_t *value)
{
    if (json_is_string(value))
        return scalar(json_text(value), true);
    string_list parts = {0};
    for (size_t i = 0; i < json_array_size(value); i++)
        string_list_add(&parts, in_brackets(json_array_get(value, i)));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        string_list_add(&parts, format("%s: %s", scalar(table_key(at), true),
                                       in_brackets(json_object_iter_value(at))));
    if (json_is_array(value) || json_is_object(value))
        return format(json_is_array(value) ? "[%s]" : "{%s}", join(&parts, ", "));
    return json_line(value);
}

/* The first line is not indented, and the last has no end. */
static const char *indented(struct text key, json_t *value, int column)
{
    struct buffer lines = {0};
    buffer_add_string(&lines, format("%s:", scalar(key, false)));
    if (json_object_size(value) == 0)
        buffer_add_string(&lines,
                          format(" %s", json_is_string(value) ? scalar(json_text(value), false)
                                                              : in_brackets(value)));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        buffer_add_string(
            &lines, format("\n%*s%s", column + INDENT, "",
                           indented(table_key(at), json_object_iter_value(at), column + INDENT)));
    return lines.data;
}

/* The spaces that start the line of this address. */
static int indent_at(const struct saved_file *file, const char *address)
{
    const char *line_end = memrchr(file->plain.data, '\n', (size_t)(address - file->plain.data));
    return (int)text_span(text_between(line_end ? line_end + 1 : file->plain.data, address), " ");
}

static const char *bracketed_member(struct text key, json_t *value)
{
    return format("%s: %s", scalar(key, true), in_brackets(value));
}

static void start_document(struct saved_file *file, const struct node *root, const char *key,
                           json_t *value)
{
    const char *braces =
        root->is_bracketed ? memrchr(file->plain.data, '}', file->plain.size) : NULL;
    const char *gap = file->plain.size > 0 && !text_ends_with(file->plain, "\n") ? "\n" : "";
    if (braces)
        saved_splice(file, (struct text){braces, 0}, bracketed_member(text_of(key), value));
    else
        saved_splice(file, (struct text){text_end(file->plain), 0},
                     format("%s%s\n", gap, indented(text_of(key), value, 0)));
}

void yaml_insert(struct saved_file *file, const struct node *container, const char *key,
                 json_t *value)
{
    if (container->members.count == 0) {
        start_document(file, container, key, value);
        return;
    }
    /* By their place in the text: a merged member is written elsewhere, and earlier. */
    struct text last = container->members.items[0].span;
    FOR_EACH(member, &container->members)
        last = member->span.data > last.data ? member->span : last;
    if (container->is_bracketed) {
        saved_splice(
            file, (struct text){text_end(last), 0},
            format(", %s", key ? bracketed_member(text_of(key), value) : in_brackets(value)));
        return;
    }
    const int column = indent_at(file, last.data);
    const struct text after = text_between(text_end(last), text_end(file->plain));
    saved_splice(
        file, (struct text){after.data + text_span_until(after, "\n"), 0},
        format("\n%*s%s", column, "",
               key ? indented(text_of(key), value, column) : format("- %s", in_brackets(value))));
}

void yaml_replace(struct saved_file *file, const struct node *container,
                  const struct member *member, json_t *value)
{
    saved_splice(file, member->span,
                 container->is_bracketed
                     ? bracketed_member(member->key, value)
                     : indented(member->key, value, indent_at(file, member->span.data)));
}
