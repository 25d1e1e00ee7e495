#include "core/edit/edit.h"

#include "core/base/json.h"
#include "core/edit/splice.h"
#include "core/parse/document.h"

const struct node *edit_root(struct saved_file *file)
{
    const struct node *root = NULL;
    if (!file->fault.cause)
        document_parse(file->path, file->bytes, &root, &file->fault);
    return root;
}

/* Parses `plain` itself, so that the spans point into it. */
static const struct node *root_with_spans(struct saved_file *file)
{
    const struct node *root = NULL;
    if (!file->fault.cause)
        document_parse(file->path, file->plain, &root, &file->fault);
    return root;
}

static const struct member *member_named(const struct node *container, const char *key)
{
    FOR_EACH(member, &container->members)
        if (text_is(container->kind == NODE_MAP ? member->key : member->value->text, key))
            return member;
    return NULL;
}

/* The part of a path that exists in a document, and the keys that are left over. */
struct match {
    const struct node *container; /* the one that holds `member` */
    const struct member *member;  /* the last one found; NULL if the first key is missing */
    const char *const *rest;
};

static struct match follow(const struct node *root, const char *const *path)
{
    struct match match = {.rest = path};
    for (const struct node *here = root; here && *match.rest; match.rest++) {
        const struct member *next = member_named(here, *match.rest);
        if (!next)
            break;
        match.container = here;
        match.member = next;
        here = next->value;
    }
    return match;
}

const struct member *edit_find(const struct node *root, const char *const *path)
{
    const struct match match = follow(root, path);
    return *match.rest ? NULL : match.member;
}

/* A map that loses its last member reads as null in YAML, and is gone in TOML. */
static bool is_empty(json_t *value)
{
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!is_empty(json_object_iter_value(at)))
            return false;
    return !value || json_is_null(value) || json_is_object(value) ||
           (json_is_array(value) && json_array_size(value) == 0);
}

static bool means_the_same(json_t *one, json_t *other)
{
    if (!json_is_object(one) || !json_is_object(other))
        return (is_empty(one) && is_empty(other)) || json_equal(one, other);
    json_t *either = json_copy(other);
    json_object_update(either, one);
    for (void *at = json_object_iter(either); at; at = json_object_iter_next(either, at)) {
        const struct text key = table_key(at);
        if (!means_the_same(json_object_getn(one, key.data, key.size),
                            json_object_getn(other, key.data, key.size)))
            return false;
    }
    return true;
}

/* Undoes the edit, and sets the fault, unless the file now means what was intended. */
static void verify(struct saved_file *file, json_t *intended, const struct saved_file *before,
                   unsigned line)
{
    const struct node *root = edit_root(file);
    if (root && means_the_same(node_to_json(root, NULL, NULL), intended))
        return;
    *file = *before;
    file->fault = (struct fault){
        "this edit would change more than it should, as an anchor or a doubled key can cause",
        "make it by hand", line};
}

/* Gives the map or list that the path's last key is in, and makes any missing map on the way. */
static json_t *parent_in(json_t *tree, const char *const *path)
{
    for (; path[1]; path++) {
        if (!json_is_object(json_object_get(tree, *path)) &&
            !json_is_array(json_object_get(tree, *path)))
            json_object_set_nocheck(tree, *path, json_object());
        tree = json_object_get(tree, *path);
    }
    return tree;
}

static json_t *tree_of(const struct node *root)
{
    return root->kind == NODE_NULL ? json_object() : node_to_json(root, NULL, NULL);
}

static size_t length_of(const char *const *path)
{
    return string_list_of(path).count;
}

void edit_remove(struct saved_file *file, const char *const *path)
{
    const struct saved_file before = *file;
    const struct node *root = root_with_spans(file);
    const struct match match = follow(root, path);
    if (!root || *match.rest)
        return;
    json_t *intended = tree_of(root);
    json_object_del(parent_in(intended, path), path[length_of(path) - 1]);
    json_array_remove(parent_in(intended, path),
                      (size_t)(match.member - match.container->members.items));
    splice_remove(file, match.container, match.member);
    verify(file, intended, &before, match.member->line);
}

void edit_remove_and_prune(struct saved_file *file, const char *const *path)
{
    if (!edit_find(edit_root(file), path))
        return;
    edit_remove(file, path);
    const char **outer = arena_copy(path, (length_of(path) + 1) * sizeof *path);
    for (size_t length = length_of(path); --length > 0;) {
        outer[length] = NULL;
        const struct member *member = edit_find(edit_root(file), outer);
        if (!member || member->value->members.count > 0)
            return;
        edit_remove(file, outer);
    }
}

static json_t *nested(const char *const *keys, json_t *value)
{
    json_t *map = json_object();
    return *keys && json_object_set_nocheck(map, *keys, nested(keys + 1, value)) == 0 ? map : value;
}

void edit_put(struct saved_file *file, const char *const *path, json_t *value)
{
    const struct saved_file before = *file;
    const struct node *root = root_with_spans(file);
    if (!root)
        return;
    json_t *intended = tree_of(root);
    json_object_set_nocheck(parent_in(intended, path), path[length_of(path) - 1], value);
    const struct match match = follow(root, path);
    const struct node *last = match.member ? match.member->value : root;
    if (match.member && (!*match.rest || last->members.count == 0))
        splice_replace_yaml(file, match.container, match.member, nested(match.rest, value));
    else
        splice_append_yaml(file, last, *match.rest, nested(match.rest + 1, value));
    verify(file, intended, &before, last->line);
}

void edit_add_item(struct saved_file *file, const char *const *path, const char *item)
{
    const struct saved_file before = *file;
    const struct node *root = root_with_spans(file);
    const struct member *member = edit_find(root, path);
    const struct node *list = member ? member->value : NULL;
    if (!node_is(list, NODE_LIST) || list->members.count == 0) {
        json_t *items = node_is(list, NODE_STRING) && !text_is(list->text, item)
                            ? json_pack("[o]", json_from_text(list->text))
                            : json_array();
        json_array_append(items, json_from_label(item));
        edit_put(file, path, items);
    } else if (!member_named(list, item)) {
        json_t *intended = tree_of(root);
        json_array_append(json_object_get(parent_in(intended, path), path[length_of(path) - 1]),
                          json_from_label(item));
        splice_append_yaml(file, list, NULL, json_from_label(item));
        verify(file, intended, &before, list->line);
    }
}
