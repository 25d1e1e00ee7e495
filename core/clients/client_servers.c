#include "core/clients/client_servers.h"

static bool is_accepted(const struct format *style, struct text name)
{
    if (style->reserved_names && is_one_of(text_label(name), style->reserved_names))
        return false;
    return !style->name_characters ||
           (name.size > 0 && text_span(name, style->name_characters) == name.size);
}

/* Each run of refused characters becomes one _. */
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

/* `taken` maps a name to the next number to try after it. */
static void take(struct table *taken, struct text name)
{
    table_put(taken, name, arena_copy(&(unsigned){2}, sizeof(unsigned)));
}

static void ask_for_name(const struct format *style, struct table *taken,
                         struct client_server *given)
{
    given->naming = !is_accepted(style, given->name) ? NAME_WAS_REFUSED
                    : table_get(taken, given->name)  ? NAME_WAS_TAKEN
                                                     : NAME_AS_ASKED;
    if (given->naming != NAME_WAS_TAKEN)
        take(taken, given->name);
}

static void choose_other_name(const struct format *style, struct table *taken,
                              struct client_server *given)
{
    const struct text near = near_name(style, given->name);
    given->name = near;
    for (unsigned *next = table_get(taken, near); table_get(taken, given->name);)
        given->name = text_of(format("%s_%u", text_string(near), (*next)++));
    take(taken, given->name);
}

static bool is_renamed(const struct client_server *given)
{
    return !text_equals(given->name, given->server->entry->name);
}

/* A clients.X.name comes first, since that client's rules and logins hang on it. */
static void settle_names(const struct format *style, client_server_list *list)
{
    struct table taken = {0};
    FOR_EACH(given, list)
        if (is_renamed(given))
            ask_for_name(style, &taken, given);
    FOR_EACH(given, list)
        if (!is_renamed(given))
            ask_for_name(style, &taken, given);
    FOR_EACH(given, list)
        if (given->naming != NAME_AS_ASKED)
            choose_other_name(style, &taken, given);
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
