#include "core/resolve/near_keys.h"

#include "core/base/spelling.h"
#include "core/clients/known_clients.h"

static const char *drop_separator(struct text text, size_t index)
{
    return text.data[index] == '_' || text.data[index] == '-' ? "" : NULL;
}

/* include_tool is near includeTools. */
static bool is_near(struct text typed, struct text known)
{
    return is_one_typo_away(text_escaped(typed, drop_separator),
                            text_escaped(known, drop_separator));
}

typedef bool comparison(struct text typed, struct text known);

/* The key among these that compares with the typed one. `outer` is empty for the entry itself. */
static struct text find_key(const struct dialect_key *keys, struct text outer, struct text typed,
                            comparison *compare)
{
    for (; keys && keys->path; keys++) {
        struct text inner = text_of(keys->path);
        const struct text first = text_take_until(&inner, '/');
        const struct text known = outer.size > 0 ? inner : first;
        if ((outer.size == 0 || text_equals(first, outer)) && compare(typed, known))
            return known;
    }
    return (struct text){0};
}

static struct text find_in_dialects(const struct entry *entry, struct text outer, struct text typed,
                                    comparison *compare)
{
    const struct dialect_key *const tables[] = {portable_dialect.keys, entry->dialect->keys,
                                                KEYS({"envFile"}, {"environment"}, {"httpUrl"},
                                                     {"oauth/grant"}, {"oauth/issuer"},
                                                     {"oauth/resource"}, {"oauth/assume_pkce"})};
    struct text found = {0};
    for (size_t i = 0; i < COUNT_OF(tables) && found.size == 0; i++)
        found = find_key(tables[i], outer, typed, compare);
    return found;
}

static bool is_a_clients_own(struct text key)
{
    for (const struct client *const *client = clients; *client; client++)
        if ((*client)->dialect.own_keys && is_one_of(text_label(key), (*client)->dialect.own_keys))
            return true;
    return false;
}

static void check_map(const struct entry *entry, struct text outer, const struct node *map,
                      struct findings *findings)
{
    FOR_EACH(member, &map->members) {
        if (find_in_dialects(entry, outer, member->key, text_equals).size > 0 ||
            is_a_clients_own(member->key))
            continue;
        const struct text meant = find_in_dialects(entry, outer, member->key, is_near);
        if (meant.size > 0)
            findings_add(findings,
                         entry_finding(entry, member->line, "unknown-key",
                                       format("\"%s\" means nothing here; did you mean \"%s\"?",
                                              text_label(member->key), text_label(meant)),
                                       "correct the key"));
    }
}

void near_keys_report(const struct entry *entry, struct findings *findings)
{
    if (findings_are_full(findings, LEVEL_WARNING))
        return;
    check_map(entry, text_of(""), entry->node, findings);
    for (const char *const *key = NAMES("tools", "oauth"); *key; key++)
        if (node_is(node_get(entry->node, *key), NODE_MAP))
            check_map(entry, text_of(*key), node_get(entry->node, *key), findings);
}
