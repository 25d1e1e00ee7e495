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

struct audience audience_of(const struct entry *entry, const struct client *client)
{
    struct audience audience = {0};
    for (const struct entry *layer = entry; layer; layer = layer->change) {
        const bool may_widen = !entry_may_only_narrow(entry, layer);
        const struct node *settings = node_get(node_get(layer->node, "clients"), client->name);
        const struct node *enabled = node_given(settings, "enabled");
        const string_list only = only_names(layer);
        if (node_given(layer->node, "only") && (may_widen || !audience.only))
            audience.only = string_list_has(&only, client->name) ? NULL : layer;
        if (enabled && (may_widen || !audience.disabler))
            audience.disabler = truth_of(node_text(enabled)) == SAYS_NO ? layer : NULL;
        /* A client's deny rules go by the server's name, so a project may not rename it either. */
        if (node_given(settings, "name") && may_widen)
            audience.name = node_text(node_given(settings, "name"));
    }
    return audience;
}

bool client_gets(const struct client *client, const struct entry *entry)
{
    const struct audience audience = client ? audience_of(entry, client) : (struct audience){0};
    return !audience.only && !audience.disabler;
}

/* Makes a name that the client accepts: each run of refused characters becomes one _. */
static struct text near_name(const struct format *style, struct text name)
{
    if (!style->name_characters)
        return name;
    struct buffer near = {0};
    while (name.size > 0) {
        const size_t accepted = text_span(name, style->name_characters);
        buffer_add(&near, (struct text){name.data, accepted});
        name = text_after(name, accepted);
        if (name.size > 0)
            buffer_add_char(&near, '_');
        name = text_after(name, text_span_until(name, style->name_characters));
    }
    return near.size > 0 ? buffer_text(&near) : text_of("server");
}

/* `taken` maps each name that is given out or refused to the last number that was put after it. */
static void ask_for_name(const struct format *style, struct table *taken,
                         struct client_server *given)
{
    const bool is_reserved = is_one_of(text_label(given->name), style->reserved_names);
    unsigned *number = table_slot(taken, given->name, sizeof *number);
    if (is_reserved || !text_equals(near_name(style, given->name), given->name))
        given->naming = NAME_WAS_REFUSED;
    else if (*number > 0)
        given->naming = NAME_WAS_TAKEN;
    *number = 1;
}

/* A clients.X.name is given out first, since that client's rules and logins go by it. */
static void settle_names(const struct format *style, client_server_list *list)
{
    struct table taken = {0};
    FOR_EACH(given, list)
        if (!text_equals(given->name, given->server->entry->name))
            ask_for_name(style, &taken, given);
    FOR_EACH(given, list)
        if (text_equals(given->name, given->server->entry->name))
            ask_for_name(style, &taken, given);
    FOR_EACH(given, list) {
        if (given->naming == NAME_AS_ASKED)
            continue;
        const struct text near = given->name = near_name(style, given->name);
        for (unsigned *number = table_get(&taken, near); table_get(&taken, given->name);)
            given->name = text_of(format("%s_%u", text_string(near), ++*number));
        table_put(&taken, given->name, arena_copy(&(unsigned){1}, sizeof(unsigned)));
    }
}

client_server_list client_servers(const struct client *client, const server_list *servers)
{
    client_server_list list = {0};
    FOR_EACH(server, servers) {
        const struct audience audience = audience_of(server->entry, client);
        if (!audience.only)
            *VECTOR_ADD(&list) = (struct client_server){
                server, audience.name.size > 0 ? audience.name : server->entry->name,
                .is_off = audience.disabler != NULL};
    }
    settle_names(&client->format, &list);
    return list;
}
