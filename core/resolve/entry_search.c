/* Where a source has its entries, and whose config it is. */
#include "core/resolve/layers.h"

#include "core/base/spelling.h"
#include "core/clients/known_clients.h"

enum { DEEPEST_SEARCHED = 6 };

bool looks_like_entry(const struct node *node)
{
    const struct node *command = node_get(node, "command");
    return (command && command->kind != NODE_MAP) || node_is(node_get(node, "url"), NODE_STRING) ||
           node_is(node_get(node, "httpUrl"), NODE_STRING) ||
           node_is(node_get(node, "serverUrl"), NODE_STRING);
}

/* Reports a list of servers that is not read. Two searches may find it, but it is reported once. */
static void report(const struct source_reader *reader, const struct node *servers,
                   const char *message, const char *cure)
{
    const struct position at = {reader->source->path, servers->line};
    FOR_EACH(finding, &reader->findings->listed[LEVEL_WARNING])
        if (finding->kind == FINDING_IGNORED_SERVERS && finding->at.file == at.file &&
            finding->at.line == at.line)
            return;
    findings_report(reader->findings, FINDING_IGNORED_SERVERS, at, message, cure);
}

static bool names_servers(struct text key, size_t depth)
{
    return strcasestr(text_label(key), "mcp") || text_is(key, "context_servers") ||
           (depth == 0 && text_is(key, "servers"));
}

static bool holds_other_projects(struct text key)
{
    for (const struct client *const *client = clients; *client; client++)
        if ((*client)->projects_key && text_is(key, (*client)->projects_key))
            return true;
    return false;
}

/* Reports servers in any other place than `read`, which is the list that counts, or NULL. */
static void search(const struct source_reader *reader, const struct node *node,
                   const struct node *read, const struct place *outer, size_t depth)
{
    for (size_t i = 0; i < node->members.count && depth < DEEPEST_SEARCHED; i++) {
        const struct member *member = &node->members.items[i];
        const struct place place = {outer, node, i};
        if (member->value == read || (depth == 0 && holds_other_projects(member->key)))
            continue;
        const bool is_named =
            names_servers(member->key, depth) ||
            (text_is(member->key, "servers") && names_servers(place_key(outer), 1));
        if (is_named && any_entry(member->value, looks_like_entry))
            report(reader, member->value,
                   format("the servers under \"%s\" are not read", place_label(&place)),
                   "put them in a map under a top-level \"mcpServers\"");
        else
            search(reader, member->value, read, &place, depth + 1);
    }
}

static const char *cure_for_no_servers(const struct node *root)
{
    FOR_EACH_MEMBER(member, root)
        if (patterns_match(
                NAMES("mcpserver", "mcpservers", "mcp_server", "mcp[-_ ]servers", "servers"),
                text_trim(member->key)) &&
            !is_one_of(text_label(member->key), portable_dialect.places))
            return format("rename \"%s\" on line %u to \"mcpServers\"", text_label(member->key),
                          member->line);
    if (looks_like_entry(root))
        return "give the server a name: {\"mcpServers\": {\"NAME\": {...}}}";
    return "put them in a map under a top-level \"mcpServers\" (in YAML, indented under "
           "mcp_servers)";
}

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
    return (struct list){place, servers && servers->members.count > 0 ? servers : NULL};
}

static const struct dialect *dialect_named_by(const struct source *source)
{
    for (const struct client *const *client = clients; *client; client++)
        for (const char *const *name = (*client)->dialect.file_names; name && *name; name++)
            if (text_ends_with(text_of(source->path), *name) ||
                (source->real_path && text_ends_with(text_of(source->real_path), *name)))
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

/*
 * Takes the first list of servers in these places, and reports any later one. `named` is the
 * dialect that the file's name suggests, or NULL.
 */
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
            report(
                reader, list.servers,
                format("\"%s\" is ignored, because \"%s\" comes first", list.place, found->place),
                "keep all servers under one of them");
        }
    }
}

void find_entries(struct source_reader *reader)
{
    const struct source *source = reader->source;
    if (source->is_own) {
        reader->dialect = &own_dialect;
        reader_add_all(reader, source->root);
        return;
    }
    const struct dialect *named = source->dialect ? source->dialect : dialect_named_by(source);
    reader->dialect = named ? named : &portable_dialect;
    struct list list = {"", is_bare_map(source->root) ? source->root : NULL};
    if (!list.servers)
        try_places(reader, portable_dialect.places, named, &list);
    for (const struct client *const *client = clients; *client && !list.servers; client++)
        try_places(reader, (*client)->dialect.places, named, &list);
    (reader->dialect->gather ? reader->dialect->gather : reader_add_all)(reader, list.servers);

    if (list.servers != source->root)
        search(reader, source->root, list.servers, NULL, 0);
    if (!list.servers && reader->entries.count == 0)
        findings_report(reader->findings,
                        source->is_blank ? FINDING_EMPTY_SOURCE : FINDING_NO_SERVERS,
                        (struct position){source->path},
                        source->is_blank ? "this source is empty" : "this source has no servers",
                        cure_for_no_servers(source->root));
}
