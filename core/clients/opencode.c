/* OpenCode replaces {env:X} and {file:path} in the file's raw text, before parsing it. */
#include <errno.h>

#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/clients/client.h"

static const char *as_tool_character(struct text text, size_t index)
{
    return text_span((struct text){text.data + index, 1}, ASCII_WORD "-*?") ? NULL : "_";
}

/* Only ever false: true would also mean "allow without asking", so there is no include list. */
static void switch_off_tools(const struct translation *translation)
{
    const struct portable *server = &translation->server;
    for (size_t i = 0; i < json_array_size(server->without_tools); i++) {
        const char *tool = format("%s_%s", text_string(server->resolved->server->name),
                                  json_string_value(json_array_get(server->without_tools, i)));
        json_put(json_member_or_new(translation->file, "tools", json_object),
                 text_escaped(text_of(tool), as_tool_character), json_false());
    }
}

static json_t *translate(const struct translation *translation)
{
    const struct portable *server = &translation->server;
    json_t *entry = json_pack("{ss}", "type", server->url ? "remote" : "local");
    if (server->command) {
        json_t *words = json_pack("[O]", server->command);
        json_array_extend(words, server->args);
        entry_set(entry, "command", words);
    }
    entry_set(entry, "environment", server->env);
    entry_set(entry, "cwd", server->cwd);
    entry_set(entry, "url", server->url);
    entry_set(entry, "headers", server->headers);
    entry_set(entry, "timeout", milliseconds(server->timeout_seconds));
    switch_off_tools(translation);
    return entry;
}

/* In printed JSON, these can only be inside a string. */
static const char *escape(struct text text, size_t index)
{
    const struct text rest = text_after(text, index);
    const bool is_placeholder = rest.data[0] == '{' && (text_starts_with(rest, "{env:") ||
                                                        text_starts_with(rest, "{file:"));
    return is_placeholder ? "\\u007b" : NULL;
}

static int print(json_t *file, struct text *printed)
{
    /* Without $schema it opens the file for writing, to add that. */
    json_t *whole = json_pack("{ss}", "$schema", "https://opencode.ai/config.json");
    json_object_update(whole, file);
    struct text text;
    if (json_print(whole, 0, &text) < 0)
        return -EFBIG;
    text = text_escaped(text, escape);
    if (text.size > LIMIT_OUTPUT_BYTES)
        return -EFBIG;
    *printed = text;
    return 0;
}

const struct client opencode_client = {
    .name = "opencode",
    .servers_key = "mcp",
    .abilities = CAN_CWD | CAN_SSE | CAN_WITHOUT_TOOLS | CAN_TIMEOUT,
    .translate = translate,
    .print = print,
};
