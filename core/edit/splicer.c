#include "core/edit/splicer.h"

#include <stdlib.h>

typedef VECTOR(struct text) span_list;

struct text splicer_text_from(const struct splicer *splicer, const char *address)
{
    return text_between(address, text_end(splicer->file->plain));
}

const char *splicer_last_before(const struct splicer *splicer, const char *address, char character)
{
    const char *start = splicer->file->plain.data;
    return memrchr(start, character, (size_t)(address - start));
}

const char *splicer_indent_at(const struct splicer *splicer, const char *address)
{
    const char *first = splicer->file->plain.data;
    const char *start = address;
    while (start > first && (start[-1] == ' ' || start[-1] == '\t'))
        start--;
    return start == first || start[-1] == '\n' ? text_string(text_between(start, address)) : NULL;
}

/* The length of the comment that the text starts with, without its line end; else 0. */
static size_t comment_length(const struct splicer *splicer, struct text text)
{
    const bool is_json = splicer->format == DOCUMENT_JSON;
    const char *close = is_json && text_starts_with(text, "/*")
                            ? memmem(text.data + 2, text.size - 2, "*/", 2)
                            : NULL;
    if (close)
        return text_between(text.data, close + 2).size;
    return text_starts_with(text, is_json ? "//" : "#") ? text_take_until(&text, '\n').size : 0;
}

const char *splicer_comma_after(const struct splicer *splicer, const char *address)
{
    for (struct text rest = splicer_text_from(splicer, address);;) {
        rest = text_after(rest, text_span(rest, " \t\n"));
        const size_t skipped = comment_length(splicer, rest) + space_length(rest);
        if (skipped == 0)
            return text_starts_with(rest, ",") ? rest.data : NULL;
        rest = text_after(rest, skipped);
    }
}

static void add(struct splicer *splicer, struct text part, const char *replacement)
{
    *VECTOR_ADD(&splicer->splices) = (struct splice){part, replacement};
}

void splicer_insert(struct splicer *splicer, const char *address, const char *text)
{
    add(splicer, (struct text){address, 0}, text);
}

void splicer_insert_below(struct splicer *splicer, const char *address, const char *lines)
{
    const struct text after = splicer_text_from(splicer, address);
    const char *line_end = memchr(after.data, '\n', after.size);
    if (line_end)
        splicer_insert(splicer, line_end + 1, format("%s\n", lines));
    else
        splicer_insert(splicer, text_end(after), format("\n%s", lines));
}

void splicer_cut(struct splicer *splicer, struct text part)
{
    add(splicer, part, "");
}

static void add_scalar_spans(const struct member *member, struct text within, span_list *spans)
{
    const struct text span = member->span;
    if (span.data && (span.data < within.data || text_end(span) > text_end(within)))
        return;
    if (span.data && !node_is_container(member->value))
        *VECTOR_ADD(spans) = span;
    FOR_EACH(inner, &member->value->members)
        add_scalar_spans(inner, within, spans);
}

static int by_start(const void *left, const void *right)
{
    const struct text *one = left, *other = right;
    return (one->data > other->data) - (one->data < other->data);
}

/* The length of the quoted key that the text starts with, if it is closed on its line; else 0. */
static size_t quoted_length(struct text text)
{
    const char quote = text.data[0];
    for (size_t i = 1; (quote == '"' || quote == '\'') && i < text.size && text.data[i] != '\n';
         i++)
        if (text.data[i] == quote)
            return i + 1;
        else
            i += quote == '"' && text.data[i] == '\\';
    return 0;
}

/* Between scalars there are only keys, signs and comments. In YAML a # in a word starts none. */
static void add_kept_comments(const struct splicer *splicer, struct text gap, span_list *comments)
{
    for (bool is_in_word = false; gap.size > 0;) {
        const struct text comment = {gap.data, is_in_word ? 0 : comment_length(splicer, gap)};
        if (comment.size > 0 && splicer->file->keeps_comment(comment))
            *VECTOR_ADD(comments) = comment;
        const size_t length = comment.size + quoted_length(gap);
        is_in_word = splicer->format == DOCUMENT_YAML && !strchr(" \t\n", gap.data[0]);
        gap = text_after(gap, length > 0 ? length : 1);
    }
}

static span_list kept_comments(const struct splicer *splicer, const struct member *member)
{
    span_list scalars = {0}, comments = {0};
    if (!splicer->file->keeps_comment)
        return comments;
    add_scalar_spans(member, member->span, &scalars);
    *VECTOR_ADD(&scalars) = (struct text){text_end(member->span), 0};
    qsort(scalars.items, scalars.count, sizeof *scalars.items, by_start);
    const char *passed = member->span.data;
    FOR_EACH(scalar, &scalars)
        if (scalar->data >= passed) {
            add_kept_comments(splicer, text_between(passed, scalar->data), &comments);
            passed = text_end(*scalar);
        }
    return comments;
}

/* Between brackets the text goes last, beside its comma; in a block first, at its column. */
void splicer_replace(struct splicer *splicer, const struct node *container,
                     const struct member *member, const char *text)
{
    const span_list comments = kept_comments(splicer, member);
    const char *start = member->span.data;
    FOR_EACH(comment, &comments) {
        const struct text part = text_trim(text_between(start, comment->data));
        if (part.size > 0)
            add(splicer, part, container->is_bracketed ? "" : text);
        text = container->is_bracketed ? text : "";
        start = text_end(*comment);
    }
    struct text last = text_between(start, text_end(member->span));
    if (comments.count > 0) {
        last = text_trim(last);
        const char *indent = splicer_indent_at(splicer, last.data);
        const char *own_indent = splicer_indent_at(splicer, member->span.data);
        if (text[0] && indent && own_indent) {
            last = text_between(last.data - strlen(indent), text_end(last));
            text = format("%s%s", own_indent, text);
        }
    }
    add(splicer, last, text);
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

splice_list splicer_finish(const struct splicer *splicer)
{
    splice_list splices = sorted_and_joined(&splicer->splices);
    widen_cuts(splicer->file, &splices);
    return splices;
}
