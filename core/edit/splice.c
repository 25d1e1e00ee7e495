#include "core/edit/splice.h"

#include <stdlib.h>

#include "core/base/json.h"
#include "core/parse/formats.h"

enum { INDENT = 2 };

typedef VECTOR(struct text) span_list;

/* A TOML table may be spread over the file, in sections and dotted keys. */
static void collect(const struct member *member, span_list *spans)
{
    if (member->span.data)
        *VECTOR_ADD(spans) = member->span;
    FOR_EACH(inner, &member->value->members)
        collect(inner, spans);
}

static int by_start(const void *left, const void *right)
{
    const struct text *one = left;
    const struct text *other = right;
    return one->data != other->data ? (one->data > other->data) - (one->data < other->data)
                                    : (one->size < other->size) - (one->size > other->size);
}

static span_list spans_of(const struct member *member, const char *path)
{
    span_list all = {0};
    span_list outermost = {0};
    if (strcasestr(path, ".toml"))
        collect(member, &all);
    else
        *VECTOR_ADD(&all) = member->span;
    if (all.count > 0)
        qsort(all.items, all.count, sizeof *all.items, by_start);
    FOR_EACH(span, &all)
        if (outermost.count == 0 || span->data >= text_end(outermost.items[outermost.count - 1]))
            *VECTOR_ADD(&outermost) = *span;
    return outermost;
}

/* The comma that follows the span after any blanks and comments, or NULL. */
static const char *comma_after(const struct saved_file *file, struct text span)
{
    struct text rest = text_between(text_end(span), text_end(file->plain));
    for (;;) {
        rest = text_after(rest, text_span(rest, " \t\n"));
        const char *close =
            text_starts_with(rest, "/*") ? memmem(rest.data + 2, rest.size - 2, "*/", 2) : NULL;
        if (close)
            rest = text_between(close + 2, text_end(rest));
        else if (text_starts_with(rest, "//") || text_starts_with(rest, "#"))
            text_take_until(&rest, '\n');
        else
            return text_starts_with(rest, ",") ? rest.data : NULL;
    }
}

/* A member goes with the comma after it. The last one has none, and takes the one before it. */
static span_list with_comma(const struct saved_file *file, const struct node *container,
                            const struct member *member)
{
    span_list spans = {0};
    struct text span = member->span;
    const char *own = comma_after(file, span);
    const char *earlier =
        !own && member > container->members.items ? comma_after(file, member[-1].span) : NULL;
    if (earlier &&
        text_span(text_between(earlier + 1, span.data), " ") == (size_t)(span.data - earlier - 1))
        span = text_between(earlier, text_end(span));
    else if (earlier)
        *VECTOR_ADD(&spans) = (struct text){earlier, 1};
    if (own && own == text_end(span))
        span.size += own + 1 < text_end(file->plain) && own[1] == ' ' ? 2 : 1;
    *VECTOR_ADD(&spans) = span;
    if (own && own >= text_end(span))
        *VECTOR_ADD(&spans) = (struct text){own, 1};
    return spans;
}

static struct text with_dash(const struct saved_file *file, struct text item)
{
    const char *dash = memrchr(file->plain.data, '-', (size_t)(item.data - file->plain.data));
    return dash ? text_between(dash, text_end(item)) : item;
}

void splice_remove(struct saved_file *file, const struct node *container,
                   const struct member *member)
{
    span_list spans = container->is_bracketed && member->span.data
                          ? with_comma(file, container, member)
                          : spans_of(member, file->path);
    if (container->kind == NODE_LIST && !container->is_bracketed && spans.count > 0)
        spans.items[0] = with_dash(file, spans.items[0]);
    /* The last span is cut first, so that the earlier ones keep their offsets. */
    const char *start = file->plain.data;
    for (size_t i = spans.count; i-- > 0;) {
        const struct text span = {file->plain.data + (spans.items[i].data - start),
                                  spans.items[i].size};
        saved_splice(file, saved_whole_lines(file, span), "");
    }
}

/* A string as YAML: unquoted where that is certainly safe, and else as JSON writes it. */
static const char *scalar(struct text text, bool is_in_brackets)
{
    const bool has_safe_characters =
        text.size > 0 && text_span(text, ASCII_WORD "/.~$") > 0 && !text_ends_with(text, ":") &&
        text_span(text, is_in_brackets ? ASCII_WORD "/.~@=+-" : ASCII_WORD "/.~@=+-:${}") ==
            text.size;
    if (has_safe_characters && yaml_reads_as_string(text))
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

/* A member in block style. Its first line is not indented, and its last has no line end. */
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

/* How many spaces start the line that holds this address. */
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

void splice_append_yaml(struct saved_file *file, const struct node *container, const char *key,
                        json_t *value)
{
    if (container->members.count == 0) {
        start_document(file, container, key, value);
        return;
    }
    /* The last member in the text need not be the last node, since << merges in earlier ones. */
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

void splice_replace_yaml(struct saved_file *file, const struct node *container,
                         const struct member *member, json_t *value)
{
    saved_splice(file, member->span,
                 container->is_bracketed
                     ? bracketed_member(member->key, value)
                     : indented(member->key, value, indent_at(file, member->span.data)));
}
