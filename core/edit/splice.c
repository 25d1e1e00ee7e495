/* Turns a draft into changes of its file's text. Every address here is in the file's `plain`. */

#include "core/edit/draft.h"

/* What the splices of all formats are made with. */

struct splicer {
    const struct saved_file *file;
    enum document_format format;
    splice_list splices; /* in the order of the text */
};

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

/* The blanks before the address, or NULL if other text stands before it on its line. */
static const char *indent_at(const struct splicer *splicer, const char *address)
{
    const struct text indent = saved_indent_before(splicer->file, address);
    return indent.data ? text_string(indent) : NULL;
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

/* The comma that follows the address after any blanks and comments, or NULL. */
static const char *comma_after(const struct splicer *splicer, const char *address)
{
    for (struct text rest = text_from(splicer, address);;) {
        rest = text_after(rest, text_span(rest, " \t\n"));
        const size_t skipped = comment_length(splicer, rest) + space_length(rest);
        if (skipped == 0)
            return text_starts_with(rest, ",") ? rest.data : NULL;
        rest = text_after(rest, skipped);
    }
}

static bool comes_before(struct text one, struct text other)
{
    return one.data < other.data || (one.data == other.data && one.size < other.size);
}

/*
 * Most splices are made in the order of the text, so sorting each as it comes is cheap. Insertions
 * at one address stay in the order in which they were made: inner maps first.
 */
static void add(struct splicer *splicer, struct text part, const char *replacement)
{
    struct splice *slot = VECTOR_ADD(&splicer->splices);
    for (; slot > splicer->splices.items && comes_before(part, slot[-1].part); slot--)
        slot[0] = slot[-1];
    *slot = (struct splice){part, replacement};
}

static void insert(struct splicer *splicer, const char *address, const char *text)
{
    add(splicer, (struct text){address, 0}, text);
}

/* Adds whole lines below the one that has the address. They need no line end after the last. */
static void insert_below(struct splicer *splicer, const char *address, const char *lines)
{
    struct text after = text_from(splicer, address);
    const bool has_line_end =
        text_end(text_take_until(&after, '\n')) < text_end(splicer->file->plain);
    insert(splicer, after.data, format(has_line_end ? "%s\n" : "\n%s", lines));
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

/* Puts spaces in the place of each scalar, with its key, in a copy of the text `within`. */
static void blank_out_scalars(const struct member *member, struct text within, char *copy)
{
    const struct text span = member->span;
    if (span.data && (span.data < within.data || text_end(span) > text_end(within)))
        return;
    if (span.data && !node_is_container(member->value))
        memset(copy + (span.data - within.data), ' ', span.size);
    FOR_EACH(inner, &member->value->members)
        blank_out_scalars(inner, within, copy);
}

/*
 * The parsers note no comments. But without its scalars a member has only keys, signs and comments,
 * which are easy to tell apart. In YAML a # inside a word starts no comment.
 */
static text_list kept_comments(const struct splicer *splicer, const struct member *member)
{
    text_list comments = {0};
    if (!splicer->file->keeps_comment)
        return comments;
    char *copy = arena_copy(member->span.data, member->span.size);
    blank_out_scalars(member, member->span, copy);
    bool is_in_word = false;
    for (struct text rest = {copy, member->span.size}; rest.size > 0;) {
        const struct text comment = {member->span.data + (rest.data - copy),
                                     is_in_word ? 0 : comment_length(splicer, rest)};
        if (comment.size > 0 && splicer->file->keeps_comment(comment))
            *VECTOR_ADD(&comments) = comment;
        is_in_word = splicer->format == DOCUMENT_YAML && !strchr(" \t\n", rest.data[0]);
        const size_t length = comment.size + quoted_length(rest);
        rest = text_after(rest, length > 0 ? length : 1);
    }
    return comments;
}

/*
 * Replaces a member's span with the text, but leaves the comments in it that the file is to keep.
 * Between brackets the text goes after those comments, beside its comma. In a YAML block or TOML it
 * goes before them, so that it keeps its column.
 */
static void replace_span(struct splicer *splicer, const struct node *container,
                         const struct member *member, const char *text)
{
    const text_list comments = kept_comments(splicer, member);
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
        const char *indent = indent_at(splicer, last.data);
        const char *own_indent = indent_at(splicer, member->span.data);
        if (text[0] && indent && own_indent) {
            last = text_between(last.data - strlen(indent), text_end(last));
            text = format("%s%s", own_indent, text);
        }
    }
    add(splicer, last, text);
}

/*
 * Whether two splices must become one. They overlap where a TOML table is cut with its pairs, and
 * where a YAML alias leads to the same text twice.
 */
static bool belong_together(const struct splice *first, const struct splice *next)
{
    if (next->part.data < text_end(first->part))
        return true;
    const struct text gap = text_between(text_end(first->part), next->part.data);
    return !first->replacement[0] && !next->replacement[0] && text_span(gap, " ") == gap.size;
}

static splice_list join_overlaps(const splice_list *splices)
{
    splice_list joined = {0};
    struct splice *last = NULL;
    FOR_EACH(next, splices)
        if (!last || !belong_together(last, next))
            *(last = VECTOR_ADD(&joined)) = *next;
        else if (text_end(next->part) > text_end(last->part))
            last->part = text_between(last->part.data, text_end(next->part));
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

/* What all formats ask of a member. */

static const char *end_of(const struct draft *member)
{
    return text_end(member->written->span);
}

/* Whether the member is printed anew as a whole: it has a new value, or its first members. */
static bool is_rewritten(const struct draft *member)
{
    const struct node *old = member->written->value;
    return member->value != old || (old->members.count == 0 && member->count > 0);
}

/*
 * The member that comes last in the text, or with `must_stay` the last that is not removed. That
 * need not be the last in the list, since << merges in earlier members.
 */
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

/* JSON, YAML, and what TOML has between brackets. */

/* The layout for new text at the place of `model`, or below that. */
static struct layout layout_at(const struct splicer *splicer, const struct node *container,
                               const struct draft *model)
{
    const char *start = model->written->span.data;
    struct layout layout = {splicer->format, .step = "  "};
    if (splicer->format == DOCUMENT_JSON) {
        /* A JSON file is indented as its first member is. */
        const char *step = indent_at(splicer, splicer->file->root->members.items[0].span.data);
        layout.step = step ? step : layout.step;
        layout.indent = indent_at(splicer, start);
    } else if (splicer->format == DOCUMENT_YAML && !container->is_bracketed) {
        /* A list's item starts at its dash, and a map's first key may follow one. */
        const size_t column = text_span(saved_line_before(splicer->file, start),
                                        container->kind == NODE_LIST ? " " : " -");
        layout.indent = format("%*s", (int)column, "");
    }
    return layout;
}

/* The container's new members as text, or NULL if it has none. */
static const char *new_members(const struct draft *container, struct layout layout)
{
    struct node added = {container->value->kind};
    FOR_EACH(member, &container->members)
        if (!(*member)->written && (*member)->value)
            node_add(&added, (struct member){(*member)->key, .value = draft_value(*member)});
    return added.members.count > 0 ? print_members(&added, layout) : NULL;
}

/* Empty text removes the member, with its comma. In a YAML block the dash goes with the span. */
static void replace_member(struct splicer *splicer, const struct node *container,
                           const struct draft *member, const char *text)
{
    struct member whole = *member->written;
    const char *dash = container->kind == NODE_LIST && !container->is_bracketed
                           ? last_before(splicer, whole.span.data, '-')
                           : NULL;
    if (dash)
        whole.span = text_between(dash, end_of(member));
    replace_span(splicer, container, &whole, text);
    const char *comma =
        container->is_bracketed && !text[0] ? comma_after(splicer, end_of(member)) : NULL;
    const bool takes_space =
        comma == end_of(member) && text_starts_with(text_from(splicer, comma), ", ");
    if (comma)
        add(splicer, (struct text){comma, takes_space ? 2 : 1}, "");
}

static bool ends_json_line(const struct splicer *splicer, const char *address)
{
    struct text rest = text_from(splicer, address);
    rest = text_after(rest, text_span(rest, " \t"));
    return text_starts_with(rest, "\n") || text_starts_with(rest, "//");
}

/* New JSON members get lines of their own if the last one has. */
static void add_in_brackets(struct splicer *splicer, const struct draft *last, const char *indent,
                            const char *added)
{
    const char *comma = comma_after(splicer, end_of(last));
    const char *end = comma ? comma + 1 : end_of(last);
    if (!indent || !ends_json_line(splicer, end)) {
        insert(splicer, end_of(last), last->value ? format(", %s", added) : added);
        return;
    }
    if (last->value && !comma)
        insert(splicer, end, ",");
    insert_below(splicer, end, format("%s%s%s", indent, added, comma ? "," : ""));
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

/* Adds the new members, and leaves no comma after the last member unless there was one. */
static void end_container(struct splicer *splicer, const struct draft *container)
{
    const struct draft *last = last_written(container, false),
                       *kept = last_written(container, true);
    if (!last)
        return;
    const struct layout layout = layout_at(splicer, container->value, last);
    const char *added = new_members(container, layout);
    if (added && container->value->is_bracketed) {
        add_in_brackets(splicer, last, layout.indent, added);
    } else if (added && absorbs_line_end(last->written, text_from(splicer, end_of(last)))) {
        insert(splicer, saved_line_before(splicer->file, last->written->span.data).data,
               format("%s%s\n", layout.indent, added));
    } else if (added) {
        insert_below(splicer, end_of(last), format("%s%s", layout.indent, added));
    } else if (container->value->is_bracketed && kept && !comma_after(splicer, end_of(last))) {
        const char *spare_comma = comma_after(splicer, end_of(kept));
        if (spare_comma)
            add(splicer, (struct text){spare_comma, 1}, "");
    }
}

static const char *rewritten(const struct splicer *splicer, const struct node *container,
                             const struct draft *member)
{
    struct layout layout = layout_at(splicer, container, member);
    layout.spreads_lists =
        member->written->value->kind == NODE_LIST && text_contains(member->written->span, "\n");
    return print_member(container->kind, member->key, draft_value(member), layout);
}

/* This spoils a key that is an alias or has an anchor, and the check of the result refuses that. */
static void rename_key(struct splicer *splicer, const struct draft *member)
{
    const struct text span = member->written->span;
    const size_t size = quoted_length(span) > 0 ? quoted_length(span) : member->written->key.size;
    add(splicer, text_slice(span, 0, size),
        print_key(member->key, (struct layout){splicer->format}));
}

static void splice_members(struct splicer *splicer, const struct draft *container)
{
    const struct node *node = container->value;
    for (size_t i = 0; i < node->members.count && container->is_open; i++) {
        const struct draft *member = container->members.items[i];
        /*
         * A dotted key in a TOML inline table has no span. It is left as it is, and the check of
         * the result then refuses the edit.
         */
        if (!member->written->span.data)
            continue;
        if (!member->value || is_rewritten(member)) {
            replace_member(splicer, node, member,
                           member->value ? rewritten(splicer, node, member) : "");
            continue;
        }
        if (node->kind == NODE_MAP && !text_equals(member->key, member->written->key))
            rename_key(splicer, member);
        splice_members(splicer, member);
    }
    end_container(splicer, container);
}

/* Writes the first members of a document, between its braces if it has any. */
static void start_document(struct splicer *splicer, const struct draft *root)
{
    const struct text plain = splicer->file->plain;
    const bool is_json = splicer->format == DOCUMENT_JSON;
    const char *brace =
        root->value->is_bracketed ? last_before(splicer, text_end(plain), '}') : NULL;
    const char *yaml_indent = brace ? NULL : "";
    const struct layout layout = {splicer->format, is_json ? "  " : yaml_indent, "  "};
    const char *added = print_members(draft_value(root), layout);
    const char *gap = plain.size > 0 && !text_ends_with(plain, "\n") ? "\n" : "";
    if (!brace)
        insert(splicer, text_end(plain), format(is_json ? "%s{\n  %s\n}\n" : "%s%s\n", gap, added));
    else
        insert(splicer, brace,
               is_json ? format("%s  %s\n", brace[-1] == '\n' ? "" : "\n", added) : added);
}

/* TOML outside of brackets, where a table may be spread over sections and dotted keys. */

struct toml_table {
    const struct draft *draft;
    const char *name;   /* as in a header; empty for the root */
    const char *prefix; /* what its pairs' keys start with, if it is written in dotted keys */
    unsigned depth;     /* 0 for the root */
};

static bool is_pair(const struct member *member)
{
    return member->value->is_bracketed || !node_is_container(member->value);
}

static const char *later_of(const char *one, const char *other)
{
    return !one || (other && other > one) ? other : one;
}

/* Where the table's last pair ends, or NULL. Inner tables with headers count if `sections` is set.
 */
static const char *toml_end(const struct node *table, bool sections)
{
    const char *end = NULL;
    FOR_EACH(member, &table->members) {
        if (member->span.data && (sections || is_pair(member)))
            end = later_of(end, text_end(member->span));
        if (!is_pair(member) && (sections || !member->span.data))
            end = later_of(end, toml_end(member->value, sections));
    }
    return end;
}

static struct toml_table toml_child(struct toml_table parent, const struct draft *member)
{
    const char *key = toml_key(member->key);
    const bool is_dotted =
        member->written && !member->written->span.data && toml_end(member->written->value, false);
    return (struct toml_table){member, format("%s%s%s", parent.name, parent.depth ? "." : "", key),
                               is_dotted ? format("%s%s.", parent.prefix, key) : "",
                               parent.depth + 1};
}

/* A section between two blank lines takes one of them along. */
static void cut_blank_line(struct splicer *splicer, struct text section)
{
    const struct text after = text_from(splicer, text_end(section));
    if (text_ends_with(text_between(splicer->file->plain.data, section.data), "\n\n") &&
        (text_is(after, "\n") || text_starts_with(after, "\n\n")))
        add(splicer, (struct text){section.data - 1, 1}, "");
}

static void cut_toml_member(struct splicer *splicer, const struct node *table,
                            const struct member *member)
{
    if (member->span.data)
        replace_span(splicer, table, member, "");
    if (is_pair(member))
        return;
    if (member->span.data)
        cut_blank_line(splicer, member->span);
    FOR_EACH(inner, &member->value->members)
        cut_toml_member(splicer, table, inner);
}

static const char *toml_pair(struct toml_table table, struct text key, const struct node *value)
{
    const char *pair = print_member(NODE_MAP, key, value, (struct layout){DOCUMENT_TOML});
    return format("%s%s", table.prefix, pair);
}

struct toml_additions {
    string_list pairs;
    string_list sections; /* each starts with a blank line */
};

static void add_section(string_list *sections, const char *name, const string_list *pairs)
{
    if (pairs->count > 0)
        string_list_add(sections, format("\n[%s]\n%s", name, join(pairs, "\n")));
}

static void add_toml_member(struct toml_additions *added, struct toml_table table, struct text key,
                            const struct node *value)
{
    /* A new table gets a header down to the depth of [mcp_servers.name], and is inline below. */
    if (value->kind != NODE_MAP || value->members.count == 0 || table.depth >= 2 ||
        table.prefix[0]) {
        string_list_add(&added->pairs, toml_pair(table, key, value));
        return;
    }
    const struct toml_table child = toml_child(table, &(struct draft){key});
    struct toml_additions inner = {0};
    FOR_EACH(each, &value->members)
        add_toml_member(&inner, child, each->key, each->value);
    add_section(&added->sections, child.name, &inner.pairs);
    string_list_add_all(&added->sections, inner.sections);
}

static void end_toml_table(struct splicer *splicer, struct toml_table table,
                           struct toml_additions added)
{
    const struct text plain = splicer->file->plain;
    const struct member *written = table.draft->written;
    const char *own_end = written->span.data ? text_end(written->span) : NULL;
    const char *pairs_end = later_of(own_end, toml_end(written->value, false));
    if (added.pairs.count > 0 && pairs_end)
        insert_below(splicer, pairs_end, join(&added.pairs, "\n"));
    else if (added.pairs.count > 0 && table.depth == 0)
        insert(splicer, plain.data, format("%s\n", join(&added.pairs, "\n")));
    else
        add_section(&added.sections, table.name, &added.pairs);
    if (added.sections.count == 0)
        return;
    const char *sections = join(&added.sections, "\n");
    if (plain.size == 0)
        insert(splicer, plain.data, format("%s\n", sections + (added.pairs.count == 0)));
    else
        insert_below(splicer,
                     table.depth == 0 ? text_end(plain) - 1
                                      : later_of(own_end, toml_end(written->value, true)),
                     sections);
}

static void splice_toml_table(struct splicer *splicer, struct toml_table table)
{
    const struct node *node = table.draft->value;
    struct toml_additions added = {0};
    FOR_EACH(listed, &table.draft->members) {
        const struct draft *member = *listed;
        const struct member *written = member->written;
        const bool is_moved =
            written && (!member->value || (!is_pair(written) && member->value != written->value));
        if (is_moved)
            cut_toml_member(splicer, node, written);
        if (!written || is_moved) {
            if (member->value)
                add_toml_member(&added, table, member->key, draft_value(member));
        } else if (!is_pair(written)) {
            if (member->is_open)
                splice_toml_table(splicer, toml_child(table, member));
        } else if (is_rewritten(member)) {
            replace_span(splicer, node, written,
                         toml_pair(table, member->key, draft_value(member)));
        } else {
            splice_members(splicer, member);
        }
    }
    end_toml_table(splicer, table, added);
}

splice_list splices_for(const struct saved_file *file, const struct draft *root)
{
    struct splicer splicer = {file, document_format_of(file->path)};
    if (splicer.format == DOCUMENT_TOML)
        splice_toml_table(&splicer, (struct toml_table){root, "", ""});
    else if (root->value->members.count > 0)
        splice_members(&splicer, root);
    else if (root->count > 0)
        start_document(&splicer, root);
    splice_list splices = join_overlaps(&splicer.splices);
    widen_cuts(file, &splices);
    return splices;
}
