#include "core/edit/document_edit.h"

#include "core/base/json.h"
#include "core/edit/draft.h"

/* The edits that wait for the next flush. */
struct document_edits {
    struct draft *root;
    unsigned line; /* for a fault; 0 unless all of them are at one line */
    bool is_changed;
    key_path_list to_prune;
};

const char *const *key_path_below(const char *const *path, const char *key)
{
    string_list keys = string_list_of(path);
    string_list_add(&keys, key);
    string_list_add(&keys, NULL);
    return keys.items;
}

const char *const *key_path_along(const char *const *path, const char *keys)
{
    string_list whole = string_list_of(path);
    for (struct text rest = text_of(keys); rest.size > 0;)
        string_list_add(&whole, text_string(text_take_until(&rest, '/')));
    string_list_add(&whole, NULL);
    return whole.items;
}

const char *const *key_path_beside(const char *const *path, const char *key)
{
    string_list keys = string_list_of(path);
    keys.items[keys.count - 1] = key;
    string_list_add(&keys, NULL);
    return keys.items;
}

const char *key_path_last(const char *const *path)
{
    return path[1] ? key_path_last(path + 1) : *path;
}

json_t *key_path_to_json(const char *const *path)
{
    const string_list keys = string_list_of(path);
    return json_from_strings(&keys);
}

const char *const *key_path_from_json(const json_t *keys)
{
    string_list path = json_strings(keys);
    string_list_add(&path, NULL);
    return path.items;
}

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
        if (draft_key(root, member).data && text_is(draft_key(root, member), *path))
            return path[1] ? edit_find(member->value, path + 1) : member;
    return NULL;
}

/* All empty values count as equal: an emptied map reads as null in YAML, and is gone in TOML. */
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

static struct fault refusal(unsigned line)
{
    return (struct fault){
        "this edit would change more than it should, as an anchor or a doubled key can cause",
        "make it by hand", line};
}

static void make_edits(struct saved_file *file);

/* The draft that collects the file's edits, or NULL if the file has a fault. */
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
        file->fault = refusal(edits->line);
        return;
    }
    *file = edited;
    /*
     * A map that is left empty is removed in a further pass. Removed together with its last member,
     * it would take along the comments around that member.
     */
    FOR_EACH(path, &edits->to_prune) {
        const struct draft *emptied = draft_at(draft_for(file), *path);
        if (emptied && draft_is_empty(emptied))
            edit_remove_and_prune(file, *path);
    }
}

/* Notes an edit at or in this member. */
static void note_edit(struct saved_file *file, const struct draft *member)
{
    struct document_edits *edits = file->document_edits;
    const unsigned line = member->written ? member->written->line : 0;
    edits->line = !edits->is_changed || edits->line == line ? line : 0;
    edits->is_changed = true;
}

static void remove_at(struct saved_file *file, const char *const *path, bool prunes)
{
    const char *const *parent = key_path_beside(path, NULL);
    struct draft *container = draft_at(draft_for(file), parent);
    struct draft *member = container ? draft_member(container, key_path_last(path)) : NULL;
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

/*
 * Whether the value can be put below this container. A list has no keys, so its item must be there
 * already, or be the value itself with that "name".
 */
static bool has_room(struct draft *container, const char *const *path, const struct node *value)
{
    if (container->value->kind != NODE_LIST)
        return container->value->kind == NODE_MAP;
    return path[1] ? draft_member(container, *path) != NULL
                   : node_get(value, "name") && text_is(node_text(node_get(value, "name")), *path);
}

/* Whatever is missing or has no members on the way to the value becomes a map. */
static void put_node(struct saved_file *file, const char *const *path, const struct node *value)
{
    struct draft *container = draft_for(file);
    if (!container)
        return;
    for (; container->value->kind != NODE_LIST || has_room(container, path, value); path++) {
        if (!path[1]) {
            const struct draft *member = draft_put(container, *path, value);
            note_edit(file, member->written ? member : container);
            return;
        }
        struct draft *inner = draft_member(container, *path);
        const bool is_made = !inner || (draft_is_empty(inner) && !has_room(inner, path + 1, value));
        container = is_made ? draft_put(container, *path, node_or_empty(NULL)) : inner;
    }
    file->fault = refusal(container->value->line);
}

void edit_put(struct saved_file *file, const char *const *path, json_t *value)
{
    put_node(file, path, node_from_json(value));
}

static bool has_unique_names(const struct node *list)
{
    struct table names = {0};
    FOR_EACH(item, &list->members) {
        const struct text name = draft_key(list, item);
        if (item->value->kind != NODE_MAP || !name.data || table_get(&names, name))
            return false;
        table_put(&names, name, item);
    }
    return true;
}

/*
 * Whether `old` can become `value` by editing its members one by one, which keeps their comments.
 * New members are added last, so a list's order must allow that.
 */
static bool can_be_merged(const struct node *old, const struct node *value)
{
    if (old->kind != NODE_LIST || value->kind != NODE_LIST)
        return old->kind == NODE_MAP && value->kind == NODE_MAP;
    if (!has_unique_names(old) || !has_unique_names(value) || value->members.count == 0)
        return false;
    struct draft *wanted = draft_of(value);
    const struct member *next = value->members.items;
    FOR_EACH(item, &old->members)
        if (draft_member(wanted, text_string(draft_key(old, item))) &&
            !text_equals(draft_key(old, item), draft_key(value, next++)))
            return false;
    return true;
}

static void merge_members(struct saved_file *file, struct draft *container,
                          const struct node *value)
{
    struct table wanted = {0};
    FOR_EACH(member, &value->members) {
        const char *key = text_string(draft_key(value, member));
        struct draft *old = draft_member(container, key);
        table_put(&wanted, draft_key(value, member), member);
        if (old && means_the_same(draft_value(old), member->value))
            continue;
        if (old && can_be_merged(draft_value(old), member->value))
            merge_members(file, old, member->value);
        else
            note_edit(file, draft_put(container, key, member->value));
    }
    draft_open(container);
    FOR_EACH(member, &container->members)
        if ((*member)->value && !table_get(&wanted, (*member)->key)) {
            note_edit(file, *member);
            draft_remove(container, *member);
        }
}

void edit_become(struct saved_file *file, const char *const *path, const struct node *value)
{
    struct draft *member = draft_at(draft_for(file), path);
    if (file->fault.cause || (member && means_the_same(draft_value(member), value)))
        return;
    if (member && (!*path || can_be_merged(draft_value(member), value)))
        merge_members(file, member, value);
    else
        put_node(file, path, value);
}

const struct node *edit_intended(struct saved_file *file, const char *const *path)
{
    const struct draft *member = draft_at(draft_for(file), path);
    return member ? draft_value(member) : NULL;
}

bool edit_has(struct saved_file *file, const char *const *path, enum node_kind kind)
{
    const struct draft *member = draft_at(draft_for(file), path);
    return member && node_is(member->value, kind);
}

bool edit_leaves_empty(struct saved_file *file, const char *const *path)
{
    const struct draft *member = draft_at(draft_for(file), path);
    return member && node_is_container(member->value) && draft_is_empty(member);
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

static void rename_at(struct saved_file *file, struct draft *draft, struct name_place place,
                      const char *name, const char *new_name)
{
    const char *step = *place.path;
    if (!step && !place.is_key && text_is(node_text(draft->value), name)) {
        draft->value = node_new(NODE_STRING, 0, text_of(new_name));
        note_edit(file, draft);
    }
    draft_open(draft);
    FOR_EACH(listed, &draft->members) {
        struct draft *member = *listed;
        const bool is_item = draft->value->kind == NODE_LIST;
        if (step && !is_item && (strcmp(step, "*") == 0 || text_is(member->key, step))) {
            rename_at(file, member, (struct name_place){place.path + 1, place.is_key}, name,
                      new_name);
        } else if (!step && is_item && !place.is_key) {
            rename_at(file, member, place, name, new_name);
        } else if (!step && !is_item && place.is_key && text_is(member->key, name)) {
            member->key = text_of(new_name);
            note_edit(file, member);
        }
    }
}

/* A renamed draft is still indexed by its old key, so no other edit may share its pass. */
void edit_rename(struct saved_file *file, const struct name_place *places, const char *name,
                 const char *new_name)
{
    saved_flush(file);
    for (; places->path && draft_for(file); places++)
        rename_at(file, draft_for(file), *places, name, new_name);
    saved_flush(file);
}
