#include "core/link/convert.h"

#include "core/clients/translation.h"
#include "core/base/json.h"
#include "core/clients/known_clients.h"
#include "core/config/secret_guess.h"
#include "core/resolve/classify.h"
#include "core/resolve/hints.h"

/* These keys hold the names of variables, and mcpconf.yaml reads them as Codex does. */
static const char *const name_keys[] = {"env_vars", "env_http_headers", NULL};

enum { SHORTEST_SECRET = 2 };

/* Adds references in their portable form, marked as shown, and other text with no escapes. */
static void add_references(struct conversion *conversion, struct marked_text *marked,
                           struct text text, const struct place *place, struct text default_of);

static void add_shown(struct marked_text *marked, const char *text)
{
    marked_text_add(marked, text_of(text), EXPOSURE_SHOWN);
}

static void add_reference(struct conversion *conversion, struct marked_text *marked,
                          const struct token *token, const struct place *place)
{
    const struct scope *scope = &conversion->scope;
    const struct lookup lookup = lookup_reference(scope, token);
    const bool is_answered_by_editor =
        lookup.origin == ORIGIN_EDITOR || (token->kind == TOKEN_INPUT && !lookup.at.file);
    if (is_answered_by_editor)
        conversion->needs_client =
            format("only its client knows the value of %s", reference_label(token));
    if (lookup.origin == ORIGIN_SOURCE) {
        marked_text_add(marked, lookup.value, EXPOSURE_UNDECIDED);
    } else if (token->kind == TOKEN_FILE) {
        const struct secret_site site = {scope->entry->name, place};
        const char *path = scope_file_path(scope, token->name);
        add_shown(marked, format("${%s}", extract_file(conversion->extractor, site, path)));
    } else if (token->kind == TOKEN_EDITOR || token->kind == TOKEN_FOLDER) {
        marked_text_add(marked, token->written, EXPOSURE_SHOWN);
    } else {
        const char *prefix = token->kind == TOKEN_VARIABLE ? "env:"
                             : token->kind == TOKEN_INPUT  ? "input:"
                                                           : "";
        const struct text name = conversion->reads_shell && token->kind != TOKEN_INPUT
                                     ? extract_variable(conversion->extractor, token->name)
                                     : token->name;
        add_shown(marked,
                  format("${%s%s%s", prefix, text_string(name), token->has_default ? ":-" : ""));
        if (token->has_default)
            add_references(conversion, marked, token->default_text, place, token->name);
        add_shown(marked, "}");
    }
}

static void add_references(struct conversion *conversion, struct marked_text *marked,
                           struct text text, const struct place *place, struct text default_of)
{
    struct token token;
    while (text.size > 0 &&
           reference_scan(&text, conversion->scope.entry->dialect->syntax, &token) == 0)
        if (token.kind == TOKEN_TEXT)
            marked_text_add(marked, token.written, exposure_in_default_of(default_of));
        else
            add_reference(conversion, marked, &token, place);
}

/* Widens each secret to a whole word, since masking leaves a prefix such as ghp_ visible. */
static void hide_whole_words(struct marked_text *marked)
{
    const size_t size = marked->bytes.size;
    char *states = marked->states.data;
    for (int direction = 0; direction < 2; direction++)
        for (size_t step = 1; step < size; step++) {
            const size_t at = direction ? size - 1 - step : step;
            const size_t before = direction ? at + 1 : at - 1;
            const char pair[] = {marked->bytes.data[at], marked->bytes.data[before]};
            if (states[before] == EXPOSURE_HIDDEN && states[at] == EXPOSURE_UNDECIDED &&
                text_span((struct text){pair, 2}, ASCII_WORD "-") == 2)
                states[at] = EXPOSURE_HIDDEN;
        }
}

static bool is_path_character(char character)
{
    return character && strchr(ASCII_WORD "/.-", character);
}

/* Adds plain text, with ${ escaped and the home folder as ${userHome}. */
static void add_literal(struct buffer *out, struct text text, const char *home)
{
    const size_t home_size = strlen(home);
    for (size_t i = 0; i < text.size; i++) {
        const struct text rest = text_after(text, i);
        const bool is_home =
            home_size > 1 && text_starts_with(rest, home) &&
            (rest.size == home_size || rest.data[home_size] == '/') &&
            (i == 0 || (!is_path_character(text.data[i - 1]) && text.data[i - 1] != '$') ||
             text_ends_with((struct text){text.data, i}, "://"));
        buffer_add_string(out, is_home ? "${userHome}" : text_starts_with(rest, "${") ? "$" : "");
        if (is_home)
            i += home_size - 1;
        else
            buffer_add_char(out, rest.data[0]);
    }
}

/* mcp-remote expands ${NAME} in its arguments, and a shell $NAME in a script. */
static bool is_expanded_later(struct text value)
{
    const bool has_braces = text_ends_with(value, "}") && text_skip(&value, "${");
    return has_braces ? text_span(value, ASCII_WORD) == value.size - 1
                      : text_skip(&value, "$") && text_span(value, ASCII_UPPER "_") == value.size;
}

/* A path or a manager's address may stand under a secret's name, and is none. */
static bool is_worth_extracting(struct text value, const char *home)
{
    return text_trim(value).size >= SHORTEST_SECRET && !is_expanded_later(value) &&
           !text_starts_with(value, format("%s/", home)) && !text_starts_with(value, "op://") &&
           !value_is_harmless(value);
}

/* Makes references portable, and marks each literal secret as hidden. */
static struct marked_text marked_string(struct conversion *conversion, const struct node *string,
                                        const struct place *place)
{
    const bool starts_at_home =
        site_starts_at_home(&(struct site){&conversion->scope, NULL, string, place});
    struct marked_text marked = {0};
    add_shown(&marked, starts_at_home ? "${userHome}" : "");
    add_references(conversion, &marked, text_after(string->text, starts_at_home), place,
                   text_of(""));
    if (!place || place->parent ||
        !is_one_of(text_label(place_key(place)), NAMES("cwd", "envFile", "description",
                                                       "bearer_token_env_var", "bearerTokenEnv"))) {
        extractor_hide_known(conversion->extractor, &marked);
        literals_mark_secrets(&marked, place, SUSPECT_NARROWLY);
        hide_whole_words(&marked);
    }
    return marked;
}

/* The string for mcpconf.yaml, with a reference in place of each secret. */
static struct text convert_string(struct conversion *conversion, const struct node *string,
                                  const struct place *place)
{
    const struct scope *scope = &conversion->scope;
    const char *home = environment_home(&scope->request->process.environment);
    const struct marked_text marked = marked_string(conversion, string, place);
    struct buffer out = {0};
    for (size_t start = 0, end = 0; start < marked.bytes.size; start = end) {
        const char state = marked.states.data[start];
        while (end < marked.bytes.size && marked.states.data[end] == state)
            end++;
        const struct text run = {marked.bytes.data + start, end - start};
        const bool is_secret = state == EXPOSURE_HIDDEN && is_worth_extracting(run, home);
        /* After a $, a reference would read as an escape. So that $ is written as a default. */
        if (text_ends_with(buffer_text(&out), "$") &&
            (is_secret || (state == EXPOSURE_SHOWN && run.data[0] == '$'))) {
            out.size--;
            buffer_add_string(&out, "${MCPCONF_UNSET:-$}");
        }
        if (is_secret) {
            *VECTOR_ADD(&conversion->literal_secrets) = run;
            const struct secret_site site = {scope->entry->name, place,
                                             secret_part_name(buffer_text(&marked.bytes), run)};
            buffer_add_string(&out,
                              format("${%s}", extract_value(conversion->extractor, site, run)));
        } else if (state == EXPOSURE_SHOWN) {
            buffer_add(&out, run);
        } else {
            add_literal(&out, run, home);
        }
    }
    return buffer_text(&out);
}

/* A list of names brings this member back by itself, but not under another name. */
static bool is_implied(const struct conversion *conversion, const struct node *member)
{
    struct token token;
    if (!member->is_optional ||
        reference_scan(&(struct text){member->text.data, member->text.size}, 0, &token) < 0)
        return member->is_optional;
    return !conversion->reads_shell || !table_get(&conversion->extractor->shadowed, token.name);
}

/* Converts each string, and gives values, which classify_fields() needs to find their roles. */
static struct value converted(struct conversion *conversion, const struct node *node,
                              const struct place *place)
{
    if (node->kind == NODE_STRING)
        return value_of_literal(
            node_new(NODE_STRING, node->line, convert_string(conversion, node, place)), NULL);
    if (!node_is_container(node))
        return value_of_literal(node, NULL);
    struct value container = {node->kind, text_of("")};
    for (size_t i = 0; i < node->members.count; i++) {
        const struct member *member = &node->members.items[i];
        if (is_implied(conversion, member->value) ||
            (!place && is_one_of(text_label(member->key), name_keys)))
            continue;
        struct value value = converted(conversion, member->value, &(struct place){place, node, i});
        value.key = member->key;
        *VECTOR_ADD(&container.members) = value;
    }
    return container;
}

static void put_at(json_t *map, const char *path, json_t *value)
{
    struct text inner = text_of(path);
    const char *outer = text_string(text_take_until(&inner, '/'));
    if (inner.size > 0)
        json_put(json_member_or_new(map, outer, json_object), inner, value);
    else
        json_object_set(map, outer, value);
}

static void add_other(json_t *entry, const struct part *part)
{
    json_t *parent = entry;
    const struct text key = (part->parent ? part->parent : part->value)->key;
    const bool is_portable =
        is_one_of(text_label(key), NAMES("envFile", "timeout", "connect_timeout")) &&
        part->value->scalar;
    const struct client *client = client_of_dialect(part->dialect);
    if (client && !client->is_default_source && !is_portable)
        parent = json_member_or_new(json_member_or_new(entry, "clients", json_object), client->name,
                                    json_object);
    if (part->parent)
        parent = json_member_or_new(parent, text_string(key), json_object);
    json_put(parent, part->value->key, value_print(part->value, POLICY_REVEAL));
}

static void add_unless_empty(json_t *entry, const char *key, json_t *value)
{
    const bool is_empty = (json_is_array(value) || json_is_object(value)) &&
                          json_array_size(value) + json_object_size(value) == 0;
    entry_set(entry, key, is_empty ? NULL : value);
}

static void add_core(json_t *entry, const struct server *server,
                     const struct printed_server *printed)
{
    static const char *const types[] = {
        [TRANSPORT_HTTP] = "http", [TRANSPORT_SSE] = "sse", [TRANSPORT_WEBSOCKET] = "ws"};
    entry_set(entry, "command", printed->command);
    add_unless_empty(entry, "args", printed->args);
    add_unless_empty(entry, "env", printed->env);
    entry_set(entry, "bridge", value_print(server_value(server, ROLE_BRIDGE), POLICY_REVEAL));
    entry_set(entry, "cwd", value_print(server_value(server, ROLE_CWD), POLICY_REVEAL));
    entry_set(entry, "url", printed->url);
    if (printed->url)
        entry_set(entry, "type",
                  server->transport == TRANSPORT_OTHER
                      ? value_print(value_get(server->fields, "type"), POLICY_REVEAL)
                      : json_string(types[server->transport]));
    add_unless_empty(entry, "headers", printed->headers);
    entry_set(entry, "timeout", seconds(printed->timeout_seconds));
    entry_set(entry, "connect_timeout", seconds(printed->connect_timeout_seconds));
    entry_set(entry, "includeTools", printed->only_tools);
    entry_set(entry, "excludeTools", printed->without_tools);
}

json_t *convert_entry(struct conversion *conversion)
{
    const struct scope *scope = &conversion->scope;
    struct server server = {scope->entry};
    classify_fields(&server, scope->entry->dialect,
                    converted(conversion, scope->entry->node, NULL));
    const struct print_options printing = {
        .workspace = &scope->inputs->workspace, .files = scope->files, .policy = POLICY_REVEAL};
    const struct printed_server printed = server_print(&server, &printing);

    json_t *entry = json_object();
    add_core(entry, &server, &printed);
    for (const char *const *key = NAMES("only", "clients"); *key; key++)
        entry_set(entry, *key, value_print(value_get(server.fields, *key), POLICY_REVEAL));
    FOR_EACH(part, &server.parts)
        if (role_traits(part->role)->is_login_setting)
            put_at(entry, key_for_role(portable_dialect.keys, part->role)->path,
                   value_print(part->value, POLICY_REVEAL));
        else if (part->role == ROLE_OTHER)
            add_other(entry, part);
    for (const char *const *key = name_keys; *key; key++)
        if (node_get(scope->entry->node, *key) && scope->entry->dialect->has_variable_lists)
            add_unless_empty(entry, *key,
                             node_to_json(node_get(scope->entry->node, *key), NULL, NULL));
    entry_set(entry, "description",
              value_print(value_get(server.fields, "description"), POLICY_REVEAL));
    /* A switch such as enabled: ${WITH_DATABASE} stays a reference. */
    for (const char *const *key = NAMES("enabled", "disabled"); *key; key++)
        if (text_contains(value_text(value_get(server.fields, *key), POLICY_REVEAL), "${"))
            entry_set(entry, *key, value_print(value_get(server.fields, *key), POLICY_REVEAL));
    if ((scope->entry->dialect->syntax & SYNTAX_COMMANDS) && strstr(json_line(entry), "$("))
        conversion->needs_client = "its client runs the $(...) in it, which mcpconf never does";
    return entry;
}

bool entry_has_literal_secret(const struct result *result, const struct entry *entry)
{
    struct conversion trial = {{result->request, &result->inputs, result->files, entry},
                               extractor_for_trial()};
    convert_entry(&trial);
    return trial.literal_secrets.count > 0;
}
