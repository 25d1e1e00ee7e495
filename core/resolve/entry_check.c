/* Warnings of slips in an entry's keys and values, which would otherwise pass in silence. */
#include "core/resolve/layers.h"

#include "core/base/spelling.h"
#include "core/clients/audience.h"
#include "core/clients/known_clients.h"

static const char *drop_separator(struct text text, size_t index)
{
    return text.data[index] == '_' || text.data[index] == '-' ? "" : NULL;
}

/* Separators do not count, so include_tool is near includeTools. */
static bool is_near(struct text typed, struct text known)
{
    return is_one_typo_away(text_escaped(typed, drop_separator),
                            text_escaped(known, drop_separator));
}

/* Finds a known key that matches the typed one. `outer` is empty for the entry's top level. */
static struct text find_key(const struct entry *entry, struct text outer, struct text typed,
                            bool (*matches)(struct text typed, struct text known))
{
    const struct dialect_key *const tables[] = {
        portable_dialect.keys, entry->dialect->keys,
        KEYS({"envFile"}, {"environment"}, {"httpUrl"}, {"oauth/grant"}, {"oauth/issuer"},
             {"oauth/resource"}, {"oauth/assume_pkce"}, {"oauth/parameters"})};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct dialect_key *key = tables[i]; key && key->path; key++) {
            struct text inner = text_of(key->path);
            const struct text first = text_take_until(&inner, '/');
            const struct text known = outer.size > 0 ? inner : first;
            if ((outer.size == 0 || text_equals(first, outer)) && matches(typed, known))
                return known;
        }
    return (struct text){0};
}

static bool is_a_clients_own(struct text key)
{
    for (const struct client *const *client = clients; *client; client++)
        if ((*client)->dialect.own_keys && is_one_of(text_label(key), (*client)->dialect.own_keys))
            return true;
    return false;
}

static void check_spelling(const struct entry *entry, struct text outer, const struct node *map,
                           struct findings *findings)
{
    if (map->kind != NODE_MAP || findings_are_full(findings, LEVEL_WARNING))
        return;
    FOR_EACH(member, &map->members) {
        if (outer.size == 0 && (text_is(member->key, "tools") || text_is(member->key, "oauth")))
            check_spelling(entry, member->key, member->value, findings);
        if (find_key(entry, outer, member->key, text_equals).size > 0 ||
            is_a_clients_own(member->key))
            continue;
        const struct text meant = find_key(entry, outer, member->key, is_near);
        if (meant.size > 0)
            entry_report(findings, entry, member->line, FINDING_NEAR_KEY,
                         format("\"%s\" means nothing here; did you mean \"%s\"?",
                                text_label(member->key), text_label(meant)),
                         "correct the key");
    }
}

void report_near_keys(const struct entry *layer, struct findings *findings)
{
    check_spelling(layer, text_of(""), layer->node, findings);
}

static void check_client_name(const struct entry *layer, unsigned line, const char *key,
                              const char *name, struct findings *findings)
{
    if (client_named(name) || findings_are_full(findings, LEVEL_WARNING))
        return;
    const string_list names = client_names();
    entry_report(
        findings, layer, line, FINDING_UNKNOWN_CLIENT,
        format("\"%s\" names \"%s\", which is no client%s", key, name, did_you_mean(name, &names)),
        format("use one of: %s", join(&names, ", ")));
}

static bool is_names(const struct node *value)
{
    FOR_EACH(name, &value->members)
        if (name->value->kind != NODE_STRING)
            return false;
    return value->kind == NODE_STRING || value->kind == NODE_LIST;
}

/* Under `tools` Codex also keeps a map for each tool's approval, and Hermes two switches. */
static bool is_filter(const struct node *value)
{
    if (value->kind != NODE_MAP)
        return is_names(value);
    FOR_EACH(member, &value->members) {
        const char *key = text_label(member->key);
        if (is_one_of(key, NAMES("include", "exclude"))
                ? !is_names(member->value) && member->value->kind != NODE_NULL
                : member->value->kind != NODE_MAP && !is_one_of(key, NAMES("resources", "prompts")))
            return false;
    }
    return true;
}

static bool is_seconds(const struct node *value)
{
    const struct text text = node_text(value);
    return json_number_value(value->typed) > 0 || text_contains(text, "${") ||
           text_span(text, ASCII_DIGITS ".") == value->text.size;
}

static enum role role_of(const char *key)
{
    for (const struct dialect_key *known = portable_dialect.keys; known->path; known++)
        if (strcmp(known->path, key) == 0)
            return known->role;
    return ROLE_OTHER;
}

/* Returns what the value of an entry's key should be, or NULL if it is that. */
static const char *wanted_kind(const char *key, const struct node *value)
{
    if (strcmp(key, "tools") == 0)
        return is_filter(value) ? NULL : "a filter, as in {exclude: [delete_repo]}";
    switch (role_traits(role_of(key))->takes) {
    case TAKES_NAMES:
        return is_names(value) ? NULL : "a list of names, as in [delete_repo]";
    case TAKES_NUMBER:
        return is_seconds(value) ? NULL : "a number of seconds";
    case TAKES_BOOLEAN:
        return value->kind == NODE_BOOLEAN ? NULL : "true or false";
    default:
        return NULL;
    }
}

/* The same for a key under clients.X, where the client's own keys are not judged. */
static const char *wanted_for_client(const char *key, const struct node *value)
{
    if (strcmp(key, "name") == 0)
        return node_text(value).size > 0 ? NULL : "a name";
    if (strcmp(key, "enabled") == 0)
        return truth_of(node_text(value)) != SAYS_NEITHER ? NULL : "true or false";
    return is_one_of(key, NAMES("timeout", "connect_timeout", "tools")) ? wanted_kind(key, value)
                                                                        : NULL;
}

/* Checks the entry's own keys, or with a client's name those under clients.NAME. */
static void check_kinds(const struct entry *layer, const char *client, const struct node *map,
                        struct findings *findings)
{
    FOR_EACH(setting, &map->members) {
        const char *key = text_label(setting->key);
        const char *wanted = (client ? wanted_for_client : wanted_kind)(key, setting->value);
        if (wanted && setting->value->kind != NODE_NULL)
            entry_report(
                findings, layer, setting->line, FINDING_WRONG_KIND,
                format("%s%s is not understood", client ? format("clients.%s.", client) : "", key),
                format("make it %s", wanted));
    }
}

static void check_settings(const struct entry *layer, const struct member *client,
                           struct findings *findings)
{
    const char *name = text_label(client->key);
    check_client_name(layer, client->line, "clients", name, findings);
    if (client->value->kind != NODE_MAP && client->value->kind != NODE_NULL)
        entry_report(findings, layer, client->line, FINDING_WRONG_KIND,
                     format("clients.%s is not a map, and is ignored", name),
                     format("write it as in %s: {enabled: false}", name));
    check_kinds(layer, name, client->value, findings);
}

/* Checks `only` and `clients`. */
static void check_audience(const struct entry *layer, struct findings *findings)
{
    const struct node *only = node_given(layer->node, "only");
    if (node_is(only, NODE_MAP))
        entry_report(findings, layer, only->line, FINDING_WRONG_KIND,
                     "\"only\" is not a list, so no client gets it",
                     "write it as in only: [claude, codex]");
    const string_list names = only_names(layer);
    for (size_t i = 0; only && i < names.count; i++)
        check_client_name(layer, only->line, "only", names.items[i], findings);
    const struct node *by_name = node_given(layer->node, "clients");
    if (node_is(by_name, NODE_MAP))
        FOR_EACH(client, &by_name->members)
            check_settings(layer, client, findings);
    else if (by_name)
        entry_report(findings, layer, by_name->line, FINDING_WRONG_KIND,
                     "\"clients\" is not a map, and is ignored",
                     "to choose the clients that get it, write as in only: [claude, codex]");
}

void report_wrong_values(const struct entry *layer, struct findings *findings)
{
    check_audience(layer, findings);
    if (layer->dialect == &own_dialect)
        check_kinds(layer, NULL, layer->node, findings);
}
