/* Removes the comments of a YAML file that belong to members which are about to go. */
#include "core/edit/document_edit.h"

/* The column of a line that is only a comment; else -1. */
static int comment_column(struct text line)
{
    const size_t indent = text_span(line, " ");
    return text_starts_with(text_after(line, indent), "#") ? (int)indent : -1;
}

/*
 * Whether a comment is YAML that was commented out, as `# command: run` is and `# Note: slow` is
 * not.
 */
static bool looks_like_yaml(struct text line)
{
    struct text rest = text_after(line, text_span(line, " ") + 1);
    const size_t indent = text_span(rest, " ");
    rest = text_trim(rest);
    const size_t key = text_span(rest, ASCII_WORD "-.");
    rest = text_after(rest, key);
    return indent > 1 || (key > 0 && (text_is(rest, ":") || text_starts_with(rest, ": {")));
}

static struct text comment_above(const struct saved_file *file, const char *first_line, int column)
{
    const char *start = first_line;
    while (start > file->plain.data) {
        const struct text line = saved_line_before(file, start - 1);
        if (comment_column(line) != column || looks_like_yaml(line))
            break;
        start = line.data;
    }
    return text_between(start, first_line);
}

/* From the member's end up to, and without, the newline of its last comment. */
static struct text comments_after(struct text plain, const char *end, int column)
{
    struct text rest = text_between(end, text_end(plain));
    const struct text same_line = text_take_until(&rest, '\n');
    if (end[-1] == '\n' || (text_trim(same_line).size > 0 && comment_column(same_line) < 1))
        return (struct text){end, 0};
    const char *last = text_end(same_line);
    for (struct text line; comment_column(line = text_take_until(&rest, '\n')) > column;)
        last = text_end(line);
    return text_between(end, last);
}

static void add_cuts(splice_list *cuts, const struct saved_file *file, struct text span)
{
    const struct text indent = saved_line_before(file, span.data);
    /* A member that << has merged in is out of order, and is not written here. */
    const bool is_in_order =
        cuts->count == 0 || text_end(cuts->items[cuts->count - 1].part) <= indent.data;
    if (text_span(indent, " ") < indent.size || !is_in_order)
        return;
    *VECTOR_ADD(cuts) = (struct splice){comment_above(file, indent.data, (int)indent.size), ""};
    *VECTOR_ADD(cuts) =
        (struct splice){comments_after(file->plain, text_end(span), (int)indent.size), ""};
}

void edit_remove_comments(struct saved_file *file, const char *const *path, const string_list *keys)
{
    const struct member *map = edit_find(edit_root(file), path);
    splice_list cuts = {0};
    FOR_EACH_MEMBER(member, map ? map->value : NULL)
        if (string_list_has(keys, text_string(member->key)) && member->span.size > 0)
            add_cuts(&cuts, file, member->span);
    if (cuts.count > 0)
        saved_splice_all(file, &cuts);
}
