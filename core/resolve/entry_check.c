/*
 * Finds slips in an entry's keys and values. Most are warnings. A limit is a key that keeps the
 * server or its tools from a client: a slip would lift it, and so leaves the server out.
 */
#include "core/resolve/layers.h"

#include "core/base/spelling.h"
#include "core/clients/audience.h"
#include "core/clients/known_clients.h"

struct checker {
    const struct entry *layer;
    struct findings *findings;
    struct fault fault; /* the first slip in a limit */
};

/* A client's file is held only to that client's rules. */
static bool is_written_for_mcpconf(const struct entry *layer)
{
    return layer->dialect == &own_dialect || layer->dialect == &portable_dialect;
}

static enum role role_of(const char *key)
{
    for (const struct dialect_key *known = portable_dialect.keys; known->path; known++)
        if (strcmp(known->path, key) == 0)
            return known->role;
    return ROLE_OTHER;
}

static bool is_limit(const char *key)
{
    const enum role role = role_of(key);
    return role == ROLE_ONLY_TOOLS || role == ROLE_WITHOUT_TOOLS ||
           is_one_of(key, NAMES("enabled", "disabled", "only", "clients", "include", "exclude"));
}

static void report(struct checker *checker, enum finding_kind kind, bool lifts_limit,
                   struct fault slip)
{
    if (lifts_limit && is_written_for_mcpconf(checker->layer) && !checker->fault.cause)
        checker->fault = slip;
    else
        entry_report(checker->findings, checker->layer, slip.line, kind, slip.cause, slip.cure);
}

/* Keys. */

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

static void report_near_key(struct checker *checker, const struct member *member, const char *meant)
{
    const char *cause =
        format("\"%s\" means nothing here; did you mean \"%s\"?", text_label(member->key), meant);
    report(checker, FINDING_NEAR_KEY, is_limit(meant),
           (struct fault){cause, "correct the key", member->line});
}

/* A key that is not nearly a known one passes, since a client may know it. */
static void check_spelling(struct checker *checker, struct text outer, const struct node *map)
{
    if (map->kind != NODE_MAP)
        return;
    FOR_EACH(member, &map->members) {
        if (outer.size == 0 && (text_is(member->key, "tools") || text_is(member->key, "oauth")))
            check_spelling(checker, member->key, member->value);
        if (find_key(checker->layer, outer, member->key, text_equals).size > 0 ||
            is_a_clients_own(member->key))
            continue;
        const struct text meant = find_key(checker->layer, outer, member->key, is_near);
        if (meant.size > 0)
            report_near_key(checker, member, text_label(meant));
    }
}

/* Values. */

static bool is_names(const struct node *value)
{
    FOR_EACH(name, &value->members)
        if (name->value->kind != NODE_STRING)
            return false;
    return value->kind == NODE_STRING || value->kind == NODE_LIST;
}

/* Some files describe each tool in a list under `tools`, which hides none. */
static bool describes_tools(const struct node *value)
{
    FOR_EACH(tool, &value->members)
        if (!node_get(tool->value, "name"))
            return false;
    return value->kind == NODE_LIST;
}

/* Under `tools` Codex also keeps a map for each tool's approval, and Hermes two switches. */
static bool is_filter(const struct node *value)
{
    if (value->kind != NODE_MAP)
        return is_names(value) || describes_tools(value);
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

/* Under clients.X, `tools` may be that client's own key, with a meaning that is not known here. */
static bool is_clients_limit(const struct member *setting)
{
    if (!text_is(setting->key, "tools"))
        return text_is(setting->key, "enabled");
    FOR_EACH(list, &setting->value->members)
        if (is_near(list->key, text_of("include")) || is_near(list->key, text_of("exclude")))
            return true;
    return false;
}

/* Checks the entry's own keys, or with a client's name those under clients.NAME. */
static void check_kinds(struct checker *checker, const char *client, const struct node *map)
{
    FOR_EACH_MEMBER(setting, map) {
        const char *key = text_label(setting->key);
        const char *wanted = (client ? wanted_for_client : wanted_kind)(key, setting->value);
        if (!wanted || setting->value->kind == NODE_NULL)
            continue;
        const char *path = client ? format("clients.%s.%s", client, key) : key;
        report(checker, FINDING_WRONG_KIND, client ? is_clients_limit(setting) : is_limit(key),
               (struct fault){format("%s is not understood", path), format("make it %s", wanted),
                              setting->line});
    }
}

/* Who gets the server. */

static void check_client_name(struct checker *checker, unsigned line, const char *key,
                              const char *name, bool has_limit)
{
    if (client_named(name) || (!has_limit && findings_are_full(checker->findings, LEVEL_WARNING)))
        return;
    const string_list names = client_names();
    const char *cause =
        format("\"%s\" names \"%s\", which is no client%s", key, name, did_you_mean(name, &names));
    report(checker, FINDING_UNKNOWN_CLIENT, has_limit,
           (struct fault){cause, format("use one of: %s", join(&names, ", ")), line});
}

static void check_settings(struct checker *checker, const struct member *client)
{
    const char *name = text_label(client->key);
    const struct node *settings = client->value;
    check_client_name(checker, client->line, "clients", name,
                      node_given(settings, "enabled") || node_given(settings, "tools"));
    if (settings->kind != NODE_MAP && settings->kind != NODE_NULL)
        report(checker, FINDING_WRONG_KIND, true,
               (struct fault){format("clients.%s is not a map", name),
                              format("write it as in %s: {enabled: false}", name), client->line});
    FOR_EACH_MEMBER(setting, settings)
        if (truth_of(node_text(setting->value)) == SAYS_NO && !text_is(setting->key, "enabled") &&
            is_near(setting->key, text_of("enabled")))
            report_near_key(checker, setting, "enabled");
    check_kinds(checker, name, settings);
}

/* A slip in `only` lifts no limit, since it names no client. */
static void check_audience(struct checker *checker)
{
    const struct node *only = node_given(checker->layer->node, "only");
    if (node_is(only, NODE_MAP))
        report(checker, FINDING_WRONG_KIND, false,
               (struct fault){"\"only\" is not a list, so no client gets it",
                              "write it as in only: [claude, codex]", only->line});
    const string_list names = only_names(checker->layer);
    for (size_t i = 0; only && i < names.count; i++)
        check_client_name(checker, only->line, "only", names.items[i], false);
    const struct node *by_name = node_given(checker->layer->node, "clients");
    if (node_is(by_name, NODE_MAP))
        FOR_EACH(client, &by_name->members)
            check_settings(checker, client);
    else if (by_name)
        report(
            checker, FINDING_WRONG_KIND, true,
            (struct fault){"\"clients\" is not a map",
                           "to choose the clients that get it, write as in only: [claude, codex]",
                           by_name->line});
}

bool entry_check(const struct entry *layer, struct findings *findings, struct fault *fault)
{
    struct checker checker = {layer, findings};
    check_spelling(&checker, text_of(""), layer->node);
    check_audience(&checker);
    if (is_written_for_mcpconf(layer))
        check_kinds(&checker, NULL, layer->node);
    *fault = checker.fault;
    return !fault->cause;
}
