#include "core/clients/translation.h"

#include <stdint.h>

#include "core/base/json.h"

static void add_note(const struct translation *translation, const char *message, const char *cure,
                     bool is_minor)
{
    struct finding finding =
        entry_finding(translation->typed->entry, 0, "client-limit", message, cure);
    finding.level = LEVEL_NOTE;
    finding.client = translation->client->name;
    finding.is_minor = is_minor;
    findings_add(translation->printing->notes, finding);
}

void translation_note(const struct translation *translation, const char *message, const char *cure)
{
    add_note(translation, message, cure, false);
}

void translation_minor_note(const struct translation *translation, const char *message,
                            const char *cure)
{
    add_note(translation, message, cure, true);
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

json_t *seconds(double duration)
{
    json_t *count = milliseconds(duration);
    if (count && json_integer_value(count) % 1000 == 0)
        return json_integer(json_integer_value(count) / 1000);
    return count ? json_real(json_number_value(count) / 1000) : NULL;
}

json_t *server_argv(const struct printed_server *server)
{
    json_t *argv = json_pack("[O]", server->command);
    json_array_extend(argv, server->args);
    return argv;
}

json_t *plain_entry(const struct printed_server *server)
{
    return json_pack("{sO* sO* sO* sO* sO*}", "command", server->command, "args", server->args,
                     "env", server->env, "url", server->url, "headers", server->headers);
}

bool has_braced_name(const char *field, struct text value)
{
    (void)field;
    return text_contains(value, "${");
}

bool has_dollar_name(const char *field, struct text value)
{
    (void)field;
    while (text_take_until(&value, '$'), value.size > 0)
        if (text_span(value, ASCII_UPPER ASCII_LOWER "_{") > 0)
            return true;
    return false;
}

json_t *escaped(json_t *value, byte_escaper *escape)
{
    if (escape && json_is_string(value)) {
        const struct text text = text_escaped(json_text(value), escape);
        return text.data == json_string_value(value) ? json_incref(value) : json_from_text(text);
    }
    if (!escape || (!json_is_array(value) && !json_is_object(value)))
        return json_incref(value);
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
    const struct printed_server *server = &translation->server;
    json_t *const values[] = {server->command, server->args, server->env,
                              server->cwd,     server->url,  server->headers};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (holds_altered(fields[i], values[i], is_altered))
            translation_note(translation,
                             format("a value in %s looks like a variable to the client, which may "
                                    "expand it again and has no escape",
                                    fields[i]),
                             "set the missing name, or use a value without ${");
}
