/*
 * A resolved value. A string is a list of pieces, each with its origin, and becomes text only by
 * being printed under a policy. So a view cannot show a secret without asking for it.
 */
#pragma once

#include "core/config/origin.h"
#include "core/parse/node.h"

enum policy { POLICY_MASK, POLICY_REVEAL };

struct piece {
    struct text text;
    enum origin origin;
    /* Of a reference, its name. Of text in a default, the name that the default belongs to. */
    struct text name;
};

typedef VECTOR(struct piece) piece_list;

/* Immutable once made. */
struct value {
    enum node_kind kind;
    struct text key; /* in a map */
    const struct scalar *scalar;
    VECTOR(struct value) members;
};

/* The place is where the source has the scalar, which tells if literal text is likely a secret. */
struct value value_of_literal(const struct node *scalar, const struct place *place);
struct value value_of_pieces(const piece_list *pieces, const struct place *place);

/* Text of our own, such as a type that the source implies. */
struct value value_of_string(const char *key, const char *word);

/* A secret with its name, which both may be unfit to show. */
struct value value_of_secret(struct text name, struct text masked_name, struct text secret);

/* A copy of `under` with the members of `over` added, or put in the place of its own. */
struct value value_merged(const struct value *under, const struct value *over);

/* These take NULL, and any kind of value. */
const struct value *value_get(const struct value *map, const char *key);
bool value_is(const struct value *value, enum node_kind kind);
json_t *value_print(const struct value *value, enum policy policy);

/* Whether masking would hide any of it. */
bool value_holds_secret(const struct value *value);

/* The same by the narrow guess about literal text, where a false alarm has a cost. */
bool value_needs_hiding(const struct value *value);

/* Calls visit() for each piece that is secret by its origin. Takes NULL. */
void value_visit_secrets(const struct value *value,
                         void (*visit)(const struct piece *piece, void *context), void *context);

/* Adds each run of literal text that masking would hide. Takes NULL. */
void value_add_hidden_literals(const struct value *value, string_list *literals);

/* Whether a manager has yet to give a part of it. */
bool value_is_unfetched(const struct value *value);

/* Empty unless it is a scalar. */
struct text value_text(const struct value *value, enum policy policy);

/* A number may be quoted, as one from a reference always is. Gives 0 for anything else. */
double value_number(const struct value *value);
