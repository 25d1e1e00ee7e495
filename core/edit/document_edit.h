/*
 * Edits to a user's JSON, TOML, YAML or .env file, in memory. They touch only the bytes that they
 * must. They wait for saved_flush(), which makes them all in one pass and parses the file again.
 * Unless that means exactly what was intended, the bytes stay as they were and `fault` is set.
 *
 * A path is an array of keys that ends with NULL. In a list, a key names the item with that text,
 * or the map with that "name".
 */
#pragma once

#include "core/edit/saved.h"
#include "core/parse/node.h"

typedef VECTOR(const char *const *) key_path_list;

/* These give the path with the key added, or in the place of its last. NULL drops the last. */
const char *const *key_path_below(const char *const *path, const char *key);
const char *const *key_path_beside(const char *const *path, const char *key);

/* The path with each key of "a/b" added. */
const char *const *key_path_along(const char *const *path, const char *keys);

const char *key_path_last(const char *const *path);

/* To and from a list of strings. */
json_t *key_path_to_json(const char *const *path);
const char *const *key_path_from_json(const json_t *keys);

/*
 * The file with its edits so far, or NULL if it has a fault. This flushes, so a call between two
 * edits costs a pass over the file.
 */
const struct node *edit_root(struct saved_file *file);

/* The member at the path, or NULL. */
const struct member *edit_find(const struct node *root, const char *const *path);

/* Removes the member at the path, if there is one. */
void edit_remove(struct saved_file *file, const char *const *path);

/* Also removes each map or list above it that is left empty, except for the root. */
void edit_remove_and_prune(struct saved_file *file, const char *const *path);

/* Sets the value at the path, and makes any missing map on the way. */
void edit_put(struct saved_file *file, const char *const *path, json_t *value);

/* The same, but changes only the members that differ. The path may be empty. */
void edit_become(struct saved_file *file, const char *const *path, const struct node *value);

/* The value at the path as it will be after the edits so far, or NULL. This does not flush. */
const struct node *edit_intended(struct saved_file *file, const char *const *path);

/* Whether that value is of this kind. Unlike edit_intended(), this copies nothing. */
bool edit_has(struct saved_file *file, const char *const *path, enum node_kind kind);

/* Whether the value at the path is a map or a list that the edits so far leave with no members. */
bool edit_leaves_empty(struct saved_file *file, const char *const *path);

/* Adds an item to a list that lacks it. A single string there becomes the first item. */
void edit_add_item(struct saved_file *file, const char *const *path, const char *item);

/* Sets a name in a .env file, and drops its earlier lines. A value with no data removes it. */
void dotenv_put(struct saved_file *file, const char *name, struct text value);

/* The rest is for YAML only. */

/*
 * For members of the map at the path that are about to be removed: cuts the comment directly above
 * each, the one at its end, and those that are indented under it. An entry in a comment stays.
 */
void edit_remove_comments(struct saved_file *file, const char *const *path,
                          const string_list *keys);

/* The maps or lists in which a name may stand. In the path, "*" is any key. */
struct name_place {
    const char *const *path;
    bool is_key; /* Otherwise the name is an item of the list, or stands alone in its place. */
};

/*
 * Changes a name where it stands, so that its comments and its place stay. `places` ends with a
 * zeroed one.
 */
void edit_rename(struct saved_file *file, const struct name_place *places, const char *name,
                 const char *new_name);
