#include "core/config/value.h"

#include <stdlib.h>

#include "core/base/json.h"
#include "core/config/masking.h"

struct scalar {
    const struct place *place;
    const struct node *literal; /* or else: */
    const struct piece *pieces;
    size_t count;
    bool hides_key; /* then the one piece's name is shown for it */
};

static struct value value_of(enum node_kind kind, struct scalar scalar)
{
    return (struct value){kind, text_of(""), arena_copy(&scalar, sizeof scalar)};
}

struct value value_of_literal(const struct node *scalar, const struct place *place)
{
    return value_of(scalar->kind, (struct scalar){place, scalar});
}

struct value value_of_pieces(const piece_list *pieces, const struct place *place)
{
    return value_of(NODE_STRING, (struct scalar){place, NULL, pieces->items, pieces->count});
}

struct value value_of_string(const char *key, const char *word)
{
    struct value value = value_of_literal(node_new(NODE_STRING, 0, text_of(word)), NULL);
    value.key = text_of(key);
    return value;
}

struct value value_of_secret(struct text name, struct text masked_name, struct text secret)
{
    const struct piece piece = {secret, ORIGIN_FILE, masked_name};
    const struct scalar scalar = {
        .pieces = arena_copy(&piece, sizeof piece), .count = 1, .hides_key = true};
    struct value value = value_of(NODE_STRING, scalar);
    value.key = name;
    return value;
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

bool value_is(const struct value *value, enum node_kind kind)
{
    return value && value->kind == kind;
}

const struct value *value_get(const struct value *map, const char *key)
{
    if (value_is(map, NODE_MAP))
        FOR_EACH(member, &map->members)
            if (text_is(member->key, key))
                return member;
    return NULL;
}

static struct text revealed(const struct scalar *scalar)
{
    if (scalar->literal)
        return scalar->literal->text;
    if (scalar->count == 1)
        return scalar->pieces[0].text;
    struct buffer whole = {0};
    for (size_t i = 0; i < scalar->count; i++)
        buffer_add(&whole, scalar->pieces[i].text);
    return buffer_text(&whole);
}

static void add_masked(struct marked_text *marked, const struct piece *piece)
{
    if (origin_is_secret(piece->origin))
        marked_text_add(marked,
                        text_of(format("<redacted:%s>", printable(text_label(piece->name)))),
                        EXPOSURE_SHOWN);
    else if (piece->origin == ORIGIN_NOT_UTF8)
        marked_text_add(marked, piece->name, EXPOSURE_SHOWN);
    else if (piece->origin != ORIGIN_TEXT)
        marked_text_add(marked, piece->text, EXPOSURE_SHOWN);
    else
        marked_text_add(marked, piece->text, exposure_in_default_of(piece->name));
}

static struct marked_text marked_text_of(const struct scalar *scalar)
{
    struct marked_text marked = {0};
    if (scalar->literal)
        marked_text_add(&marked, scalar->literal->text, EXPOSURE_UNDECIDED);
    for (size_t i = 0; i < scalar->count; i++)
        add_masked(&marked, &scalar->pieces[i]);
    return marked;
}

static struct text masked(const struct scalar *scalar)
{
    struct marked_text marked = marked_text_of(scalar);
    return literals_mask(&marked, scalar->place);
}

struct text value_text(const struct value *value, enum policy policy)
{
    if (!value || !value->scalar)
        return text_of("");
    if (policy == POLICY_REVEAL)
        return revealed(value->scalar);
    if (value->kind == NODE_STRING)
        return masked(value->scalar);
    const bool is_pin = value->kind == NODE_NUMBER && place_suggests_secret(value->scalar->place);
    return is_pin ? text_of("<redacted>") : revealed(value->scalar);
}

bool value_holds_secret(const struct value *value)
{
    if (value)
        FOR_EACH(member, &value->members)
            if (value_holds_secret(member))
                return true;
    return !text_equals(value_text(value, POLICY_MASK), value_text(value, POLICY_REVEAL));
}

bool value_needs_hiding(const struct value *value)
{
    if (!value)
        return false;
    FOR_EACH(member, &value->members)
        if (value_needs_hiding(member))
            return true;
    if (value->kind != NODE_STRING)
        return false;
    for (size_t i = 0; i < value->scalar->count; i++)
        if (origin_is_secret(value->scalar->pieces[i].origin))
            return true;
    struct marked_text marked = marked_text_of(value->scalar);
    literals_mark_secrets(&marked, value->scalar->place, SUSPECT_NARROWLY);
    return marked.states.size > 0 &&
           memchr(marked.states.data, EXPOSURE_HIDDEN, marked.states.size);
}

void value_visit_secrets(const struct value *value,
                         void (*visit)(const struct piece *piece, void *context), void *context)
{
    if (!value)
        return;
    FOR_EACH(member, &value->members)
        value_visit_secrets(member, visit, context);
    for (size_t i = 0; value->scalar && i < value->scalar->count; i++)
        if (origin_is_secret(value->scalar->pieces[i].origin))
            visit(&value->scalar->pieces[i], context);
}

void value_add_hidden_literals(const struct value *value, string_list *literals)
{
    if (!value)
        return;
    FOR_EACH(member, &value->members)
        value_add_hidden_literals(member, literals);
    if (!value->scalar)
        return;
    if (value->kind != NODE_STRING) {
        if (value_holds_secret(value))
            string_list_add(literals, text_string(revealed(value->scalar)));
        return;
    }
    struct marked_text marked = marked_text_of(value->scalar);
    literals_mark_secrets(&marked, value->scalar->place, SUSPECT_WIDELY);
    marked_text_add_hidden_runs(&marked, literals);
}

static void note_unfetched(const struct piece *piece, void *is_unfetched)
{
    *(bool *)is_unfetched |= piece->origin == ORIGIN_UNFETCHED;
}

bool value_is_unfetched(const struct value *value)
{
    bool is_unfetched = false;
    value_visit_secrets(value, note_unfetched, &is_unfetched);
    return is_unfetched;
}

static struct text key_under(const struct value *member, enum policy policy)
{
    const bool is_hidden = policy != POLICY_REVEAL && member->scalar && member->scalar->hides_key;
    return is_hidden ? member->scalar->pieces[0].name : member->key;
}

json_t *value_print(const struct value *value, enum policy policy)
{
    if (!value)
        return NULL;
    if (value->kind == NODE_STRING ||
        (value->scalar && policy != POLICY_REVEAL && value_holds_secret(value)))
        return json_from_text(value_text(value, policy));
    if (value->scalar)
        return node_to_json(value->scalar->literal, NULL, NULL);
    json_t *container = value->kind == NODE_MAP ? json_object() : json_array();
    FOR_EACH(member, &value->members)
        if (value->kind == NODE_MAP)
            json_put(container, key_under(member, policy), value_print(member, policy));
        else
            json_array_append(container, value_print(member, policy));
    return container;
}

double value_number(const struct value *value)
{
    if (value_is(value, NODE_NUMBER))
        return json_number_value(value->scalar->literal->typed);
    if (!value_is(value, NODE_STRING))
        return 0;
    char *end = NULL;
    const double number = strtod(text_string(revealed(value->scalar)), &end);
    return *end ? 0 : number;
}
