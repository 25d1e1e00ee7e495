/* VS Code expands its own ${...} variables, and documents no escape. */
#include "core/clients/client.h"

static bool is_altered(const char *field, struct text value)
{
    (void)field;
    return text_contains(value, "${");
}

static json_t *translate(const struct translation *translation)
{
    static const char *const types[] = {
        [TRANSPORT_STDIO] = "stdio", [TRANSPORT_HTTP] = "http", [TRANSPORT_SSE] = "sse"};
    const struct portable *server = &translation->server;
    note_altered_fields(translation, is_altered);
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
    .servers_key = "servers",
    .abilities = CAN_CWD | CAN_SSE,
    .translate = translate,
};
