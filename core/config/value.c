#include "core/config/value.h"

#include <stdlib.h>

#include "core/base/json.h"

struct scalar {
    const struct place *place;
    piece_list pieces;
    const struct node *literal; /* It has the type of a scalar that is no string. */
    bool hides_key; /* Its key may be part of a secret, so the piece's name is shown instead. */
};

static piece_list one_piece(struct piece piece)
{
    return (piece_list){arena_copy(&piece, sizeof piece), 1};
}

static struct value value_of(enum node_kind kind, struct text key, struct scalar scalar)
{
    return (struct value){kind, key, arena_copy(&scalar, sizeof scalar)};
}

struct value value_of_literal(const struct node *scalar, const struct place *place)
{
    const piece_list pieces = one_piece((struct piece){node_text(scalar), ORIGIN_TEXT});
    return value_of(scalar->kind, text_of(""), (struct scalar){place, pieces, scalar});
}

struct value value_of_pieces(const piece_list *pieces, const struct place *place)
{
    return value_of(NODE_STRING, text_of(""), (struct scalar){place, *pieces});
}

struct value value_of_string(const char *key, const char *word)
{
    const piece_list pieces = one_piece((struct piece){text_of(word), ORIGIN_TEXT});
    return value_of(NODE_STRING, text_of(key), (struct scalar){.pieces = pieces});
}

struct value value_of_secret(struct text name, struct text masked_name, struct text secret)
{
    const piece_list pieces = one_piece((struct piece){secret, ORIGIN_FILE, masked_name});
    return value_of(NODE_STRING, name, (struct scalar){.pieces = pieces, .hides_key = true});
}

struct value value_merged(const struct value *under, const struct value *over)
{
    struct table by_key = {0};
    FOR_EACH(member, &under->members)
        table_put(&by_key, member->key, member);
    FOR_EACH(member, &over->members)
        table_put(&by_key, member->key, member);
    struct value merged = {NODE_MAP, over->key};
    for (void *at = table_first(&by_key); at; at = table_next(&by_key, at))
        *VECTOR_ADD(&merged.members) = *(const struct value *)table_value(at);
    return merged;
}

struct value value_with(const struct value *map, struct value member)
{
    return value_merged(map, &(struct value){NODE_MAP, map->key, .members = {&member, 1}});
}

struct value value_without(const struct value *map, const char *const *keys)
{
    struct value kept = {NODE_MAP, map->key};
    FOR_EACH(member, &map->members)
        if (!is_one_of(text_label(member->key), keys))
            *VECTOR_ADD(&kept.members) = *member;
    return kept;
}

bool value_is(const struct value *value, enum node_kind kind)
{
    return value && value->kind == kind;
}

const struct value *value_at(const struct value *map, struct text key)
{
    if (value_is(map, NODE_MAP))
        FOR_EACH(member, &map->members)
            if (text_equals(member->key, key))
                return member;
    return NULL;
}

const struct value *value_get(const struct value *map, const char *key)
{
    return value_at(map, text_of(key));
}

piece_list value_pieces(const struct value *value)
{
    return value && value->scalar ? value->scalar->pieces : (piece_list){0};
}

static struct text revealed(const struct value *value)
{
    const piece_list pieces = value_pieces(value);
    if (pieces.count == 1)
        return pieces.items[0].text;
    struct buffer whole = {0};
    FOR_EACH(piece, &pieces)
        buffer_add(&whole, piece->text);
    return buffer_text(&whole);
}

static struct marked_text marked_text_of(const struct scalar *scalar, enum suspicion suspicion)
{
    struct marked_text marked = {0};
    FOR_EACH(piece, &scalar->pieces) {
        struct text shown = piece->origin == ORIGIN_NOT_UTF8 ? piece->name : piece->text;
        if (origin_is_secret(piece->origin))
            shown = text_of(format("<redacted:%s>", printable(text_label(piece->name))));
        const bool is_text = piece->origin == ORIGIN_TEXT;
        marked_text_add(&marked, shown,
                        is_text ? exposure_in_default_of(piece->name) : EXPOSURE_SHOWN);
    }
    literals_mark_secrets(&marked, scalar->place, suspicion);
    return marked;
}

/* Whether the value is a number in the place of a secret, as under the key PIN. */
static bool is_pin(const struct value *value)
{
    return value_is(value, NODE_NUMBER) && place_suggests_secret(value->scalar->place);
}

struct text value_text(const struct value *value, enum policy policy)
{
    if (policy == POLICY_REVEAL || !value_is(value, NODE_STRING))
        return policy == POLICY_MASK && is_pin(value) ? text_of("<redacted>") : revealed(value);
    const struct marked_text marked = marked_text_of(value->scalar, SUSPECT_WIDELY);
    return marked_text_shown(&marked);
}

bool value_holds_secret(const struct value *value)
{
    FOR_EACH(member, &value->members)
        if (value_holds_secret(member))
            return true;
    return !text_equals(value_text(value, POLICY_MASK), revealed(value));
}

bool value_spells_secret(const struct value *value)
{
    FOR_EACH(member, &value->members)
        if (value_spells_secret(member))
            return true;
    if (value->kind != NODE_STRING)
        return false;
    const struct buffer states = marked_text_of(value->scalar, SUSPECT_NARROWLY).states;
    return states.size > 0 && memchr(states.data, EXPOSURE_HIDDEN, states.size);
}

static void add_secrets(const struct value *value, piece_list *secrets)
{
    FOR_EACH(member, &value->members)
        add_secrets(member, secrets);
    const piece_list pieces = value_pieces(value);
    FOR_EACH(piece, &pieces)
        if (origin_is_secret(piece->origin))
            *VECTOR_ADD(secrets) = *piece;
}

piece_list value_secrets(const struct value *value)
{
    piece_list secrets = {0};
    if (value)
        add_secrets(value, &secrets);
    return secrets;
}

string_list value_secret_names(const struct value *value)
{
    const piece_list secrets = value_secrets(value);
    string_list names = {0};
    FOR_EACH(secret, &secrets)
        string_list_add(&names, text_string(secret->name));
    return string_list_unique(&names);
}

bool value_needs_hiding(const struct value *value)
{
    return value && (value_secrets(value).count > 0 || value_spells_secret(value));
}

void value_redact_literals(const struct value *value, struct redactor *redactor)
{
    FOR_EACH(member, &value->members)
        value_redact_literals(member, redactor);
    if (value->kind == NODE_STRING)
        redactor_add_hidden(redactor, marked_text_of(value->scalar, SUSPECT_WIDELY));
    else if (is_pin(value))
        redactor_add(redactor, revealed(value));
}

bool value_is_unfetched(const struct value *value)
{
    const piece_list secrets = value_secrets(value);
    FOR_EACH(secret, &secrets)
        if (secret->origin == ORIGIN_UNFETCHED)
            return true;
    return false;
}

json_t *value_print(const struct value *value, enum policy policy)
{
    if (!value)
        return NULL;
    if (value->kind == NODE_STRING || (policy == POLICY_MASK && is_pin(value)))
        return json_from_text(value_text(value, policy));
    if (value->scalar)
        return node_to_json(value->scalar->literal, NULL, NULL);
    json_t *container = value->kind == NODE_MAP ? json_object() : json_array();
    FOR_EACH(member, &value->members)
        if (value->kind == NODE_LIST)
            json_array_append(container, value_print(member, policy));
        else if (policy == POLICY_MASK && member->scalar && member->scalar->hides_key)
            json_put(container, member->scalar->pieces.items->name, value_print(member, policy));
        else
            json_put(container, member->key, value_print(member, policy));
    return container;
}

const char *value_string(const struct value *value)
{
    const struct text text = revealed(value);
    return text.size > 0 ? text_string(text) : NULL;
}

double value_number(const struct value *value)
{
    if (value_is(value, NODE_NUMBER))
        return json_number_value(value->scalar->literal->typed);
    char *end = NULL;
    const double number = strtod(text_string(revealed(value)), &end);
    return value_is(value, NODE_STRING) && !*end ? number : 0;
}
