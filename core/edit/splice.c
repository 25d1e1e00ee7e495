#include "core/edit/splice.h"

#include "core/base/json.h"
#include "core/edit/print.h"
#include "core/edit/splicer.h"
#include "core/parse/toml_print.h"

static const char *end_of(const struct draft *member)
{
    return text_end(member->written->span);
}

static bool is_new(const struct draft *member)
{
    return !member->written && member->value;
}

static bool is_rewritten(const struct draft *member)
{
    const struct node *old = member->written->value;
    return member->value != old || (old->members.count == 0 && member->count > 0);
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

/* JSON, YAML, and what TOML has between brackets. */

static const char *line_start(const struct splicer *splicer, const char *address)
{
    const char *line_end = splicer_last_before(splicer, address, '\n');
    return line_end ? line_end + 1 : splicer->file->plain.data;
}

/* In a YAML block. A list's item starts at its dash, and a map's first key may follow one. */
static int column_of(const struct splicer *splicer, const struct node *container,
                     const struct draft *member)
{
    const char *start = member->written->span.data;
    const struct text before = text_between(line_start(splicer, start), start);
    return (int)text_span(before, container->kind == NODE_LIST ? " " : " -");
}

/* A JSON file is indented as its first member is. */
static struct json_layout layout_at(const struct splicer *splicer, const struct draft *member)
{
    const char *step = splicer_indent_at(splicer, splicer->file->root->members.items[0].span.data);
    return (struct json_layout){splicer_indent_at(splicer, member->written->span.data),
                                step ? step : "  "};
}

static const char *toml_text(const struct draft *member)
{
    return toml_value(node_to_json(draft_value(member), NULL, NULL));
}

/* A member as it is written at the place of `model`, or below that. */
static const char *member_text(const struct splicer *splicer, const struct node *container,
                               const struct draft *member, const struct draft *model)
{
    if (splicer->format == DOCUMENT_JSON) {
        struct json_layout layout = layout_at(splicer, model);
        layout.spreads_lists = member == model && model->written->value->kind == NODE_LIST &&
                               text_contains(model->written->span, "\n");
        return print_json_member(container, member->key, draft_value(member), layout);
    }
    if (splicer->format == DOCUMENT_YAML)
        return print_yaml_member(container, member->key, draft_value(member),
                                 container->is_bracketed ? 0
                                                         : column_of(splicer, container, model));
    return container->kind == NODE_LIST
               ? toml_text(member)
               : format("%s = %s", toml_key(member->key), toml_text(member));
}

static string_list new_members(const struct splicer *splicer, const struct draft *container,
                               const struct draft *last)
{
    string_list texts = {0};
    FOR_EACH(member, &container->members)
        if (is_new(*member))
            string_list_add(&texts, member_text(splicer, container->value, *member, last));
    return texts;
}

static void cut_comma(struct splicer *splicer, const struct draft *member)
{
    const char *comma = splicer_comma_after(splicer, end_of(member));
    const bool takes_space =
        comma == end_of(member) && text_starts_with(splicer_text_from(splicer, comma), ", ");
    if (comma)
        splicer_cut(splicer, (struct text){comma, takes_space ? 2 : 1});
}

/* The span of an item in a YAML block lacks its dash. */
static void replace_member(struct splicer *splicer, const struct node *container,
                           const struct draft *member, const char *text)
{
    struct member whole = *member->written;
    const char *dash = container->kind == NODE_LIST && !container->is_bracketed
                           ? splicer_last_before(splicer, whole.span.data, '-')
                           : NULL;
    if (dash)
        whole.span = text_between(dash, end_of(member));
    splicer_replace(splicer, container, &whole, text);
    if (container->is_bracketed && !text[0])
        cut_comma(splicer, member);
}

static bool ends_json_line(const struct splicer *splicer, const char *address)
{
    struct text rest = splicer_text_from(splicer, address);
    rest = text_after(rest, text_span(rest, " \t"));
    return text_starts_with(rest, "\n") || text_starts_with(rest, "//");
}

/* New JSON members get lines of their own if the last one has. */
static void add_in_brackets(struct splicer *splicer, const struct draft *last,
                            const string_list *added)
{
    const char *indent = splicer->format == DOCUMENT_JSON ? layout_at(splicer, last).indent : NULL;
    const char *comma = splicer_comma_after(splicer, end_of(last));
    const char *end = comma ? comma + 1 : end_of(last);
    const char *joined = join(added, indent ? format(",\n%s", indent) : ", ");
    if (!indent || !ends_json_line(splicer, end)) {
        splicer_insert(splicer, end_of(last), last->value ? format(", %s", joined) : joined);
        return;
    }
    if (last->value && !comma)
        splicer_insert(splicer, end, ",");
    splicer_insert_below(splicer, end, format("%s%s%s", indent, joined, comma ? "," : ""));
}

/* Adds the new members, and leaves no comma after the last member unless there was one. */
static void end_bracketed(struct splicer *splicer, const struct draft *container,
                          const struct draft *last)
{
    const string_list added = new_members(splicer, container, last);
    const struct draft *kept = last_written(container, true);
    const char *spare_comma = kept && !splicer_comma_after(splicer, end_of(last))
                                  ? splicer_comma_after(splicer, end_of(kept))
                                  : NULL;
    if (added.count > 0)
        add_in_brackets(splicer, last, &added);
    else if (spare_comma)
        splicer_cut(splicer, (struct text){spare_comma, 1});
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
    const string_list added = new_members(splicer, container, last);
    if (added.count == 0)
        return;
    const char *indent = format("%*s", column_of(splicer, container->value, last), "");
    const char *lines = format("%s%s", indent, join(&added, format("\n%s", indent)));
    if (absorbs_line_end(last->written, splicer_text_from(splicer, end_of(last))))
        splicer_insert(splicer, line_start(splicer, last->written->span.data),
                       format("%s\n", lines));
    else
        splicer_insert_below(splicer, end_of(last), lines);
}

static void splice_members(struct splicer *splicer, const struct draft *container)
{
    const struct node *node = container->value;
    for (size_t i = 0; i < node->members.count && container->is_open; i++) {
        const struct draft *member = container->members.items[i];
        /* This is a dotted key in a TOML inline table, whose commas could not be mended. */
        if (!member->written->span.data)
            continue;
        if (!member->value)
            replace_member(splicer, node, member, "");
        else if (is_rewritten(member))
            replace_member(splicer, node, member, member_text(splicer, node, member, member));
        else
            splice_members(splicer, member);
    }
    const struct draft *last = last_written(container, false);
    if (last)
        (node->is_bracketed ? end_bracketed : end_block)(splicer, container, last);
}

/* The first members of a document, to stand between its braces if it has any. */
static const char *first_members(const struct splicer *splicer, const struct draft *root)
{
    const struct node *map = draft_value(root);
    const bool is_json = splicer->format == DOCUMENT_JSON;
    string_list texts = {0};
    FOR_EACH(member, &map->members)
        string_list_add(&texts,
                        is_json ? print_json_member(map, member->key, member->value,
                                                    (struct json_layout){"  ", "  "})
                                : print_yaml_member(root->value, member->key, member->value, 0));
    return is_json ? format("\n  %s\n", join(&texts, ",\n  "))
                   : join(&texts, root->value->is_bracketed ? ", " : "\n");
}

static void start_document(struct splicer *splicer, const struct draft *root)
{
    const struct text plain = splicer->file->plain;
    const char *added = first_members(splicer, root);
    const char *brace =
        root->value->is_bracketed ? splicer_last_before(splicer, text_end(plain), '}') : NULL;
    const char *gap = plain.size > 0 && !text_ends_with(plain, "\n") ? "\n" : "";
    if (brace)
        splicer_insert(splicer, brace, added + (added[0] == '\n' && brace[-1] == '\n'));
    else
        splicer_insert(
            splicer, text_end(plain),
            format(splicer->format == DOCUMENT_JSON ? "%s{%s}\n" : "%s%s\n", gap, added));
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

/* The end of the last pair that needs no further header, or with `sections` of any; or NULL. */
static const char *toml_end(const struct node *table, bool sections)
{
    const char *end = NULL;
    FOR_EACH(member, &table->members) {
        const bool has_header = member->span.data && !is_pair(member);
        if (member->span.data && (sections || !has_header))
            end = later_of(end, text_end(member->span));
        if (!is_pair(member) && (sections || !has_header))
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
    const struct text after = splicer_text_from(splicer, text_end(section));
    if (text_ends_with(text_between(splicer->file->plain.data, section.data), "\n\n") &&
        (text_is(after, "\n") || text_starts_with(after, "\n\n")))
        splicer_cut(splicer, (struct text){section.data - 1, 1});
}

static void cut_toml_member(struct splicer *splicer, const struct node *table,
                            const struct member *member)
{
    if (member->span.data)
        splicer_replace(splicer, table, member, "");
    if (is_pair(member))
        return;
    if (member->span.data)
        cut_blank_line(splicer, member->span);
    FOR_EACH(inner, &member->value->members)
        cut_toml_member(splicer, table, inner);
}

static const char *toml_pair(struct toml_table table, const struct draft *member)
{
    return format("%s%s = %s", table.prefix, toml_key(member->key), toml_text(member));
}

/* A new table gets a header down to the depth of [mcp_servers.name], and is inline below that. */
static bool takes_header(struct toml_table parent, const struct node *value)
{
    return value->kind == NODE_MAP && value->members.count > 0 && parent.depth < 2 &&
           !parent.prefix[0];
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
    const struct draft member = {key, .value = value};
    if (!takes_header(table, value)) {
        string_list_add(&added->pairs, toml_pair(table, &member));
        return;
    }
    const struct toml_table child = toml_child(table, &member);
    struct toml_additions inner = {0};
    FOR_EACH(each, &value->members)
        add_toml_member(&inner, child, each->key, each->value);
    add_section(&added->sections, child.name, &inner.pairs);
    FOR_EACH(section, &inner.sections)
        string_list_add(&added->sections, *section);
}

static void end_toml_table(struct splicer *splicer, struct toml_table table,
                           struct toml_additions added)
{
    const struct text plain = splicer->file->plain;
    const struct member *written = table.draft->written;
    const char *own_end = written->span.data ? text_end(written->span) : NULL;
    const char *pairs_end = later_of(own_end, toml_end(written->value, false));
    if (added.pairs.count > 0 && pairs_end)
        splicer_insert_below(splicer, pairs_end, join(&added.pairs, "\n"));
    else if (added.pairs.count > 0 && table.depth == 0)
        splicer_insert(splicer, plain.data, format("%s\n", join(&added.pairs, "\n")));
    else
        add_section(&added.sections, table.name, &added.pairs);
    if (added.sections.count == 0)
        return;
    const char *sections = join(&added.sections, "\n");
    if (plain.size == 0)
        splicer_insert(splicer, plain.data, format("%s\n", sections + (added.pairs.count == 0)));
    else
        splicer_insert_below(splicer,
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
            splicer_replace(splicer, node, written, toml_pair(table, member));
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
    return splicer_finish(&splicer);
}
