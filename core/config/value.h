/*
 * A resolved value. A string is a list of pieces, each with its origin, and becomes text only by
 * being printed under a policy. So a view cannot show a secret without asking for it.
 */
#pragma once

#include "core/config/masking.h"

/* Where a piece of a string came from. The two functions below go by the order of the groups. */
enum origin {
    /* The reference has no value. */
    ORIGIN_UNSET,
    ORIGIN_DEFAULT,  /* the text after :- stands in */
    ORIGIN_NOT_UTF8, /* set, but JSON cannot carry it */
    ORIGIN_EDITOR,   /* only an editor could answer it */
    /* The value is harmless. */
    ORIGIN_TEXT, /* the source has it literally */
    ORIGIN_HOME,
    ORIGIN_WORKSPACE,
    ORIGIN_SOURCE, /* the folder of the source's plugin or extension */
    ORIGIN_SEPARATOR,
    ORIGIN_SESSION,
    /* The value is secret, as that of any origin that is added at the end will be. */
    ORIGIN_FILE,
    ORIGIN_ENVIRONMENT,
    ORIGIN_MANAGER,
    ORIGIN_UNFETCHED, /* a manager has it, but has not been asked, or has failed */
    ORIGIN_COUNT,
};

/* Whether a piece of this origin is masked. It is, unless the origin is known to be harmless. */
static inline bool origin_is_secret(enum origin origin)
{
    return origin >= ORIGIN_FILE;
}

/* False where the reference stays as written, or its default stands in. */
static inline bool origin_has_value(enum origin origin)
{
    return origin >= ORIGIN_TEXT;
}

enum policy { POLICY_MASK, POLICY_REVEAL };

struct piece {
    struct text text;
    enum origin origin;
    /* A reference's name. For the text of a default, the name that it is the default of. */
    struct text name;
};

typedef VECTOR(struct piece) piece_list;

/* A value never changes once it is made. */
struct value {
    enum node_kind kind;
    struct text key; /* in a map */
    const struct scalar *scalar;
    VECTOR(struct value) members;
};

/* `place` is where the source has the scalar. Masking goes by it, as under the key API_TOKEN. */
struct value value_of_literal(const struct node *scalar, const struct place *place);
struct value value_of_pieces(const piece_list *pieces, const struct place *place);

/* Text of our own, such as a type that the source implies. */
struct value value_of_string(const char *key, const char *word);

/* A variable from an envFile. Masking hides its value, and shows `masked_name` for its name. */
struct value value_of_secret(struct text name, struct text masked_name, struct text secret);

/* A copy of `under` with the members of `over` added, or put in the place of its own. */
struct value value_merged(const struct value *under, const struct value *over);

/* Copies of a map: with one member added or replaced, and without the members of these keys. */
struct value value_with(const struct value *map, struct value member);
struct value value_without(const struct value *map, const char *const *keys);

/* These take NULL, and any kind of value. */
const struct value *value_get(const struct value *map, const char *key);
const struct value *value_at(const struct value *map, struct text key);
bool value_is(const struct value *value, enum node_kind kind);
json_t *value_print(const struct value *value, enum policy policy);

/* Whether masking would hide any of it. It does not take NULL. */
bool value_holds_secret(const struct value *value);

/*
 * Whether it has a secret's value, or spells one out by the narrow guess. Unlike masking, this
 * decides how a server is reached, where a false alarm has a cost.
 */
bool value_needs_hiding(const struct value *value);

/* Whether the source spells out what is probably a secret, with no reference. */
bool value_spells_secret(const struct value *value);

/* A string's pieces. Any other scalar is one piece of text. Takes NULL. */
piece_list value_pieces(const struct value *value);

/* The pieces that are secret by their origin, at any depth, and their names. Both take NULL. */
piece_list value_secrets(const struct value *value);
string_list value_secret_names(const struct value *value);

/* Gives the redactor each run of literal text that masking would hide. */
void value_redact_literals(const struct value *value, struct redactor *redactor);

/* Whether a manager has yet to give a part of it. */
bool value_is_unfetched(const struct value *value);

/* The text of a scalar. It is empty for a null, a list, a map or NULL. */
struct text value_text(const struct value *value, enum policy policy);

/* The same, with its secrets revealed. It gives NULL in the place of an empty text. */
const char *value_string(const struct value *value);

/* A number may be quoted, as one from a reference always is. Gives 0 for anything else. */
double value_number(const struct value *value);
