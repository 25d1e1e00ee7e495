/* Claude Code expands ${X} and ${X:-d} in every string, and again in headers. */
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/clients/client.h"

static const char *escape(struct text text, size_t index)
{
    return text_starts_with(text_after(text, index), "${") ? "${" NEVER_SET ":-$}" : NULL;
}

/* It ignores cwd, so a command such as ./server must not depend on one. */
static json_t *anchored_command(const struct portable *server)
{
    const char *command = json_string_value(server->command);
    if (!server->cwd || !strchr(command, '/') || path_is_absolute(command))
        return server->command;
    return json_string(path_from(json_string_value(server->cwd), command));
}

static json_t *translate(const struct translation *translation)
{
    const struct portable *server = &translation->server;
    json_t *entry = json_object();
    if (server->url) {
        entry_set(entry, "type", json_string(server->transport == TRANSPORT_SSE ? "sse" : "http"));
        entry_set(entry, "url", escaped(server->url, escape));
        entry_set(entry, "headers", escaped(escaped(server->headers, escape), escape));
    } else {
        entry_set(entry, "command", escaped(anchored_command(server), escape));
        entry_set(entry, "args", escaped(server->args, escape));
        entry_set(entry, "env", escaped(server->env, escape));
    }
    entry_set(entry, "timeout", milliseconds(server->timeout_seconds));
    return entry;
}

const struct client claude_client = {
    .name = "claude",
    .servers_key = "mcpServers",
    .abilities = CAN_SSE | CAN_TIMEOUT,
    .translate = translate,
};
