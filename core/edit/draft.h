/*
 * A document as it should be after its edits. Only the maps and lists on the way to an edit are
 * opened into drafts of their own, so an edit costs no more in a large document.
 */
#pragma once

#include "core/edit/saved.h"
#include "core/parse/node.h"

struct draft {
    struct text key;              /* in a list, the item's text or name */
    const struct member *written; /* where the file has it; NULL if it is new */
    const struct node *value;     /* without the edits in `members`; NULL once it is removed */
    bool is_open;

    /* Once it is open. The written members come first, and removed ones stay in the list. */
    VECTOR(struct draft *) members;
    size_t count; /* of those that are not removed */
    struct table by_key;
    struct draft *duplicate; /* an earlier item of its list with the same text */
};

/* What a path calls this member of the container. It has no data for an item with no name. */
struct text draft_key(const struct node *container, const struct member *member);

struct draft *draft_of(const struct node *root);

/* Fills in `members`, unless that is done already. */
void draft_open(struct draft *container);

/* Both give NULL if there is no such member. A path is as in document_edit.h. */
struct draft *draft_member(struct draft *container, const char *key);
struct draft *draft_at(struct draft *root, const char *const *path);

/* Adds a last member, or gives the one with that key a new value. */
struct draft *draft_put(struct draft *container, const char *key, const struct node *value);

/* Removes a member, and its duplicates. */
void draft_remove(struct draft *container, struct draft *member);

bool draft_is_empty(const struct draft *draft);

/* The value with its edits. It shares the unedited parts with the parsed document. */
const struct node *draft_value(const struct draft *draft);

/*
 * The changes of text that turn the file into the draft, which must have been made from its `root`.
 * They follow the style of their surroundings and keep comments, but are not checked.
 */
splice_list splices_for(const struct saved_file *file, const struct draft *root);

/* Printing new members. The text has no indent before it, and no line end after it. */

struct layout {
    enum document_format format; /* TOML is always printed on one line. */
    const char *indent; /* the blanks before each member; NULL for one line between brackets */
    const char *step;   /* those that each level adds */
    bool spreads_lists; /* In JSON, even a list of words has a line for each. */
};

const char *print_key(struct text key, struct layout layout);

/* A member of a map, or with NODE_LIST an item. */
const char *print_member(enum node_kind container, struct text key, const struct node *value,
                         struct layout layout);

/* All members of the container, with what stands between them but with no brackets. */
const char *print_members(const struct node *container, struct layout layout);
