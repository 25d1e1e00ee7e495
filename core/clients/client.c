#include "core/clients/client.h"

#include <stdint.h>

#include "core/base/json.h"

const struct client *const clients[] = {
    &claude_client, &codex_client,    &gemini_client, &opencode_client,
    &vscode_client, &mcporter_client, NULL,
};

void translation_note(const struct translation *translation, const char *message, const char *cure)
{
    struct finding finding =
        server_finding(translation->server.resolved->server, 0, "client-limit", message, cure);
    finding.level = LEVEL_NOTE;
    finding.client = translation->client->name;
    findings_add(&translation->result->findings, finding);
}

static bool has_pattern(const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (strpbrk(json_string_value(json_array_get(names, i)), "*?["))
            return true;
    return false;
}

static void note_losses(const struct translation *translation)
{
    const struct portable *server = &translation->server;
    static const char deny[] = "deny the unwanted tools in the client's own permission settings";
    const struct {
        bool is_given;
        enum ability ability;
        const char *message;
        const char *cure;
    } features[] = {
        {server->has_own_cwd, CAN_CWD,
         "its cwd cannot be expressed: it starts where the client did",
         "use absolute paths, or start it as: env -C DIR COMMAND"},
        {server->only_tools != NULL, CAN_ONLY_TOOLS,
         "its tool filter (include) cannot be expressed: those not listed stay available", deny},
        {server->without_tools != NULL, CAN_WITHOUT_TOOLS,
         "its tool filter (exclude) cannot be expressed: those listed stay available", deny},
        {server->timeout_seconds > 0, CAN_TIMEOUT, "its timeout cannot be expressed",
         "none needed if the client's default will do"},
        {server->connect_timeout_seconds > 0, CAN_CONNECT_TIMEOUT,
         "its connect_timeout cannot be expressed", "none needed if the client's default will do"},
    };
    const unsigned abilities = translation->client->abilities;
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (features[i].is_given && !(abilities & features[i].ability))
            translation_note(translation, features[i].message, features[i].cure);
    if (((abilities & CAN_ONLY_TOOLS) && has_pattern(server->only_tools)) ||
        ((abilities & CAN_WITHOUT_TOOLS) && has_pattern(server->without_tools)))
        translation_note(translation,
                         "its tool filter holds a pattern, which may be taken as a name",
                         "list the tools by name");
    if (server->other_keys.count > 0)
        translation_note(translation,
                         format("these keys are dropped: %s",
                                text_label(text_of(join(&server->other_keys, ", ")))),
                         "if they matter, define this server in the client's own config instead");
}

static bool can_connect(const struct translation *translation)
{
    const enum transport transport = translation->server.transport;
    const bool is_sse = transport == TRANSPORT_SSE;
    if (transport != TRANSPORT_OTHER && (!is_sse || (translation->client->abilities & CAN_SSE)))
        return true;
    translation_note(translation,
                     is_sse ? "left out: the sse transport is not supported"
                            : "left out: its type is neither http nor sse",
                     "use the server's streamable HTTP address, or a bridge such as mcp-remote");
    return false;
}

json_t *client_translate(const struct client *client, struct result *result)
{
    json_t *entries = json_object();
    json_t *file = json_pack("{sO}", client->servers_key, entries);
    FOR_EACH(resolved, &result->servers) {
        if (resolved->status != SERVER_SERVED)
            continue;
        const struct translation translation = {client, result, portable_from(result, resolved),
                                                file};
        json_t *entry = can_connect(&translation) ? client->translate(&translation) : NULL;
        if (entry) {
            json_put(entries, resolved->server->name, entry);
            note_losses(&translation);
        }
    }
    return file;
}

int client_print(const struct client *client, json_t *file, struct text *printed)
{
    return client->print ? client->print(file, printed) : json_print(file, 0, printed);
}

void entry_set(json_t *entry, const char *key, json_t *value)
{
    if (value)
        json_object_set(entry, key, value);
}

json_t *milliseconds(double seconds)
{
    /* JavaScript's timers fire at once when given more than this. */
    const double most = INT32_MAX;
    const double count = seconds * 1000 + 0.5;
    return seconds > 0 ? json_integer((json_int_t)(count < 1      ? 1
                                                   : count < most ? count
                                                                  : most))
                       : NULL;
}

json_t *escaped(json_t *value, byte_escaper *escape)
{
    if (json_is_string(value)) {
        const struct text text = text_escaped(json_text(value), escape);
        return text.data == json_string_value(value) ? json_incref(value) : json_from_text(text);
    }
    if (!value)
        return NULL;
    json_t *copy = json_is_array(value) ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append(copy, escaped(json_array_get(value, i), escape));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        json_put(copy, table_key(at), escaped(json_object_iter_value(at), escape));
    return copy;
}

static bool holds_altered(const char *field, json_t *value,
                          bool (*is_altered)(const char *field, struct text value))
{
    bool found = json_is_string(value) && is_altered(field, json_text(value));
    for (size_t i = 0; !found && i < json_array_size(value); i++)
        found = holds_altered(field, json_array_get(value, i), is_altered);
    for (void *at = json_object_iter(value); at && !found; at = json_object_iter_next(value, at))
        found = holds_altered(field, json_object_iter_value(at), is_altered);
    return found;
}

void note_altered_fields(const struct translation *translation,
                         bool (*is_altered)(const char *field, struct text value))
{
    static const char *const fields[] = {"command", "args", "env", "cwd", "url", "headers"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (holds_altered(fields[i],
                          json_object_get(translation->server.resolved->config, fields[i]),
                          is_altered))
            translation_note(translation,
                             format("a value in %s looks like a variable to the client, which may "
                                    "expand it again and has no escape",
                                    fields[i]),
                             "set the missing name, or use a value without ${");
}
