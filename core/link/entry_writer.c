/*
 * A server of mcpconf.yaml as an entry that its client can start or reach by itself. A reference
 * stays one, in the client's own syntax, unless its secret is among the writer's `tokens`.
 */
#include "core/base/json.h"
#include "core/clients/tool_filter.h"
#include "core/clients/writer.h"
#include "core/link/entry_keys.h"
#include "core/link/extract.h"
#include "core/resolve/lookup.h"

static struct lookup look_up(const struct entry_writer *writer, const struct token *token)
{
    const struct result *context = writer->definition->context;
    const struct scope scope = {context->request, &context->inputs, &(struct files){0},
                                writer->definition->server.entry};
    return lookup_reference(&scope, token);
}

static bool is_variable(const struct token *token)
{
    return token->kind == TOKEN_NAME || token->kind == TOKEN_VARIABLE;
}

/* The variable that the client is to read for a reference, or NULL if it gets a value. */
static const char *variable_for(struct entry_writer *writer, const struct token *token)
{
    const char *name = text_string(token->name);
    if (!is_variable(token) || string_list_has(&writer->tokens, name))
        return NULL;
    const struct inputs *inputs = &writer->definition->context->inputs;
    const struct secret *secret = table_get(&inputs->secrets, token->name);
    if (secret && secret->manager == &env_manager)
        return secret->address;
    if (secret || stored_value(inputs, token->name).data)
        string_list_add(&writer->referred, name);
    const enum origin origin = look_up(writer, token).origin;
    return origin_is_secret(origin) || origin == ORIGIN_DEFAULT ? name : NULL;
}

static struct text literal(const struct client *client, struct text text)
{
    return client->format.escape ? text_escaped(text, client->format.escape) : text;
}

static struct text written_text(struct entry_writer *writer, struct text text);

static const char *written_variable(struct entry_writer *writer, const struct token *token,
                                    const char *name)
{
    const char *pattern = writer->client->user_entry.reference;
    const bool takes_default = pattern && is_one_of(pattern, NAMES("${%s}", "$%s"));
    if (token->has_default && takes_default)
        return format("${%s:-%s}", name, text_string(written_text(writer, token->default_text)));
    if (token->default_text.size > 0 && !string_list_has(&writer->referred, name))
        return text_string(written_text(writer, token->default_text));
    writer->has_dead_reference |= !pattern;
    return format(pattern && !takes_default ? pattern : "${%s}", name);
}

static struct text written_reference(struct entry_writer *writer, const struct token *token)
{
    const struct client *client = writer->client;
    if (!is_variable(token))
        return token->written;
    if (string_list_has(&writer->tokens, text_string(token->name))) {
        string_list_add(&writer->revealed, text_string(token->name));
        return literal(client, stored_value(&writer->definition->context->inputs, token->name));
    }
    const char *name = variable_for(writer, token), *pattern = client->user_entry.reference;
    if (name)
        return text_of(written_variable(writer, token, name));
    const struct lookup lookup = look_up(writer, token);
    if (lookup.origin != ORIGIN_WORKSPACE)
        return literal(client, lookup.value);
    if (client->linked_file)
        return token->written;
    return text_of(pattern && client->starter.folder_sign == BY_DIRECTORY ? format(pattern, "PWD")
                                                                          : ".");
}

static struct text written_text(struct entry_writer *writer, struct text text)
{
    const unsigned syntax = writer->definition->server.entry->dialect->syntax;
    struct buffer out = {0};
    struct token token;
    while (text.size > 0 && reference_scan(&text, syntax, &token) == 0)
        buffer_add(&out, token.kind == TOKEN_TEXT ? literal(writer->client, token.written)
                                                  : written_reference(writer, &token));
    return buffer_text(&out);
}

/* A copy with each string in the client's syntax. It gives NULL for an empty map, and for NULL. */
static json_t *written(struct entry_writer *writer, json_t *value)
{
    if (json_is_string(value))
        return json_from_text(written_text(writer, json_text(value)));
    json_t *copy = json_is_array(value) ? json_array() : json_copy(value);
    FOR_EACH_JSON(item, value)
        if (item.key)
            json_object_set(copy, item.key, written(writer, item.value));
        else
            json_array_append(copy, written(writer, item.value));
    return json_is_object(copy) ? unless_empty(copy) : copy;
}

/* The variable, if the value is only the prefix and a reference that stays one; else NULL. */
static const char *lone_variable(struct entry_writer *writer, const json_t *value,
                                 const char *prefix)
{
    struct token token;
    struct text text = json_text(value);
    const unsigned syntax = writer->definition->server.entry->dialect->syntax;
    const bool is_lone = text_skip(&text, prefix) && text.size > 0 &&
                         reference_scan(&text, syntax, &token) == 0 && text.size == 0 &&
                         !token.has_default;
    return is_lone ? variable_for(writer, &token) : NULL;
}

static json_t *local_keys(struct entry_writer *writer, const json_t *start)
{
    const struct client *client = writer->client;
    struct printed_server server = {
        TRANSPORT_STDIO, written(writer, json_object_get(start, "command")), json_array(),
        .cwd = written(writer, json_object_get(start, "cwd"))};
    if (server.cwd && !key_for_role(client->dialect.keys, ROLE_CWD))
        server = (struct printed_server){TRANSPORT_STDIO, json_string("env"),
                                         json_pack("[sOO]", "-C", server.cwd, server.command)};
    json_array_extend(server.args, written(writer, json_object_get(start, "args")));
    json_t *keys = client_entry(client, &server), *env = json_copy(json_object_get(start, "env"));
    /* A client that expands nothing may still pass a variable on under its own name. */
    FOR_EACH_JSON(variable, client->user_entry.variables_key ? env : NULL)
        if (strings_equal(lone_variable(writer, variable.value, ""), variable.key)) {
            list_name_once(keys, client->user_entry.variables_key, variable.key);
            json_object_del(env, variable.key);
        }
    entry_set(keys, env_key(client), written(writer, env));
    entry_set(keys, "envFile", written(writer, json_object_get(start, "envFile")));
    return keys;
}

/* Codex names the variables of its headers in keys of their own. */
static void add_headers(struct entry_writer *writer, json_t *keys, json_t *headers)
{
    FOR_EACH_JSON(header, writer->client->dialect.has_variable_lists ? headers : NULL) {
        const bool is_bearer = text_is_any_case(text_of(header.key), "Authorization");
        const char *token = is_bearer ? lone_variable(writer, header.value, "Bearer ") : NULL;
        const char *variable = token ? token : lone_variable(writer, header.value, "");
        if (!variable)
            continue;
        put_at_key(keys, token ? "bearer_token_env_var" : format("env_http_headers/%s", header.key),
                   json_string(variable));
        json_object_del(headers, header.key);
    }
    put_at_key(keys, key_name(&writer->client->dialect, ROLE_HEADERS), written(writer, headers));
}

json_t *write_start_keys(struct entry_writer *writer)
{
    const struct client *client = writer->client;
    const struct server *server = &writer->definition->server;
    const json_t *start = writer->definition->start;
    if (server->status == SERVER_MALFORMED)
        return NULL;
    if (!json_object_get(start, "url"))
        return local_keys(writer, start);
    if (!key_for_role(client->dialect.keys, ROLE_URL) ||
        (server->transport != TRANSPORT_SSE && !client_speaks(client, server->transport)))
        return NULL;
    json_t *keys = client_entry(
        client, &(struct printed_server){server->transport,
                                         .url = written(writer, json_object_get(start, "url"))});
    add_headers(writer, keys, json_copy(json_object_get(start, "headers")));
    struct server harmless = *server;
    harmless.parts.count = 0;
    FOR_EACH(part, &server->parts)
        if (part_is_for_connecting(client, part) && !value_needs_hiding(part->value))
            *VECTOR_ADD(&harmless.parts) = *part;
    const struct print_options printing = {.policy = POLICY_REVEAL,
                                           .notes = arena_alloc(sizeof(struct findings))};
    own_keys_add(&(struct translation){client, &printing, &harmless}, keys);
    for (const char *const *key = NAMES(TLS_KEYS); *key && client->is_default_source; key++)
        entry_set(keys, *key, written(writer, json_object_get(start, *key)));
    return keys;
}

json_t *write_settings(const struct client *client, const struct server *server)
{
    if (!server->fields)
        return json_object();
    const struct print_options printing = {.policy = POLICY_MASK, .client = client};
    struct server tuning = *server;
    tuning.parts.count = 0;
    FOR_EACH(part, &server->parts)
        if (role_traits(part->role)->is_tuning)
            *VECTOR_ADD(&tuning.parts) = *part;
    const struct printed_server printed = server_print(&tuning, &printing);
    json_t *settings = client_entry(client, &printed);
    FOR_EACH(part, &server->parts)
        if (part->role == ROLE_OTHER && part->client == client && !value_needs_hiding(part->value))
            json_put(part_holder(settings, part), part->value->key,
                     value_print(part->value, POLICY_REVEAL));
    return own_keys_of(client, settings);
}

bool can_write_filter(const struct client *client, const struct server *server)
{
    const struct tool_lists tools = tool_lists_of(server, client, POLICY_MASK);
    return (!tools.only || key_for_role(client->dialect.keys, ROLE_ONLY_TOOLS)) &&
           (!tools.without || key_for_role(client->dialect.keys, ROLE_WITHOUT_TOOLS));
}
