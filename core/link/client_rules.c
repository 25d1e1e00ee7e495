#include "core/link/client_rules.h"

#include <fnmatch.h>

#include "core/clients/writer.h"
#include "core/edit/document_edit.h"
#include "core/resolve/layers.h"
#include "core/system/io.h"

static void add_files(found_list *files, const struct client *client, string_list paths)
{
    FOR_EACH(path, &paths) {
        struct saved_file saved = client_file_open(*path, client);
        if (edit_root(&saved))
            *VECTOR_ADD(files) = (struct found_file){*path, .root = edit_root(&saved)};
    }
}

found_list policy_load(const struct process_env *process, const struct client *client)
{
    found_list files = {0};
    for (const struct user_place *place = client->rule_places; place && place->pattern; place++)
        add_files(&files, client, found_place_paths(process, place));
    return files;
}

/*
 * Claude Code's lists hold items with a "serverName", a "serverUrl" pattern or a "serverCommand".
 */
static bool is_in_claude_lists(const struct node *root, const struct printed_server *server)
{
    FOR_EACH_MEMBER(item, node_get(root, "deniedMcpServers")) {
        const struct node *url = node_get(item->value, "serverUrl");
        const struct node *command = node_get(item->value, "serverCommand");
        if (server->url
                ? url && fnmatch(text_string(url->text), json_string_value(server->url),
                                 FNM_CASEFOLD) == 0
                : command && json_equal(node_to_json(command, NULL, NULL), server_argv(server)))
            return true;
    }
    /* Once one item has a command, every local server needs such an item. So too for URLs. */
    FOR_EACH_MEMBER(item, node_get(root, "allowedMcpServers"))
        if (node_get(item->value, "serverCommand") ||
            (server->url && node_get(item->value, "serverUrl")))
            return true;
    return false;
}

/* Codex's requirements.toml allows a server only under a name with its command or URL. */
static bool has_codex_identities(const struct node *root)
{
    FOR_EACH_MEMBER(allowed, node_get(root, "mcp_servers"))
        if (node_get(allowed->value, "identity"))
            return true;
    return false;
}

const char *policy_naming(const found_list *policy, const struct server *server)
{
    FOR_EACH(file, policy) {
        const struct printed_server printed = {
            .command = value_print(server_value(server, ROLE_COMMAND), POLICY_REVEAL),
            .args = value_print(server_value(server, ROLE_ARGS), POLICY_REVEAL),
            .url = value_print(server_value(server, ROLE_URL), POLICY_REVEAL)};
        if (is_in_claude_lists(file->root, &printed) || has_codex_identities(file->root))
            return file->path;
    }
    return NULL;
}

/*
 * Whether the word is the server's name, alone or before a tool's: mcp__NAME__tool, NAME_*,
 * Mcp(NAME:tool) or @NAME/tool.
 */
static bool names_server(struct text word, const char *name)
{
    for (const char *const *prefix = NAMES("", "mcp__", "mcp_", "mcp:", "Mcp(", "@"); *prefix;
         prefix++) {
        struct text rest = word;
        if (text_skip(&rest, *prefix) && text_skip(&rest, name) &&
            (rest.size == 0 || text_span(rest, "_:/)*") > 0))
            return true;
    }
    return false;
}

static bool is_entry(const struct client *client, const struct node *node)
{
    const struct dialect_key *url_key = key_for_role(client->dialect.keys, ROLE_URL);
    return looks_like_entry(node) || node_get(node, key_name(&client->dialect, ROLE_COMMAND)) ||
           (url_key && node_get(node, url_key->path));
}

/*
 * Whether anything outside the servers' entries names the server. An entry is renamed together with
 * its own keys, but a mere change to one, as in a profile of Codex, is not.
 */
static bool mentions(const struct client *client, const struct node *node, const char *name)
{
    FOR_EACH(member, &node->members)
        if (!is_entry(client, member->value) &&
            (names_server(member->key, name) || mentions(client, member->value, name)))
            return true;
    return node->kind == NODE_STRING && names_server(node->text, name);
}

const char *client_rule_naming(const struct process_env *process, const struct client *client,
                               const char *name)
{
    const struct arena_mark mark = arena_mark();
    found_list files = policy_load(process, client);
    const found_list own = found_locate_for(client, process, &(struct files){0});
    FOR_EACH(file, &own)
        if (!file->is_backup)
            add_files(&files, client, string_list_of(NAMES(file->path)));
    for (size_t i = 0; i < files.count; i++) {
        const struct found_file file = files.items[i];
        if (mentions(client, file.root, name))
            return arena_rewind_keeping(mark, file.path, strlen(file.path));
        FOR_EACH_MEMBER(project,
                        client->project_rules ? node_get(file.root, client->projects_key) : NULL)
            add_files(&files, client, io_glob(text_string(project->key), client->project_rules));
    }
    arena_rewind(mark);
    return NULL;
}
