#include "core/resolve/client_keys.h"

#include "core/clients/audience.h"
#include "core/base/spelling.h"
#include "core/clients/known_clients.h"

struct check {
    const struct entry *layer;
    struct findings *findings;
};

static void warn(const struct check *check, unsigned line, const char *code, const char *message,
                 const char *cure)
{
    struct finding finding = entry_finding(check->layer, line, code, message, cure);
    finding.fails_strict = true;
    findings_add(check->findings, finding);
}

static void check_name(const struct check *check, const char *key, const char *name, unsigned line)
{
    if (client_named(name) || findings_are_full(check->findings, LEVEL_WARNING))
        return;
    const string_list names = client_names();
    warn(check, line, "unknown-client",
         format("%s names \"%s\", which is no client%s", key, name, did_you_mean(name, &names)),
         format("use one of: %s", join(&names, ", ")));
}

static void check_only(const struct check *check)
{
    const struct node *only = node_get(check->layer->node, "only");
    if (node_is(only, NODE_MAP))
        warn(check, only->line, "wrong-kind", "\"only\" is not a list, so no client gets it",
             "write it as in only: [claude, codex]");
    const string_list names = only_names(check->layer);
    FOR_EACH(name, &names)
        check_name(check, "\"only\"", *name, only->line);
}

static bool is_names(const struct node *value)
{
    FOR_EACH(name, &value->members)
        if (name->value->kind != NODE_STRING)
            return false;
    return value->kind == NODE_STRING || value->kind == NODE_LIST;
}

/* Returns what the value should be, or NULL if it is that. A client's own keys are not judged. */
static const char *wanted_kind(struct text key, const struct node *value)
{
    if (value->kind == NODE_NULL)
        return NULL;
    if (text_is(key, "name"))
        return node_text(value).size > 0 ? NULL : "a name";
    if (text_is(key, "enabled"))
        return switch_says_off("enabled", node_text(value)) ||
                       switch_says_off("disabled", node_text(value))
                   ? NULL
                   : "true or false";
    if (text_is(key, "timeout") || text_is(key, "connect_timeout"))
        return json_number_value(value->typed) > 0 || text_contains(node_text(value), "${") ||
                       text_span(node_text(value), ASCII_DIGITS ".") == value->text.size
                   ? NULL
                   : "a number of seconds";
    if (!text_is(key, "tools"))
        return NULL;
    bool fits = is_names(value) || value->kind == NODE_MAP;
    /* Codex keeps a map for each tool's approval there. */
    if (value->kind == NODE_MAP)
        FOR_EACH(member, &value->members)
            fits &= !is_names(member->value) ||
                    is_one_of(text_label(member->key), NAMES("include", "exclude"));
    return fits ? NULL : "a filter, as in {exclude: [delete_repo]}";
}

static void check_settings(const struct check *check, const struct member *client)
{
    const char *name = text_label(client->key);
    check_name(check, "\"clients\"", name, client->line);
    if (client->value->kind != NODE_MAP && client->value->kind != NODE_NULL)
        warn(check, client->line, "wrong-kind",
             format("clients.%s is not a map, and is ignored", name),
             format("write it as in %s: {enabled: false}", name));
    FOR_EACH(setting, &client->value->members) {
        const char *wanted = wanted_kind(setting->key, setting->value);
        if (wanted)
            warn(check, setting->line, "wrong-kind",
                 format("clients.%s.%s is not understood", name, text_label(setting->key)),
                 format("make it %s", wanted));
    }
}

static void check_clients(const struct check *check)
{
    const struct node *by_name = node_get(check->layer->node, "clients");
    if (node_is(by_name, NODE_MAP))
        FOR_EACH(client, &by_name->members)
            check_settings(check, client);
    else if (by_name && by_name->kind != NODE_NULL)
        warn(check, by_name->line, "wrong-kind", "\"clients\" is not a map, and is ignored",
             "to choose the clients that get it, write as in only: [claude, codex]");
}

void client_keys_check(const struct entry *entry, struct findings *findings)
{
    for (const struct entry *layer = entry; layer; layer = layer->change) {
        const struct check check = {layer, findings};
        check_only(&check);
        check_clients(&check);
    }
}
