#include "core/resolve/misplaced.h"

#include "core/clients/known_clients.h"

enum { DEEPEST_SEARCHED = 6 };

bool looks_like_entry(const struct node *node)
{
    const struct node *command = node_get(node, "command");
    return (command && command->kind != NODE_MAP) || node_is(node_get(node, "url"), NODE_STRING) ||
           node_is(node_get(node, "httpUrl"), NODE_STRING) ||
           node_is(node_get(node, "serverUrl"), NODE_STRING);
}

static bool is_reported(const struct source_reader *reader, const struct node *servers)
{
    FOR_EACH(finding, &reader->findings->listed[LEVEL_WARNING])
        if (strcmp(finding->code, "ignored-servers") == 0 &&
            finding->at.file == reader->source->path && finding->at.line == servers->line)
            return true;
    return false;
}

static void report(const struct source_reader *reader, const struct node *servers,
                   const char *message, const char *cure)
{
    if (!is_reported(reader, servers))
        findings_warn(reader->findings, "ignored-servers",
                      (struct position){reader->source->path, servers->line}, message, cure);
}

void misplaced_report_second(const struct source_reader *reader, const char *place,
                             const struct node *servers, const char *first_place)
{
    report(reader, servers,
           format("\"%s\" is ignored, because \"%s\" comes first", place, first_place),
           "keep all servers under one of them");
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
    static const char *const slips[] = {"mcpservers",  "mcp-servers", "mcp_server", "mcpserver",
                                        "mcp_servers", "mcp servers", "servers"};
    FOR_EACH_MEMBER(member, root)
        for (size_t i = 0; i < COUNT_OF(slips); i++)
            if (text_is_any_case(text_trim(member->key), slips[i]) &&
                !is_one_of(text_label(member->key), portable_dialect.places))
                return format("rename \"%s\" on line %u to \"mcpServers\"", text_label(member->key),
                              member->line);
    if (looks_like_entry(root))
        return "give the server a name: {\"mcpServers\": {\"NAME\": {...}}}";
    return "put them in a map under a top-level \"mcpServers\" (in YAML, indented under "
           "mcp_servers)";
}

void misplaced_report(const struct source_reader *reader, const struct node *read)
{
    const struct source *source = reader->source;
    if (read != source->root)
        search(reader, source->root, read, NULL, 0);
    if (read || reader->entries.count > 0)
        return;
    findings_add(reader->findings, (struct finding){
                                       .level = LEVEL_WARNING,
                                       .code = "no-servers",
                                       .at = {source->path},
                                       .message = source->is_blank ? "this source is empty"
                                                                   : "this source has no servers",
                                       .cure = cure_for_no_servers(source->root),
                                       .fails_strict = source->is_blank,
                                   });
}
