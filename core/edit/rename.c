#include "core/edit/rename.h"

#include <stdlib.h>

#include "core/base/json.h"
#include "core/edit/document_edit.h"
#include "core/parse/formats.h"

struct renaming {
    const char *name, *new_name;
    splice_list splices;
};

static const char *new_spelling(const struct renaming *renaming)
{
    const struct text name = text_of(renaming->new_name);
    const bool is_plain = text_span(name, ASCII_WORD) > 0 &&
                          text_span(name, ASCII_WORD "-.") == name.size &&
                          yaml_reads_as_string(name);
    return is_plain ? name.data : json_line(json_from_text(name));
}

/* A name that is spelt with escapes, or by an alias, is not found, and the proof then fails. */
static void respell(struct renaming *renaming, struct text span, bool is_key)
{
    const char *name = renaming->name;
    for (const char *const *spelling = NAMES(format("\"%s\"", name), format("'%s'", name), name);
         *spelling; spelling++) {
        if (!(is_key ? text_starts_with : text_ends_with)(span, *spelling))
            continue;
        const struct text part = {is_key ? span.data : text_end(span) - strlen(*spelling),
                                  strlen(*spelling)};
        FOR_EACH(splice, &renaming->splices)
            if (splice->part.data == part.data)
                return;
        *VECTOR_ADD(&renaming->splices) = (struct splice){part, new_spelling(renaming)};
        return;
    }
}

static struct member with_new_value(struct renaming *renaming, struct member member)
{
    if (text_is(node_text(member.value), renaming->name)) {
        respell(renaming, member.span, false);
        member.value = node_new(NODE_STRING, member.line, text_of(renaming->new_name));
    }
    return member;
}

/* Gives the member as it should be afterwards, and notes the splices that make it so. */
static struct member renamed(struct renaming *renaming, struct member member,
                             const char *const *path, bool is_key)
{
    if (!node_is_container(member.value))
        return *path || is_key ? member : with_new_value(renaming, member);
    const struct node *node = member.value;
    struct node *copy = node_new(node->kind, node->line, node->text);
    FOR_EACH(written, &node->members) {
        struct member inner = *written;
        if (*path && (strcmp(*path, "*") == 0 || text_is(inner.key, *path))) {
            inner = renamed(renaming, inner, path + 1, is_key);
        } else if (!*path && is_key && text_is(inner.key, renaming->name)) {
            respell(renaming, inner.span, true);
            inner.key = text_of(renaming->new_name);
        } else if (!*path && !is_key && node->kind == NODE_LIST) {
            inner = with_new_value(renaming, inner);
        }
        node_add(copy, inner);
    }
    member.value = copy;
    return member;
}

static int by_position(const void *left, const void *right)
{
    const char *one = ((const struct splice *)left)->part.data;
    const char *other = ((const struct splice *)right)->part.data;
    return (one > other) - (one < other);
}

void edit_rename(struct saved_file *file, const struct name_place *places, const char *name,
                 const char *new_name)
{
    struct renaming renaming = {name, new_name};
    struct member wanted = {.value = edit_root(file)};
    if (!wanted.value)
        return;
    for (; places->path; places++)
        wanted = renamed(&renaming, wanted, places->path, places->is_key);
    struct saved_file edited = *file;
    if (renaming.splices.count > 0) {
        qsort(renaming.splices.items, renaming.splices.count, sizeof(struct splice), by_position);
        saved_splice_all(&edited, &renaming.splices);
    }
    const struct node *root = edit_root(&edited);
    if (root && json_equal(node_to_json(root, NULL, NULL), node_to_json(wanted.value, NULL, NULL)))
        *file = edited;
    else
        file->fault = (struct fault){"the name cannot be changed alone, as an anchor can cause",
                                     "change it by hand"};
}
