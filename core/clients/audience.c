#include "core/clients/audience.h"

string_list only_names(const struct entry *layer)
{
    const struct node *only = node_get(layer->node, "only");
    string_list names = {0};
    if (node_text(only).size > 0 && only->kind != NODE_NULL)
        string_list_add(&names, text_label(only->text));
    if (node_is(only, NODE_LIST))
        FOR_EACH(name, &only->members)
            string_list_add(&names, text_label(node_text(name->value)));
    return names;
}

static bool only_lists(const struct entry *layer, const struct client *client)
{
    const string_list names = only_names(layer);
    FOR_EACH(name, &names)
        if (strcmp(*name, client->name) == 0)
            return true;
    return false;
}

/* NULL for a null too: in YAML that is a key with nothing after it. */
static const struct node *given(const struct node *map, const char *key)
{
    const struct node *value = node_get(map, key);
    return node_is(value, NODE_NULL) ? NULL : value;
}

static void apply_layer(struct audience *audience, const struct entry *layer, bool may_widen,
                        const struct client *client)
{
    const struct node *settings = node_get(node_get(layer->node, "clients"), client->name);
    const struct node *enabled = given(settings, "enabled");
    const struct node *name = given(settings, "name");
    if (given(layer->node, "only") && (may_widen || !audience->only))
        audience->only = only_lists(layer, client) ? NULL : layer;
    if (enabled && (may_widen || !audience->disabler))
        audience->disabler = switch_says_off("enabled", node_text(enabled)) ? layer : NULL;
    /* A client's deny rules go by the name, so another name would widen too. */
    if (name && may_widen)
        audience->name = node_text(name);
}

struct audience audience_of(const struct entry *entry, const struct client *client)
{
    struct audience audience = {0};
    for (const struct entry *layer = entry; layer; layer = layer->change)
        apply_layer(&audience, layer, !entry_may_only_narrow(entry, layer), client);
    return audience;
}

bool client_gets(const struct client *client, const struct entry *entry)
{
    const struct audience audience = client ? audience_of(entry, client) : (struct audience){0};
    return !audience.only && !audience.disabler;
}
