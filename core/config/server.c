#include "core/config/server.h"

const struct part *server_part(const struct server *server, enum role role)
{
    for (size_t i = server->parts.count; i-- > 0;)
        if (server->parts.items[i].role == role && !server->parts.items[i].client)
            return &server->parts.items[i];
    return NULL;
}

const struct value *server_value(const struct server *server, enum role role)
{
    const struct part *part = server_part(server, role);
    return part ? part->value : NULL;
}

string_list server_missing_names(const struct server *server)
{
    string_list names = {0};
    FOR_EACH(use, &server->uses)
        if (use->is_missing)
            string_list_add(&names, use->name);
    return names;
}

const char *part_label(const struct part *part)
{
    const char *key = text_label(part->value->key);
    return part->parent ? format("%s.%s", text_label(part->parent->key), key) : key;
}

const char *server_status_name(enum server_status status)
{
    static const char *const names[] = {
        [SERVER_SERVED] = "served",
        [SERVER_DISABLED] = "disabled",
        [SERVER_MALFORMED] = "malformed",
        [SERVER_WITHHELD] = "withheld",
    };
    return names[status];
}
