#include "core/link/entry_writer.h"

#include "core/clients/own_keys.h"
#include "core/base/json.h"
#include "core/link/extract.h"
#include "core/link/passed_variables.h"
#include "core/link/entry_keys.h"
#include "core/resolve/lookup.h"

struct writer {
    const struct client *client;
    const struct definition *definition;
    struct native_options *options;
};

static struct lookup look_up(const struct writer *writer, const struct token *token)
{
    const struct result *context = writer->definition->context;
    const struct scope scope = {context->request, &context->inputs, &(struct files){0},
                                writer->definition->server.entry};
    return lookup_reference(&scope, token);
}

/* The variable that the client is to read for a reference, or NULL if it gets a value. */
static const char *variable_for(const struct writer *writer, const struct token *token)
{
    struct native_options *options = writer->options;
    const struct lookup lookup = look_up(writer, token);
    if (table_get(&options->revealed, token->name) &&
        stored_value(options->inputs, token->name).data)
        return NULL;
    const struct secret *secret = table_get(&options->inputs->secrets, token->name);
    if (secret && secret->manager == &env_manager)
        return secret->address;
    if (secret || stored_value(options->inputs, token->name).data ||
        table_get(&options->revealed, token->name))
        table_put(&options->referred, token->name, token);
    return origin_is_secret(lookup.origin) || lookup.origin == ORIGIN_DEFAULT
               ? text_string(token->name)
               : NULL;
}

static void add_text(const struct writer *writer, struct buffer *out, struct text text)
{
    byte_escaper *escape = writer->client->format.escape;
    buffer_add(out, escape ? text_escaped(text, escape) : text);
}

static void add_string(const struct writer *writer, struct buffer *out, struct text text);

static void add_variable(const struct writer *writer, struct buffer *out, const struct token *token,
                         const char *name)
{
    const char *pattern = writer->client->user_entry.reference;
    const bool takes_default = pattern && is_one_of(pattern, NAMES("${%s}", "$%s"));
    if (token->has_default && takes_default) {
        buffer_add_string(out, format("${%s:-", name));
        add_string(writer, out, token->default_text);
        buffer_add_char(out, '}');
    } else if (token->has_default && !table_get(&writer->options->referred, token->name)) {
        add_string(writer, out, token->default_text);
    } else {
        buffer_add_string(out, format(pattern && !takes_default ? pattern : "${%s}", name));
        writer->options->has_dead_reference |= !pattern;
    }
}

static void add_reference(const struct writer *writer, struct buffer *out,
                          const struct token *token)
{
    const bool is_variable = token->kind == TOKEN_NAME || token->kind == TOKEN_VARIABLE;
    const char *name = is_variable ? variable_for(writer, token) : NULL;
    const struct lookup lookup = is_variable ? look_up(writer, token) : (struct lookup){0};
    const struct user_entry *style = &writer->client->user_entry;
    if (name)
        add_variable(writer, out, token, name);
    else if (is_variable && table_get(&writer->options->revealed, token->name))
        add_text(writer, out, stored_value(writer->options->inputs, token->name));
    else if (!is_variable || (lookup.origin == ORIGIN_WORKSPACE && writer->client->linked_file))
        buffer_add(out, token->written);
    else if (lookup.origin == ORIGIN_WORKSPACE)
        buffer_add_string(out, style->reference && !style->has_no_workspace
                                   ? format(style->reference, "PWD")
                                   : ".");
    else
        add_text(writer, out, lookup.value);
}

static void add_string(const struct writer *writer, struct buffer *out, struct text text)
{
    const unsigned syntax = writer->definition->server.entry->dialect->syntax;
    struct token token;
    while (text.size > 0 && reference_scan(&text, syntax, &token) == 0)
        if (token.kind == TOKEN_TEXT)
            add_text(writer, out, token.written);
        else
            add_reference(writer, out, &token);
}

/* Takes NULL. */
static json_t *written(const struct writer *writer, json_t *value)
{
    if (json_is_string(value)) {
        struct buffer out = {0};
        add_string(writer, &out, json_text(value));
        return json_from_text(buffer_text(&out));
    }
    json_t *copy = json_copy(value);
    for (size_t i = 0; i < json_array_size(copy); i++)
        json_array_set(copy, i, written(writer, json_array_get(copy, i)));
    for (void *at = json_object_iter(copy); at; at = json_object_iter_next(copy, at))
        json_object_iter_set(copy, at, written(writer, json_object_iter_value(at)));
    return json_is_object(copy) && json_object_size(copy) == 0 ? NULL : copy;
}

/* The variable, if the text is no more than the prefix and a reference that stays one; else NULL.
 */
static const char *lone_variable(const struct writer *writer, struct text text, const char *prefix)
{
    struct token token;
    const unsigned syntax = writer->definition->server.entry->dialect->syntax;
    const bool is_lone = text_skip(&text, prefix) && text.size > 0 &&
                         reference_scan(&text, syntax, &token) == 0 && text.size == 0 &&
                         (token.kind == TOKEN_NAME || token.kind == TOKEN_VARIABLE) &&
                         !token.has_default;
    return is_lone ? variable_for(writer, &token) : NULL;
}

/* A client that expands nothing may still pass a variable on under its own name. */
static void add_env(const struct writer *writer, json_t *keys, json_t *env)
{
    const char *list_key = writer->client->user_entry.variables_key;
    json_t *rest = json_object();
    const char *name;
    json_t *value;
    json_object_foreach(env, name, value) {
        const char *variable = list_key ? lone_variable(writer, json_text(value), "") : NULL;
        if (variable && strcmp(variable, name) == 0)
            list_name_once(keys, list_key, name);
        else
            json_object_set(rest, name, value);
    }
    entry_set(keys, env_key_of(writer->client), written(writer, rest));
}

static json_t *local_keys(const struct writer *writer, json_t *start)
{
    json_t *command = written(writer, json_object_get(start, "command"));
    json_t *args = written(writer, json_object_get(start, "args"));
    json_t *cwd = written(writer, json_object_get(start, "cwd"));
    if (cwd && !(writer->client->format.abilities & CAN_CWD)) {
        json_t *words = json_pack("[sOO]", "-C", cwd, command);
        json_array_extend(words, args);
        args = words;
        command = json_string("env");
        cwd = NULL;
    }
    json_t *keys = command_keys(writer->client, command, args);
    add_env(writer, keys, json_object_get(start, "env"));
    entry_set(keys, "envFile", written(writer, json_object_get(start, "envFile")));
    entry_set(keys, "cwd", cwd);
    return keys;
}

/* Codex names the variables of its headers in keys of their own. */
static void add_headers(const struct writer *writer, json_t *keys, json_t *headers)
{
    const bool has_lists = writer->client->dialect.has_variable_lists;
    json_t *rest = json_object();
    const char *name;
    json_t *value;
    json_object_foreach(headers, name, value) {
        const bool is_bearer = has_lists && text_is_any_case(text_of(name), "Authorization");
        const char *token = is_bearer ? lone_variable(writer, json_text(value), "Bearer ") : NULL;
        const char *variable = has_lists ? lone_variable(writer, json_text(value), "") : NULL;
        if (token)
            entry_set(keys, "bearer_token_env_var", json_string(token));
        else if (variable)
            entry_set(json_member_or_new(keys, "env_http_headers", json_object), name,
                      json_string(variable));
        else
            json_object_set(rest, name, value);
    }
    const char *key = writer->client->user_entry.headers_key;
    put_at_key(keys, key ? key : "headers", written(writer, rest));
}

static void add_login_settings(const struct writer *writer, json_t *keys)
{
    struct server harmless = writer->definition->server;
    harmless.parts.count = 0;
    FOR_EACH(part, &writer->definition->server.parts)
        if (part_is_for_connecting(writer->client, part) && !value_needs_hiding(part->value))
            *VECTOR_ADD(&harmless.parts) = *part;
    const struct print_options printing = {.policy = POLICY_REVEAL,
                                           .notes = arena_alloc(sizeof(struct findings))};
    own_keys_add(&(struct translation){writer->client, &printing, &harmless}, keys);
}

static json_t *remote_keys(const struct writer *writer, json_t *start)
{
    const struct user_entry *style = &writer->client->user_entry;
    const enum transport transport = writer->definition->server.transport;
    const bool is_http = transport == TRANSPORT_HTTP, is_sse = transport == TRANSPORT_SSE;
    if (style->takes_no_url || (!is_http && !is_sse && !client_speaks(writer->client, transport)))
        return NULL;
    json_t *keys = json_object();
    entry_set(keys, "type",
              is_http  ? json_string(style->http_type)
              : is_sse ? json_string(style->sse_type)
                       : json_object_get(start, "type"));
    const char *url_key = is_http && style->http_url_key ? style->http_url_key : style->url_key;
    entry_set(keys, url_key ? url_key : "url", written(writer, json_object_get(start, "url")));
    add_headers(writer, keys, json_object_get(start, "headers"));
    add_login_settings(writer, keys);
    return keys;
}

json_t *native_keys(const struct client *client, const struct definition *definition,
                    struct native_options *options)
{
    const struct writer writer = {client, definition, options};
    if (definition->server.status == SERVER_MALFORMED)
        return NULL;
    return (json_object_get(definition->start, "url") ? remote_keys
                                                      : local_keys)(&writer, definition->start);
}
