#include "core/edit/splice.h"

#include <stdlib.h>

#include "core/base/json.h"
#include "core/parse/document.h"
#include "core/parse/formats.h"

enum { INDENT = 2 };

struct splicer {
    const struct saved_file *file;
    splice_list splices; /* in any order */
};

/* YAML allows U+FFFE and U+FFFF only as escapes. Their UTF-8 is EF BF BE and EF BF BF. */
static const char *escape_noncharacter(struct text text, size_t index)
{
    for (size_t back = 0; back < 3 && back <= index; back++) {
        const struct text character = text_after(text, index - back);
        if (text_starts_with(character, "\ufffe"))
            return back == 0 ? "\\ufffe" : "";
        if (text_starts_with(character, "\uffff"))
            return back == 0 ? "\\uffff" : "";
    }
    return NULL;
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
    const struct text json = json_printable(text_of(json_line(json_from_text(text))));
    return text_escaped(json, escape_noncharacter).data;
}

static const char *flow_value(const struct node *value);

static const char *flow_member(const struct node *container, struct text key,
                               const struct node *value)
{
    return container->kind == NODE_LIST ? flow_value(value)
                                        : format("%s: %s", scalar(key, true), flow_value(value));
}

static const char *flow_value(const struct node *value)
{
    if (value->kind == NODE_STRING)
        return scalar(value->text, true);
    /* YAML 1.1 takes JSON's 1e30 for a string: it wants a point, and a sign in the exponent. */
    if (json_is_real(value->typed) && strchr(json_line(value->typed), 'e'))
        return format("%.16e", json_real_value(value->typed));
    if (!node_is_container(value))
        return json_line(node_to_json(value, NULL, NULL));
    string_list parts = {0};
    FOR_EACH(member, &value->members)
        string_list_add(&parts, flow_member(value, member->key, member->value));
    return format(value->kind == NODE_LIST ? "[%s]" : "{%s}", join(&parts, ", "));
}

/* The first line is not indented, and the last has no line end. */
static const char *block_member(struct text key, const struct node *value, int column)
{
    if (value->kind != NODE_MAP || value->members.count == 0)
        return format("%s: %s", scalar(key, false),
                      value->kind == NODE_STRING ? scalar(value->text, false) : flow_value(value));
    string_list lines = {0};
    string_list_add(&lines, format("%s:", scalar(key, false)));
    FOR_EACH(member, &value->members)
        string_list_add(&lines, block_member(member->key, member->value, column + INDENT));
    return join(&lines, format("\n%*s", column + INDENT, ""));
}

/* A member as it is written in that container. */
static const char *member_text(const struct node *container, const struct draft *member, int column)
{
    const struct node *value = draft_value(member);
    if (container->is_bracketed)
        return flow_member(container, member->key, value);
    return container->kind == NODE_LIST ? format("- %s", flow_value(value))
                                        : block_member(member->key, value, column);
}

/* The container's new members, joined. NULL if it has none. */
static const char *new_members(const struct draft *container, int column)
{
    string_list texts = {0};
    FOR_EACH(member, &container->members)
        if (!(*member)->written && (*member)->value)
            string_list_add(&texts, member_text(container->value, *member, column));
    if (texts.count == 0)
        return NULL;
    return join(&texts, container->value->is_bracketed ? ", " : format("\n%*s", column, ""));
}

static void replace(struct splicer *splicer, struct text part, const char *replacement)
{
    *VECTOR_ADD(&splicer->splices) = (struct splice){part, replacement};
}

static void insert(struct splicer *splicer, const char *address, const char *text)
{
    replace(splicer, (struct text){address, 0}, text);
}

static void cut(struct splicer *splicer, struct text part)
{
    replace(splicer, part, "");
}

static struct text text_from(const struct splicer *splicer, const char *address)
{
    return text_between(address, text_end(splicer->file->plain));
}

/* The last such character before the address, or NULL. */
static const char *last_before(const struct splicer *splicer, const char *address, char character)
{
    const char *start = splicer->file->plain.data;
    return memrchr(start, character, (size_t)(address - start));
}

static const char *line_start(const struct splicer *splicer, const char *address)
{
    const char *line_end = last_before(splicer, address, '\n');
    return line_end ? line_end + 1 : splicer->file->plain.data;
}

static int indent_of(const struct splicer *splicer, const struct draft *member)
{
    const char *line = line_start(splicer, member->written->span.data);
    return (int)text_span(text_from(splicer, line), " ");
}

/* The comma that follows the member after any blanks and comments, or NULL. */
static const char *comma_after(const struct splicer *splicer, const struct draft *member)
{
    for (struct text rest = text_from(splicer, text_end(member->written->span));;) {
        rest = text_after(rest, text_span(rest, " \t\n"));
        const char *close =
            text_starts_with(rest, "/*") ? memmem(rest.data + 2, rest.size - 2, "*/", 2) : NULL;
        if (close)
            rest = text_from(splicer, close + 2);
        else if (text_starts_with(rest, "//") || text_starts_with(rest, "#"))
            text_take_until(&rest, '\n');
        else if (space_length(rest) > 0)
            rest = text_after(rest, space_length(rest));
        else
            return text_starts_with(rest, ",") ? rest.data : NULL;
    }
}

static void cut_with_comma(struct splicer *splicer, const struct draft *member)
{
    const char *comma = comma_after(splicer, member);
    const bool takes_space = comma == text_end(member->written->span) &&
                             text_starts_with(text_from(splicer, comma), ", ");
    cut(splicer, member->written->span);
    if (comma)
        cut(splicer, (struct text){comma, takes_space ? 2 : 1});
}

/* A TOML table may be spread over the file, in sections and dotted keys. */
static void cut_toml_member(struct splicer *splicer, const struct member *member)
{
    if (member->span.data)
        cut(splicer, member->span);
    FOR_EACH(inner, &member->value->members)
        cut_toml_member(splicer, inner);
}

static void cut_member(struct splicer *splicer, const struct node *container,
                       const struct draft *member)
{
    const struct text span = member->written->span;
    const char *dash = NULL;
    if (container->is_bracketed)
        cut_with_comma(splicer, member);
    else if (document_is_toml(splicer->file->path))
        cut_toml_member(splicer, member->written);
    else if (container->kind == NODE_LIST && (dash = last_before(splicer, span.data, '-')))
        cut(splicer, text_between(dash, text_end(span)));
    else
        cut(splicer, span);
}

/* The last member in the text need not be the last node, since << merges in earlier ones. */
static const struct draft *last_written(const struct draft *container, bool must_stay)
{
    const struct draft *last = NULL;
    FOR_EACH(member, &container->members)
        if ((*member)->written && (*member)->written->span.data &&
            ((*member)->value || !must_stay) &&
            (!last || (*member)->written->span.data > last->written->span.data))
            last = *member;
    return last;
}

/* Adds the new members, and leaves no comma after the last member unless there was one. */
static void end_bracketed(struct splicer *splicer, const struct draft *container,
                          const struct draft *last)
{
    const char *added = new_members(container, 0);
    const struct draft *kept = last_written(container, true);
    const char *spare_comma =
        kept && !comma_after(splicer, last) ? comma_after(splicer, kept) : NULL;
    if (added)
        insert(splicer, text_end(last->written->span), last->value ? format(", %s", added) : added);
    else if (spare_comma)
        cut(splicer, (struct text){spare_comma, 1});
}

/* Whether a line end after the member would become a part of its last string, as after | or >. */
static bool absorbs_line_end(const struct member *member, struct text after)
{
    while (member->value->members.count > 0 && !member->value->is_bracketed)
        member = &member->value->members.items[member->value->members.count - 1];
    const bool is_long_string =
        member->value->kind == NODE_STRING && text_contains(member->span, "\n");
    return is_long_string &&
           (!text_contains(after, "\n") || text_ends_with(member->value->text, "\n\n"));
}

static void end_block(struct splicer *splicer, const struct draft *container,
                      const struct draft *last)
{
    const int column = indent_of(splicer, last);
    const char *added = new_members(container, column);
    const struct text after = text_from(splicer, text_end(last->written->span));
    const char *line_end = memchr(after.data, '\n', after.size);
    if (!added)
        return;
    if (absorbs_line_end(last->written, after))
        insert(splicer, line_start(splicer, last->written->span.data),
               format("%*s%s\n", column, "", added));
    else if (line_end)
        insert(splicer, line_end + 1, format("%*s%s\n", column, "", added));
    else
        insert(splicer, text_end(after), format("\n%*s%s", column, "", added));
}

static void start_document(struct splicer *splicer, const struct draft *root)
{
    const struct text plain = splicer->file->plain;
    const char *added = new_members(root, 0);
    const char *brace =
        root->value->is_bracketed ? last_before(splicer, text_end(plain), '}') : NULL;
    const char *gap = plain.size > 0 && !text_ends_with(plain, "\n") ? "\n" : "";
    if (added)
        insert(splicer, brace ? brace : text_end(plain),
               brace ? added : format("%s%s\n", gap, added));
}

static bool is_rewritten(const struct draft *member)
{
    const struct node *old = member->written->value;
    return member->value != old || (old->members.count == 0 && member->count > 0);
}

static void splice_members(struct splicer *splicer, const struct draft *container)
{
    const struct node *node = container->value;
    for (size_t i = 0; i < node->members.count && container->is_open; i++) {
        const struct draft *member = container->members.items[i];
        const bool has_span = member->written->span.data;
        /* This is a dotted key in a TOML inline table, whose commas could not be mended. */
        if (node->is_bracketed && !has_span)
            continue;
        if (!member->value)
            cut_member(splicer, node, member);
        else if (!is_rewritten(member))
            splice_members(splicer, member);
        else if (has_span)
            replace(splicer, member->written->span,
                    member_text(node, member, node->is_bracketed ? 0 : indent_of(splicer, member)));
    }
    const struct draft *last = last_written(container, false);
    if (last)
        (node->is_bracketed ? end_bracketed : end_block)(splicer, container, last);
}

/* Insertions at one address stay in the order in which they were made: inner maps first. */
static int by_position(const void *left, const void *right)
{
    const struct splice *one = *(const struct splice *const *)left;
    const struct splice *other = *(const struct splice *const *)right;
    if (one->part.data != other->part.data)
        return one->part.data < other->part.data ? -1 : 1;
    if (one->part.size != other->part.size)
        return one->part.size < other->part.size ? -1 : 1;
    return (one > other) - (one < other);
}

/* Splices overlap in a TOML table, and where an alias leads to the same text twice. */
static bool belong_together(const struct splice *first, const struct splice *next)
{
    if (next->part.data < text_end(first->part))
        return true;
    const struct text gap = text_between(text_end(first->part), next->part.data);
    return !first->replacement[0] && !next->replacement[0] && text_span(gap, " ") == gap.size;
}

static splice_list sorted_and_joined(const splice_list *splices)
{
    VECTOR(const struct splice *) sorted = {0};
    FOR_EACH(splice, splices)
        *VECTOR_ADD(&sorted) = splice;
    if (sorted.count > 0)
        qsort((void *)sorted.items, sorted.count, sizeof(const struct splice *), by_position);
    splice_list joined = {0};
    struct splice *last = NULL;
    FOR_EACH(next, &sorted)
        if (!last || !belong_together(last, *next))
            *(last = VECTOR_ADD(&joined)) = **next;
        else if (text_end((*next)->part) > text_end(last->part))
            last->part = text_between(last->part.data, text_end((*next)->part));
    return joined;
}

/* A cut takes its lines along if they are left blank, unless another splice is in them. */
static void widen_cuts(const struct saved_file *file, splice_list *splices)
{
    for (size_t i = 0; i < splices->count; i++) {
        struct splice *splice = &splices->items[i];
        if (splice->replacement[0])
            continue;
        const struct text lines = saved_whole_lines(file, splice->part);
        if ((i == 0 || text_end(splice[-1].part) <= lines.data) &&
            (i + 1 == splices->count || text_end(lines) <= splice[1].part.data))
            splice->part = lines;
    }
}

splice_list splices_for(const struct saved_file *file, const struct draft *root)
{
    struct splicer splicer = {file};
    (root->value->members.count == 0 ? start_document : splice_members)(&splicer, root);
    splice_list splices = sorted_and_joined(&splicer.splices);
    widen_cuts(file, &splices);
    return splices;
}
