/* A parsed document, in any format. Unlike jansson's values, nodes know their line and spelling. */
#pragma once

#include <jansson.h>

#include "core/base/table.h"

enum node_kind { NODE_NULL, NODE_BOOLEAN, NODE_NUMBER, NODE_STRING, NODE_LIST, NODE_MAP };

struct member {
    struct text key; /* empty in a list */
    unsigned line;
    const struct node *value;
    /*
     * Where it is written, from its key to the end of its value. Of a TOML table, from its header
     * to its last pair; empty if it has no header.
     */
    struct text span;
    const struct node *replaced; /* the value before this one, if the map has the key twice */
};

/* Immutable once parsed, and shared between the places of a YAML alias. */
struct node {
    enum node_kind kind;
    unsigned line;
    bool is_bracketed; /* a container written in { } or [ ], with commas */
    bool is_optional;  /* a dialect made it, to be left out if its reference is not set */
    struct text text;  /* a scalar as typed; a string without its quotes and escapes */
    json_t *typed;     /* the value of a boolean or number */
    VECTOR(struct member) members;
};

struct node *node_new(enum node_kind kind, unsigned line, struct text text);

/* Makes a node of the value's kind, with no members. With NULL for the value it is a string. */
struct node *node_typed(json_t *value, unsigned line, struct text text);

void node_add(struct node *container, struct member member);

/*
 * For building a map. `index` makes a large one fast to search: it starts zeroed, and serves that
 * map only. A member that was found stays in place until the next one is added.
 */
struct member *node_find(struct node *map, struct table *index, struct text key);

/* Adds to a map, or replaces the member with that key. */
void node_put(struct node *map, struct table *index, struct member member);

/* The member's value, or NULL. This and the next four take NULL, and any kind of node. */
const struct node *node_get(const struct node *map, const char *key);

/* The same, but a null counts as absent, since in YAML it is a key with nothing after it. */
const struct node *node_given(const struct node *map, const char *key);

/* Follows a path like "settings/mcp/servers". */
const struct node *node_at(const struct node *root, const char *path);

/* The text is empty unless the node is a scalar. */
struct text node_text(const struct node *node);

/* Whether a list has this text among its items. */
bool node_lists(const struct node *list, struct text item);

/* Gives an empty map in the place of NULL. */
const struct node *node_or_empty(const struct node *node);
#define FOR_EACH_MEMBER(member, container) FOR_EACH(member, &node_or_empty(container)->members)

static inline bool node_is(const struct node *node, enum node_kind kind)
{
    return node && node->kind == kind;
}

static inline bool node_is_container(const struct node *node)
{
    return node_is(node, NODE_LIST) || node_is(node, NODE_MAP);
}

/* Where a value stands in its tree. The root's place is NULL. */
struct place {
    const struct place *parent;
    const struct node *container;
    size_t index;
};

/* The key under which the value stands. It is empty in a list, and for the root. */
struct text place_key(const struct place *place);

/* Like "env.TOKEN" or "args[2]". */
const char *place_label(const struct place *place);

typedef json_t *scalar_converter(void *context, const struct node *scalar,
                                 const struct place *place);

/* Scalars go through `convert`, if that is given. */
json_t *node_to_json(const struct node *node, scalar_converter *convert, void *context);

/* The reverse, with no lines and no spans. Only a string has text. */
const struct node *node_from_json(json_t *value);
