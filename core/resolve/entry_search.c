#include "core/resolve/entry_search.h"

#include "core/clients/known_clients.h"
#include "core/resolve/misplaced.h"

/* A place in a document that has servers. */
struct list {
    const char *place;
    const struct node *servers;
};

static bool is_bare_map(const struct node *root)
{
    FOR_EACH(member, &root->members)
        if (!looks_like_entry(member->value))
            return false;
    return root->kind == NODE_MAP && root->members.count > 0;
}

static bool is_map(const struct node *node)
{
    return node->kind == NODE_MAP;
}

static struct list list_at(const struct node *root, const char *place)
{
    const struct node *servers = node_at(root, place);
    if (strcmp(place, "mcp") == 0) {
        /* Other tools keep plain settings under "mcp", or nest "servers" there. */
        const struct node *nested = node_get(servers, "servers");
        if (node_is(nested, NODE_MAP) && !looks_like_entry(nested))
            return list_at(root, "mcp/servers");
        servers = any_entry(servers, is_map) ? servers : NULL;
    }
    const bool has_any = servers && servers->members.count > 0;
    return (struct list){place, has_any ? servers : NULL};
}

static bool is_named_for(const struct dialect *dialect, const struct source *source)
{
    for (const char *const *name = dialect->file_names; name && *name; name++)
        if (text_ends_with(text_of(source->path), *name) ||
            (source->real_path && text_ends_with(text_of(source->real_path), *name)))
            return true;
    return false;
}

static const struct dialect *dialect_named_by(const struct source *source)
{
    for (const struct client *const *client = clients; *client; client++)
        if (is_named_for(&(*client)->dialect, source))
            return &(*client)->dialect;
    return NULL;
}

/* NULL if no dialect takes this for a list of servers. */
static const struct dialect *dialect_of(const struct source *source, struct list list)
{
    for (const struct client *const *client = clients; *client; client++) {
        const struct dialect *dialect = &(*client)->dialect;
        if (dialect->recognises && is_one_of(list.place, dialect->places) &&
            dialect->recognises(source, list.servers))
            return dialect;
    }
    const bool is_portable = is_one_of(list.place, portable_dialect.places);
    return is_portable && list.servers->kind == NODE_MAP ? &portable_dialect : NULL;
}

static void try_places(struct source_reader *reader, const char *const *places,
                       const struct dialect *named, struct list *found)
{
    const struct source *source = reader->source;
    for (; places && *places; places++) {
        const struct list list = list_at(source->root, *places);
        if (!list.servers || list.servers == found->servers)
            continue;
        const bool is_own = named && is_one_of(list.place, named->places) &&
                            (named->gather || list.servers->kind == NODE_MAP);
        const struct dialect *dialect = is_own ? named : dialect_of(source, list);
        if (dialect && !found->servers) {
            *found = list;
            reader->dialect = dialect;
        } else if (dialect) {
            misplaced_report_second(reader, list.place, list.servers, found->place);
        }
    }
}

static struct list find_list(struct source_reader *reader, const struct dialect *named)
{
    const struct node *root = reader->source->root;
    if (is_bare_map(root))
        return (struct list){"", root};
    struct list found = {0};
    try_places(reader, portable_dialect.places, named, &found);
    for (const struct client *const *client = clients; *client && !found.servers; client++)
        try_places(reader, (*client)->dialect.places, named, &found);
    return found;
}

void find_entries(struct source_reader *reader)
{
    if (reader->source->is_own) {
        reader->dialect = &own_dialect;
        reader_add_all(reader, reader->source->root);
        return;
    }
    const struct dialect *named =
        reader->source->dialect ? reader->source->dialect : dialect_named_by(reader->source);
    reader->dialect = named ? named : &portable_dialect;
    const struct list list = find_list(reader, named);
    if (reader->dialect->gather)
        reader->dialect->gather(reader, list.servers);
    else
        reader_add_all(reader, list.servers);
    misplaced_report(reader, list.servers);
}
