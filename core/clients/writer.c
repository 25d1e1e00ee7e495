#include "core/clients/writer.h"

#include <stdint.h>
#include <sys/param.h>

#include "core/base/json.h"
#include "core/clients/audience.h"
#include "core/clients/tool_filter.h"

static void print_cwd(const struct server *server, const struct print_options *printing,
                      struct printed_server *printed)
{
    const struct value *own = server_value(server, ROLE_CWD);
    const struct workspace workspace = workspace_for(server->entry->source, printing->workspace);
    const char *cwd = own ? workspace_path_to(&workspace, printing->files,
                                              text_string(value_text(own, printing->policy)))
                          : workspace.path;
    printed->has_own_cwd = strcmp(cwd, printing->workspace->path) != 0;
    if (own || files_is_folder(printing->files, cwd))
        printed->cwd = json_string(cwd);
}

static double seconds_of(const struct server *server, enum role role, const struct client *client)
{
    const struct part *chosen = server_part(server, role);
    FOR_EACH(part, &server->parts)
        if (client && part->client == client && part->role == role)
            chosen = part;
    return chosen ? chosen->seconds : 0;
}

struct printed_server server_print(const struct server *server,
                                   const struct print_options *printing)
{
    const enum policy policy = printing->policy;
    const struct tool_lists tools = tool_lists_of(server, printing->client, policy);
    struct printed_server printed = {
        .transport = server->transport,
        .command = value_print(server_value(server, ROLE_COMMAND), policy),
        .args = value_print(server_value(server, ROLE_ARGS), policy),
        .env = value_print(server_value(server, ROLE_ENV), policy),
        .url = value_print(server_value(server, ROLE_URL), policy),
        .headers = value_print(server_value(server, ROLE_HEADERS), policy),
        .only_tools = tools.only,
        .without_tools = tools.without,
        .timeout_seconds = seconds_of(server, ROLE_TIMEOUT, printing->client),
        .connect_timeout_seconds = seconds_of(server, ROLE_CONNECT_TIMEOUT, printing->client),
    };
    if (printed.command)
        print_cwd(server, printing, &printed);
    return printed;
}

void translation_report(const struct translation *translation, enum finding_kind kind,
                        const char *message, const char *cure)
{
    const struct entry *entry = translation->typed->entry;
    const struct position at = {entry->at.file, entry->at.line};
    findings_add(
        translation->printing->notes,
        (struct finding){kind, at, message, cure, entry->label, translation->client->name});
}

void entry_set(json_t *entry, const char *key, json_t *value)
{
    if (value)
        json_object_set(entry, key, value);
}

/* JavaScript's timers fire at once when given more than INT32_MAX. */
static json_int_t milliseconds(double duration)
{
    return (json_int_t)MIN(MAX(duration * 1000 + 0.5, 1), INT32_MAX);
}

json_t *seconds(double duration)
{
    if (duration <= 0)
        return NULL;
    const json_int_t count = milliseconds(duration);
    return count % 1000 == 0 ? json_integer(count / 1000) : json_real((double)count / 1000);
}

/* Gives a time-out in the unit of the client's key for it, or NULL if there is nothing to write. */
static json_t *timeout_for(const struct dialect *dialect, enum role role, double duration)
{
    const struct dialect_key *key = key_for_role(dialect->keys, role);
    /* OpenCode's nested time-outs are of its second version, and are only read. */
    if (duration <= 0 || !key || strchr(key->path, '/'))
        return NULL;
    return key->unit == UNIT_SECONDS ? seconds(duration) : json_integer(milliseconds(duration));
}

json_t *server_argv(const struct printed_server *server)
{
    json_t *argv = json_pack("[O]", server->command);
    json_array_extend(argv, server->args);
    return argv;
}

void put_at_key(json_t *entry, const char *key, json_t *value)
{
    struct text inner = text_of(key);
    const char *outer = text_string(text_take_until(&inner, '/'));
    if (value && inner.size > 0)
        json_put(json_member_or_new(entry, outer, json_object), inner, value);
    else
        entry_set(entry, outer, value);
}

json_t *client_entry(const struct client *client, const struct printed_server *server)
{
    const struct dialect *dialect = &client->dialect;
    const bool has_http_key =
        server->transport == TRANSPORT_HTTP && key_for_role(dialect->keys, ROLE_HTTP_URL);
    const bool is_one_list = server->command && !key_for_role(dialect->keys, ROLE_ARGS);
    json_t *values[ROLE_COUNT] = {
        [ROLE_TYPE] =
            server->command || server->url ? json_string(dialect->types[server->transport]) : NULL,
        [ROLE_COMMAND] = is_one_list ? server_argv(server) : server->command,
        [ROLE_ARGS] = server->args,
        [ROLE_NO_ARGS] = server->command && !server->args ? json_array() : NULL,
        [ROLE_ENV] = server->env,
        [ROLE_CWD] = server->cwd,
        [ROLE_URL] = has_http_key ? NULL : server->url,
        [ROLE_HTTP_URL] = has_http_key ? server->url : NULL,
        [ROLE_HEADERS] = server->headers,
        [ROLE_ONLY_TOOLS] = server->only_tools,
        [ROLE_WITHOUT_TOOLS] = server->without_tools,
        [ROLE_TIMEOUT] = timeout_for(dialect, ROLE_TIMEOUT, server->timeout_seconds),
        [ROLE_CONNECT_TIMEOUT] =
            timeout_for(dialect, ROLE_CONNECT_TIMEOUT, server->connect_timeout_seconds),
    };
    json_t *entry = json_object();
    for (const struct dialect_key *key = dialect->keys; key->path; key++)
        if (key == key_for_role(dialect->keys, key->role))
            put_at_key(entry, key->path, values[key->role]);
    return entry;
}

bool has_braced_name(const char *field, struct text value)
{
    (void)field;
    return text_contains(value, "${");
}

json_t *escaped(json_t *value, byte_escaper *escape)
{
    if (!escape)
        return value;
    if (json_is_string(value)) {
        const struct text text = text_escaped(json_text(value), escape);
        return text.data == json_string_value(value) ? value : json_from_text(text);
    }
    json_t *copy = json_copy(value);
    for (size_t i = 0; i < json_array_size(copy); i++)
        json_array_set(copy, i, escaped(json_array_get(copy, i), escape));
    for (void *at = json_object_iter(copy); at; at = json_object_iter_next(copy, at))
        json_object_iter_set(copy, at, escaped(json_object_iter_value(at), escape));
    return copy;
}

static bool holds_altered(const struct format *style, const char *field, json_t *value)
{
    FOR_EACH_JSON(item, value)
        if (holds_altered(style, field, item.value))
            return true;
    return json_is_string(value) && style->is_altered(field, json_text(value));
}

/* Notes each field with a string that the client would alter, where there is no escape. */
static void note_altered_fields(const struct translation *translation)
{
    static const char *const fields[] = {"command", "args", "env", "cwd", "url", "headers"};
    const struct printed_server *server = &translation->server;
    json_t *const values[] = {server->command, server->args, server->env,
                              server->cwd,     server->url,  server->headers};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (holds_altered(&translation->client->format, fields[i], values[i]))
            translation_report(
                translation, FINDING_CLIENT_LIMIT,
                format("a value in %s looks like a variable to the client, which may "
                       "expand it again and has no escape",
                       fields[i]),
                "set the missing name, or use a value without ${");
}

/*
 * Some keys are not common to all clients. A login setting gets the client's own name for it.
 * A key with no common meaning goes back only to the client whose file it came from, so nothing
 * that widens permissions crosses to another.
 */

static json_t *scopes_in_unit(json_t *scopes, enum unit unit)
{
    if (json_is_string(scopes) == (unit == UNIT_SPACED))
        return scopes;
    if (unit == UNIT_SPACED) {
        const string_list words = json_strings(scopes);
        return json_string(join(&words, " "));
    }
    json_t *list = json_array();
    for (struct text rest = json_text(scopes); rest.size > 0;) {
        const struct text scope = text_take_until(&rest, ' ');
        if (scope.size > 0)
            json_array_append(list, json_from_text(scope));
    }
    return list;
}

static void add_part(const struct translation *translation, const struct part *part, json_t *entry)
{
    const struct client *client = translation->client;
    json_t *value = part->role == ROLE_CALLBACK_PORT
                        ? json_integer((json_int_t)value_number(part->value))
                        : value_print(part->value, translation->printing->policy);
    const struct dialect_key *key = key_for_role(client->dialect.keys, part->role);
    if (part->role == ROLE_SCOPES)
        value = scopes_in_unit(value, key->unit);
    if (part->role != ROLE_HEADERS_HELPER)
        value = escaped(value, client->format.escape);
    if (key)
        put_at_key(entry, key->path, value);
    else
        json_put(part_holder(entry, part), part->value->key, value);
}

void own_keys_add(const struct translation *translation, json_t *entry)
{
    string_list dropped = {0};
    FOR_EACH(part, &translation->typed->parts) {
        if (route_is_bridge(translation->route) &&
            part_is_for_connecting(translation->client, part))
            continue;
        if (!client_takes_part(translation->client, part)) {
            /* A key under "clients" is no loss to the other clients. */
            if (!part->client || part->client == translation->client)
                string_list_add(&dropped, part_label(part));
        } else if (part->role == ROLE_OTHER || role_traits(part->role)->is_login_setting) {
            add_part(translation, part, entry);
        }
    }
    if (dropped.count > 0)
        translation_report(
            translation, FINDING_MINOR_CLIENT_LIMIT,
            format("these keys are dropped: %s", text_label(text_of(join(&dropped, ", ")))),
            "if they matter, define this server in the client's own config instead");
}

/* Puts a call of `exec --for` in the place of the server, as a linked entry has. */
static void call_exec_instead(struct translation *translation)
{
    const struct exec_entry *exec = translation->printing->exec;
    json_t *args = json_pack("[sss]", "exec", "--for", translation->client->name);
    json_array_extend(args, json_from_strings(&exec->flags));
    json_array_append(args, json_string("--"));
    json_array_append(args, json_from_text(translation->typed->entry->name));
    translation->server = (struct printed_server){
        .transport = TRANSPORT_STDIO,
        .command = json_from_label(exec->program),
        .args = args,
        .env = exec->env,
        .timeout_seconds = translation->server.timeout_seconds,
        .connect_timeout_seconds = translation->server.connect_timeout_seconds,
    };
}

static const char *cure_for_exposure(const struct server *server, const struct part *part)
{
    if (server_part(server, ROLE_BRIDGE) && part->role != ROLE_OTHER)
        return "remove `bridge: false`, and the bridge will hold it";
    return part->role == ROLE_URL ? "send it in a header, if the server takes one"
                                  : "none: the client has no way to ask for it later";
}

bool defer_note_exposure(const struct translation *translation)
{
    bool is_exposed = false;
    FOR_EACH(part, &translation->typed->parts) {
        if (role_traits(part->role)->is_tuning ||
            !route_leaves_in_entry(translation->route, translation->client, translation->typed,
                                   part) ||
            !value_needs_hiding(part->value))
            continue;
        is_exposed = true;
        translation_report(translation, FINDING_SECRET_IN_LAUNCH_FILE,
                           format("the launch file holds the secret in %s", part_label(part)),
                           cure_for_exposure(translation->typed, part));
    }
    return is_exposed;
}

/* `has_own_cwd` is the value after prepare(), which may have put the cwd into the command. */
static void note_losses(const struct translation *translation, bool has_own_cwd)
{
    static const char no_cure[] = "none needed if the client's default will do";
    const struct client *client = translation->client;
    const struct printed_server *server = &translation->server;
    const bool includes = client_expresses(client, ROLE_ONLY_TOOLS);
    const bool excludes =
        client_expresses(client, ROLE_WITHOUT_TOOLS) || client->format.filters_by_rules;
    const char *deny =
        translation->printing->exec
            ? "the server is not bridged, so deny the unwanted tools in the client's own "
              "permission settings"
            : "it holds through a shim, `mcpconf run` or a linked entry; with this file alone, "
              "deny the unwanted tools in the client's own permission settings";
    const struct {
        bool applies;
        const char *message, *cure;
    } losses[] = {
        {has_own_cwd && (client->format.ignores_cwd || !client_expresses(client, ROLE_CWD)),
         "its cwd cannot be expressed: it starts where the client did",
         "use absolute paths, or start it as: env -C DIR COMMAND"},
        {server->only_tools && !includes,
         "its tool filter (include) cannot be expressed: those not listed stay available", deny},
        {server->without_tools && !excludes,
         "its tool filter (exclude) cannot be expressed: those listed stay available", deny},
        {(includes && tool_names_have_pattern(server->only_tools)) ||
             (excludes && tool_names_have_pattern(server->without_tools)),
         "its tool filter holds a pattern, which may be taken as a name", "list the tools by name"},
        {server->timeout_seconds > 0 && !client_expresses(client, ROLE_TIMEOUT),
         "its timeout cannot be expressed", no_cure},
        {server->connect_timeout_seconds > 0 && !client_expresses(client, ROLE_CONNECT_TIMEOUT),
         "its connect_timeout cannot be expressed", no_cure},
    };
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        if (losses[i].applies)
            translation_report(translation,
                               losses[i].cure == no_cure ? FINDING_MINOR_CLIENT_LIMIT
                                                         : FINDING_CLIENT_LIMIT,
                               losses[i].message, losses[i].cure);
}

static void note_left_out(const struct translation *translation)
{
    if (translation->server.transport == TRANSPORT_SSE)
        translation_report(
            translation, FINDING_CLIENT_LIMIT, "left out: the sse transport is not supported",
            server_part(translation->typed, ROLE_BRIDGE)
                ? "use the server's streamable HTTP address, or `bridge: true` with a shim"
                : "a shim, `mcpconf run` or a linked entry bridges it; for this file "
                  "alone, use the server's streamable HTTP address");
    else
        translation_report(translation, FINDING_CLIENT_LIMIT,
                           "left out: its type is neither http nor sse",
                           "use the server's streamable HTTP address");
}

static void record_written(const struct translation *translation)
{
    const struct printed_server *server = &translation->server;
    const bool is_exposed = defer_note_exposure(translation);
    const bool is_plain = !is_exposed && !server->only_tools && !server->without_tools;
    const struct written_server written = {translation->typed->entry, is_exposed,
                                           is_plain ? server->url : NULL, server->headers};
    table_put(translation->printing->written, translation->name,
              arena_copy(&written, sizeof written));
}

static json_t *translate(struct translation *translation)
{
    const struct format *style = &translation->client->format;
    if (translation->route != ROUTE_DIRECT)
        call_exec_instead(translation);
    if (style->is_altered)
        note_altered_fields(translation);
    struct translation prepared = *translation;
    if (style->prepare)
        style->prepare(&prepared);
    json_t *entry = client_entry(translation->client, &prepared.server);
    note_losses(translation, prepared.server.has_own_cwd);
    own_keys_add(translation, entry);
    if (style->finish)
        style->finish(translation, entry);
    if (translation->printing->written)
        record_written(translation);
    return entry;
}

json_t *client_translate(const struct client *client, const struct print_options *printing)
{
    json_t *entries = json_object();
    json_t *file =
        json_pack("{ss* sO}", "$schema", client->format.schema, client->dialect.places[0], entries);
    struct print_options for_client = *printing;
    for_client.client = client;
    const client_server_list servers = client_servers(client, printing->servers);
    FOR_EACH(given, &servers) {
        const struct server *server = given->server;
        if (server->status != SERVER_SERVED || given->is_off)
            continue;
        struct translation translation = {
            client, printing, server, server_print(server, &for_client), given->name, file};
        if (printing->exec)
            translation.route = route_of(client, server, IN_LAUNCH_FILE);
        if (translation.route == ROUTE_DIRECT && !client_speaks(client, server->transport)) {
            note_left_out(&translation);
            continue;
        }
        if (given->naming != NAME_AS_ASKED)
            translation_report(
                &translation, FINDING_MINOR_CLIENT_LIMIT,
                format("%s its name, so it runs as \"%s\"",
                       given->naming == NAME_WAS_TAKEN ? "another server has"
                                                       : "the client refuses",
                       text_label(given->name)),
                format("to choose the name yourself, set clients.%s.name", client->name));
        json_put(entries, translation.name, translate(&translation));
    }
    return file;
}

int client_print(const struct client *client, json_t *file, struct text *printed)
{
    return client->format.print ? client->format.print(file, printed)
                                : json_print(file, 0, printed);
}
