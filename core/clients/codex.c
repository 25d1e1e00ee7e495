/* Codex reads TOML, and expands nothing. */
#include <errno.h>

#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/clients/client.h"

static json_t *seconds(double duration)
{
    json_t *count = milliseconds(duration);
    if (count && json_integer_value(count) % 1000 == 0)
        return json_integer(json_integer_value(count) / 1000);
    return count ? json_real(json_number_value(count) / 1000) : NULL;
}

static json_t *translate(const struct translation *translation)
{
    const struct portable *server = &translation->server;
    const struct text name = server->resolved->server->name;
    if (name.size == 0 || text_span(name, ASCII_WORD "-:@/.") < name.size)
        translation_note(translation, "its name keeps it from starting",
                         "name it with ASCII letters, digits, _ and -");
    json_t *entry = json_object();
    entry_set(entry, "command", server->command);
    entry_set(entry, "args", server->args);
    entry_set(entry, "env", server->env);
    entry_set(entry, "cwd", server->cwd);
    entry_set(entry, "url", server->url);
    entry_set(entry, "http_headers", server->headers);
    entry_set(entry, "enabled_tools", server->only_tools);
    entry_set(entry, "disabled_tools", server->without_tools);
    entry_set(entry, "tool_timeout_sec", seconds(server->timeout_seconds));
    entry_set(entry, "startup_timeout_sec", seconds(server->connect_timeout_seconds));
    return entry;
}

/* JSON's strings and numbers are TOML's, except that TOML wants DEL escaped. */
static const char *escape_delete(struct text text, size_t index)
{
    return text.data[index] == '\x7f' ? "\\u007f" : NULL;
}

static void print_scalar(struct buffer *toml, const json_t *scalar)
{
    buffer_add(toml, text_escaped(text_of(json_line(scalar)), escape_delete));
}

static void print_key(struct buffer *toml, struct text key)
{
    if (key.size > 0 && text_span(key, ASCII_WORD "-") == key.size)
        buffer_add(toml, key);
    else
        print_scalar(toml, json_from_text(key));
}

static void print_value(struct buffer *toml, json_t *value);

static void print_pairs(struct buffer *toml, json_t *map, const char *separator)
{
    for (void *at = json_object_iter(map); at; at = json_object_iter_next(map, at)) {
        buffer_add_string(toml, at == json_object_iter(map) ? "" : separator);
        print_key(toml, table_key(at));
        buffer_add_string(toml, " = ");
        print_value(toml, json_object_iter_value(at));
    }
}

static void print_value(struct buffer *toml, json_t *value)
{
    if (json_is_object(value)) {
        buffer_add_string(toml, "{ ");
        print_pairs(toml, value, ", ");
        buffer_add_string(toml, " }");
    } else {
        /* So are its lists of strings. */
        print_scalar(toml, value);
    }
}

static int print(json_t *file, struct text *printed)
{
    struct buffer toml = {0};
    json_t *entries = json_object_get(file, "mcp_servers");
    if (json_object_size(entries) == 0)
        buffer_add_string(&toml, "# no servers\n");
    for (void *at = json_object_iter(entries); at; at = json_object_iter_next(entries, at)) {
        buffer_add_string(&toml, toml.size > 0 ? "\n[mcp_servers." : "[mcp_servers.");
        print_key(&toml, table_key(at));
        buffer_add_string(&toml, "]\n");
        print_pairs(&toml, json_object_iter_value(at), "\n");
        buffer_add_char(&toml, '\n');
    }
    if (toml.size > LIMIT_OUTPUT_BYTES)
        return -EFBIG;
    *printed = buffer_text(&toml);
    return 0;
}

const struct client codex_client = {
    .name = "codex",
    .servers_key = "mcp_servers",
    .abilities = CAN_CWD | CAN_ONLY_TOOLS | CAN_WITHOUT_TOOLS | CAN_TIMEOUT | CAN_CONNECT_TIMEOUT,
    .translate = translate,
    .print = print,
};
