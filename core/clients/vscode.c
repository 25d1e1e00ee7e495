/* VS Code: mcp.json, settings.json, a .code-workspace or a devcontainer.json. */
#include "core/clients/translation.h"
#include "core/base/path.h"
#include "core/clients/vscode_family.h"

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)source;
    return servers->kind == NODE_MAP;
}

/* A .code-workspace lists its folders, relative to itself. */
static const char *folder_for(const struct source *source, struct files *files,
                              const struct token *reference)
{
    (void)files;
    if (reference->kind != TOKEN_FOLDER)
        return NULL;
    FOR_EACH_MEMBER(folder, node_get(source->root, "folders")) {
        const char *path = path_from(path_parent(source->path),
                                     text_string(node_text(node_get(folder->value, "path"))));
        const struct node *name = node_get(folder->value, "name");
        if (text_equals(reference->name, name ? node_text(name) : path_basename(path)))
            return path;
    }
    return NULL;
}

/* It expands its own ${...} variables, and documents no escape. */
static json_t *translate(const struct translation *translation)
{
    static const char *const types[] = {
        [TRANSPORT_STDIO] = "stdio", [TRANSPORT_HTTP] = "http", [TRANSPORT_SSE] = "sse"};
    const struct printed_server *server = &translation->server;
    note_altered_fields(translation, has_braced_name);
    json_t *entry = json_pack("{ss}", "type", types[server->transport]);
    entry_set(entry, "command", server->command);
    entry_set(entry, "args", server->args);
    entry_set(entry, "env", server->env);
    entry_set(entry, "cwd", server->cwd);
    entry_set(entry, "url", server->url);
    entry_set(entry, "headers", server->headers);
    return entry;
}

const struct client vscode_client = {
    .name = "vscode",
    .user_places = USER_PLACES(EDITOR_PLACES("{Code,Code - Insiders,Code - OSS,VSCodium}",
                                             "{,profiles/*/}{mcp,settings}.json", false)),
    .linked_file = ".vscode/mcp.json",
    .project_files = NAMES(".vscode/mcp.json"),
    .project_rank = 3,
    .sandbox_key = "sandboxEnabled",
    .link_caution = "Settings Sync copies this file to machines that may have no mcpconf.",
    .user_entry =
        {
            .file = "Code/User/mcp.json",
            .is_in_each_folder = true,
            .local_type = "stdio",
            .http_type = "http",
            .sse_type = "sse",
            .reference = "${env:%s}",
            .environment = PASSES_ALL,
            .has_no_workspace = true,
        },
    .dialect =
        {
            .places = NAMES("servers", "mcp/servers", "mcp.servers", "settings/mcp/servers",
                            "settings/mcp.servers", "customizations/vscode/mcp/servers",
                            "customizations/vscode/settings/mcp/servers"),
            .syntax = SYNTAX_LOCAL_ENV | SYNTAX_TILDE,
            .keys = KEYS({"oauth/clientId", ROLE_CLIENT_ID}, {"gallery", ROLE_REMARK},
                         {"version", ROLE_REMARK}),
            .own_keys = NAMES("oauth", "dev", "sandboxEnabled"),
            .recognises = recognises,
            .folder_for = folder_for,
        },
    .format =
        {
            .file_name = "vscode.json",
            .listing = LISTED_IN_BOTH,
            .is_explained = true,
            .servers_key = "servers",
            .abilities = CAN_CWD | CAN_SSE,
            .translate = translate,
        },
    .launcher = {.program = "code"},
};
