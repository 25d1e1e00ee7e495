#include "core/resolve/expand.h"

#include <errno.h>

#include "core/base/limits.h"

enum { MOST_LISTED_USES = 50000 };

struct walk {
    struct expander *expander;
    struct site site;      /* the string at hand */
    struct server *server; /* NULL to record nothing */
    piece_list pieces;     /* of that string */
};

int expander_spend(struct expander *expander, size_t bytes)
{
    expander->output_bytes += bytes;
    if (expander->output_bytes > LIMIT_OUTPUT_BYTES)
        expander->error = -EFBIG;
    return expander->error;
}

void expander_add_demand(struct expander *expander, struct demand demand)
{
    demand_list *demands = &expander->demands;
    if (demands->count >= COUNT_OF(expander->first_demands)) {
        *VECTOR_ADD(demands) = demand;
        return;
    }
    demands->items = expander->first_demands;
    demands->items[demands->count++] = demand;
}

static bool may_stay_unset(const struct site *site, const struct token *reference,
                           const struct lookup *lookup)
{
    return site->string->is_optional ||
           (lookup->origin == ORIGIN_UNSET && site_leaves_to_server(site, reference->name));
}

/* Returns whether the server will be left out for it, which makes any hint needless. */
static bool record_demand(const struct walk *walk, const struct token *reference,
                          const struct lookup *lookup)
{
    const struct site *site = &walk->site;
    struct expander *expander = walk->expander;
    const bool is_optional = may_stay_unset(site, reference, lookup);
    const struct demand demand = {*lookup, site->scope->entry, site->string->line, is_optional};
    /* The table bounds the list, but costs more than a few repeats do. */
    if (expander->demands.count < COUNT_OF(expander->first_demands)) {
        expander_add_demand(expander, demand);
    } else if (!table_get(&expander->demanded, reference->written)) {
        table_put(&expander->demanded, reference->written, is_optional ? NULL : expander);
        expander_add_demand(expander, demand);
    }
    return demand_is_missing_secret(site->scope->inputs, &demand);
}

static void record_use(const struct walk *walk, const struct token *reference,
                       const struct lookup *lookup)
{
    if (!record_demand(walk, reference, lookup))
        hints_check_reference(&walk->expander->hints, &walk->site, reference, lookup);
    if (walk->expander->listed_uses++ >= MOST_LISTED_USES) {
        walk->expander->unlisted_uses++;
        return;
    }
    const struct use use = {
        .written = reference_label(reference),
        .name = text_label(lookup->name),
        .field = place_label(walk->site.place),
        .line = walk->site.string->line,
        .origin = lookup->origin,
        .is_missing = lookup->origin == ORIGIN_UNSET && !lookup->fault.cause &&
                      !may_stay_unset(&walk->site, reference, lookup),
        .defined_at = lookup->at,
    };
    *VECTOR_ADD(&walk->server->uses) = use;
}

/* Text and references that stay as written join up, so that a long run of them is one piece. */
static void add_piece(struct walk *walk, struct piece piece)
{
    if (expander_spend(walk->expander, piece.text.size) < 0 ||
        (piece.text.size == 0 && !origin_is_secret(piece.origin)))
        return;
    struct piece *last = walk->pieces.count ? &walk->pieces.items[walk->pieces.count - 1] : NULL;
    const bool continues = last && last->origin == piece.origin &&
                           text_end(last->text) == piece.text.data &&
                           (piece.origin == ORIGIN_UNSET ||
                            (piece.origin == ORIGIN_TEXT && last->name.data == piece.name.data));
    if (continues)
        last->text.size += piece.text.size;
    else
        *VECTOR_ADD(&walk->pieces) = piece;
}

static void expand(struct walk *walk, struct text text, struct text default_of);

static void add_reference(struct walk *walk, const struct token *reference)
{
    const struct lookup lookup = lookup_reference(walk->site.scope, reference);
    if (lookup.origin == ORIGIN_UNFETCHED)
        *VECTOR_ADD(&walk->expander->unfetched) =
            table_get(&walk->site.scope->inputs->secrets, lookup.name);
    if (walk->server)
        record_use(walk, reference, &lookup);
    if (lookup.origin == ORIGIN_DEFAULT)
        expand(walk, reference->default_text, reference->name);
    else if (origin_has_value(lookup.origin))
        add_piece(walk, (struct piece){lookup.value, lookup.origin, lookup.name});
    else if (lookup.origin == ORIGIN_NOT_UTF8)
        add_piece(walk, (struct piece){reference->written, lookup.origin,
                                       text_of(reference_label(reference))});
    else
        add_piece(walk, (struct piece){reference->written, lookup.origin});
}

static void expand(struct walk *walk, struct text text, struct text default_of)
{
    struct expander *expander = walk->expander;
    while (expander->error == 0 && text.size > 0) {
        struct token token;
        expander->error = reference_scan(&text, walk->site.scope->entry->dialect->syntax, &token);
        if (expander->error == 0 && token.kind == TOKEN_TEXT)
            add_piece(walk, (struct piece){token.written, ORIGIN_TEXT, default_of});
        else if (expander->error == 0)
            add_reference(walk, &token);
    }
}

static struct value expand_string(struct walk *walk, const struct node *string,
                                  const struct place *place)
{
    walk->site.string = string;
    walk->site.place = place;
    walk->pieces = (piece_list){0};
    if (walk->expander->error == 0)
        walk->expander->error_line = string->line;

    struct text text = string->text;
    if (site_starts_at_home(&walk->site)) {
        add_reference(walk, &(struct token){TOKEN_NAME, {text.data, 1}, text_of("userHome")});
        text = text_after(text, 1);
    }
    expand(walk, text, (struct text){0});
    if (walk->server && walk->expander->error == 0)
        hints_check_text(&walk->expander->hints, &walk->site);
    return value_of_pieces(&walk->pieces, place);
}

static struct value expand_node(struct walk *walk, const struct node *node,
                                const struct place *place)
{
    if (node->kind == NODE_STRING)
        return expand_string(walk, node, place);
    if (!node_is_container(node))
        return value_of_literal(node, place);
    struct value container = {node->kind, text_of("")};
    for (size_t i = 0; i < node->members.count && walk->expander->error == 0; i++) {
        const struct member *member = &node->members.items[i];
        const struct place *inner = arena_copy(&(struct place){place, node, i}, sizeof *inner);
        struct value value = expand_node(walk, member->value, inner);
        value.key = member->key;
        const bool is_unset = walk->pieces.count == 1 && walk->pieces.items->origin == ORIGIN_UNSET;
        if (!member->value->is_optional || !is_unset)
            *VECTOR_ADD(&container.members) = value;
    }
    return container;
}

struct value expand_entry(struct expander *expander, const struct scope *scope,
                          const struct table *own_env, struct server *server)
{
    expander->demanded = (struct table){0};
    return expand_node(&(struct walk){expander, {scope, own_env}, server}, scope->entry->node,
                       NULL);
}

struct value expand_quietly(struct expander *expander, const struct scope *scope, const char *key)
{
    const struct node *entry = scope->entry->node;
    size_t index = 0;
    while (!text_is(entry->members.items[index].key, key))
        index++;
    const struct place *place = arena_copy(&(struct place){NULL, entry, index}, sizeof *place);
    return expand_string(&(struct walk){expander, {scope}}, entry->members.items[index].value,
                         place);
}
