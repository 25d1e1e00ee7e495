#include "core/edit/edit.h"

#include "core/base/json.h"
#include "core/edit/splice.h"
#include "core/parse/document.h"

/* The edits that wait for the next flush. */
struct document_edits {
    struct draft *root;
    unsigned line; /* for a fault; 0 unless all of them are at one line */
    bool is_changed;
    VECTOR(const char *const *) to_prune;
};

static const struct node *parsed(struct saved_file *file)
{
    if (!file->root && !file->fault.cause)
        document_parse(file->path, file->plain, &file->root, &file->fault);
    return file->fault.cause ? NULL : file->root;
}

const struct node *edit_root(struct saved_file *file)
{
    saved_flush(file);
    return parsed(file);
}

const struct member *edit_find(const struct node *root, const char *const *path)
{
    FOR_EACH_MEMBER(member, root)
        if (text_is(root->kind == NODE_MAP ? member->key : member->value->text, *path))
            return path[1] ? edit_find(member->value, path + 1) : member;
    return NULL;
}

/* A map that loses its last member reads as null in YAML, and is gone in TOML. */
static bool is_empty(const struct node *node)
{
    FOR_EACH_MEMBER(member, node)
        if (node->kind == NODE_LIST || !is_empty(member->value))
            return false;
    return !node || node->kind == NODE_NULL || node_is_container(node);
}

static bool means_the_same(const struct node *one, const struct node *other);

/* Compares two maps from a position on, where their keys are no longer in the same order. */
static bool have_the_same_rest(const struct node *one, const struct node *other, size_t start)
{
    struct table unmatched = {0};
    for (size_t i = start; i < other->members.count; i++)
        table_put(&unmatched, other->members.items[i].key, other->members.items[i].value);
    for (size_t i = start; i < one->members.count; i++) {
        const struct member *member = &one->members.items[i];
        if (!means_the_same(member->value, table_get(&unmatched, member->key)))
            return false;
        table_put(&unmatched, member->key, NULL);
    }
    for (void *at = table_first(&unmatched); at; at = table_next(&unmatched, at))
        if (!is_empty(table_value(at)))
            return false;
    return true;
}

static bool means_the_same(const struct node *one, const struct node *other)
{
    if (!one || !other || one->kind != other->kind || one->kind == NODE_NULL)
        return is_empty(one) && is_empty(other);
    if (!node_is_container(one))
        return one->kind == NODE_STRING ? text_equals(one->text, other->text)
                                        : json_equal(one->typed, other->typed);
    size_t same = 0;
    for (; same < one->members.count && same < other->members.count &&
           text_equals(one->members.items[same].key, other->members.items[same].key);
         same++)
        if (!means_the_same(one->members.items[same].value, other->members.items[same].value))
            return false;
    return one->kind == NODE_LIST ? one->members.count == other->members.count
                                  : have_the_same_rest(one, other, same);
}

static void refuse(struct saved_file *file, unsigned line)
{
    file->fault = (struct fault){
        "this edit would change more than it should, as an anchor or a doubled key can cause",
        "make it by hand", line};
}

static void make_edits(struct saved_file *file);

/* NULL if the file has a fault. */
static struct draft *draft_for(struct saved_file *file)
{
    if (!parsed(file))
        return NULL;
    if (!file->document_edits)
        file->document_edits = arena_copy(&(struct document_edits){draft_of(file->root)},
                                          sizeof(struct document_edits));
    file->make_edits = make_edits;
    return file->document_edits->root;
}

/* Pruning is a further pass, so that the comments around the last member outlive its map. */
static void prune(struct saved_file *file, const char *const *path)
{
    const struct draft *emptied = draft_at(draft_for(file), path);
    if (emptied && draft_is_empty(emptied))
        edit_remove_and_prune(file, path);
}

static void make_edits(struct saved_file *file)
{
    const struct document_edits *edits = file->document_edits;
    file->document_edits = NULL;
    if (!edits->is_changed)
        return;
    const splice_list splices = splices_for(file, edits->root);
    struct saved_file edited = *file;
    saved_splice_all(&edited, &splices);
    if (!parsed(&edited) || !means_the_same(edited.root, draft_value(edits->root))) {
        refuse(file, edits->line);
        return;
    }
    *file = edited;
    FOR_EACH(path, &edits->to_prune)
        prune(file, *path);
}

/* Notes an edit at or in this member. */
static void note_edit(struct saved_file *file, const struct draft *member)
{
    struct document_edits *edits = file->document_edits;
    const unsigned line = member->written ? member->written->line : 0;
    edits->line = !edits->is_changed || edits->line == line ? line : 0;
    edits->is_changed = true;
}

/* A copy of the path without its last key, which it sets `last` to. */
static const char *const *parent_path(const char *const *path, const char **last)
{
    string_list keys = {0};
    for (; path[1]; path++)
        string_list_add(&keys, text_string(text_of(*path)));
    string_list_add(&keys, NULL);
    *last = *path;
    return keys.items;
}

static void remove_at(struct saved_file *file, const char *const *path, bool prunes)
{
    const char *key;
    const char *const *parent = parent_path(path, &key);
    struct draft *container = draft_at(draft_for(file), parent);
    struct draft *member = container ? draft_member(container, key) : NULL;
    if (!member)
        return;
    note_edit(file, member);
    draft_remove(container, member);
    if (prunes && *parent && draft_is_empty(container))
        *VECTOR_ADD(&file->document_edits->to_prune) = parent;
}

void edit_remove(struct saved_file *file, const char *const *path)
{
    remove_at(file, path, false);
}

void edit_remove_and_prune(struct saved_file *file, const char *const *path)
{
    remove_at(file, path, true);
}

/* Gives the map at the path, and makes one of whatever on the way has no members. */
static struct draft *map_at(struct saved_file *file, const char *const *path)
{
    struct draft *map = draft_for(file);
    for (; map && map->value->kind != NODE_LIST; path++) {
        if (!*path)
            return map;
        struct draft *inner = draft_member(map, *path);
        const bool is_made = !inner || (inner->value->kind != NODE_MAP && draft_is_empty(inner));
        map = is_made ? draft_put(map, *path, node_or_empty(NULL)) : inner;
    }
    if (map)
        refuse(file, map->value->line);
    return NULL;
}

void edit_put(struct saved_file *file, const char *const *path, json_t *value)
{
    const char *key;
    struct draft *map = map_at(file, parent_path(path, &key));
    if (!map)
        return;
    const struct draft *member = draft_put(map, key, node_from_json(value));
    note_edit(file, member->written ? member : map);
}

void edit_add_item(struct saved_file *file, const char *const *path, const char *item)
{
    struct draft *list = draft_at(draft_for(file), path);
    const struct node *old = list ? list->value : NULL;
    if (node_is(old, NODE_STRING) && text_is(old->text, item))
        return;
    if (!node_is(old, NODE_LIST) || old->members.count == 0) {
        json_t *items =
            node_is(old, NODE_STRING) ? json_pack("[o]", json_from_text(old->text)) : json_array();
        json_array_append(items, json_from_label(item));
        edit_put(file, path, items);
    } else if (!draft_member(list, item)) {
        draft_put(list, item, node_from_json(json_from_label(item)));
        note_edit(file, list);
    }
}
