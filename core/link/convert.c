#include "core/link/convert.h"

#include "core/base/json.h"
#include "core/clients/known_clients.h"
#include "core/clients/writer.h"
#include "core/config/secret_guess.h"
#include "core/link/definition.h"
#include "core/resolve/classify.h"
#include "core/resolve/hints.h"
#include "core/resolve/layers.h"

/* These keys hold the names of variables, and mcpconf.yaml reads them as Codex does. */
static const char *const name_keys[] = {"env_vars", "env_http_headers", NULL};

static void add_shown(struct marked_text *marked, const char *text)
{
    marked_text_add(marked, text_of(text), EXPOSURE_SHOWN);
}

/* The portable form of a reference to a variable or an input, without its default and its }. */
static const char *reference_start(struct conversion *conversion, const struct token *token,
                                   enum origin origin)
{
    const char *colon = token->has_default ? ":-" : "";
    if (token->kind == TOKEN_INPUT)
        return format("${input:%s%s", text_string(token->name), colon);
    struct secret_extractor *extractor = conversion->extractor;
    if (origin != ORIGIN_HOME && origin != ORIGIN_WORKSPACE && origin != ORIGIN_SEPARATOR &&
        table_get(&extractor->optional, token->name))
        colon = ":-";
    const struct text name =
        conversion->reads_shell ? extract_variable(extractor, token->name) : token->name;
    return format("${%s%s%s", token->kind == TOKEN_VARIABLE ? "env:" : "", text_string(name),
                  colon);
}

/* Adds references in their portable form, marked as shown, and other text with no escapes. */
static void add_references(struct conversion *conversion, struct marked_text *marked,
                           struct text text, const struct place *place, struct text default_of)
{
    const struct scope *scope = &conversion->scope;
    struct token token;
    while (text.size > 0 && reference_scan(&text, scope->entry->dialect->syntax, &token) == 0) {
        if (token.kind == TOKEN_TEXT) {
            marked_text_add(marked, token.written, exposure_in_default_of(default_of));
            continue;
        }
        const struct lookup lookup = lookup_reference(scope, &token);
        if (lookup.origin == ORIGIN_EDITOR || (token.kind == TOKEN_INPUT && !lookup.at.file))
            conversion->needs_client =
                format("only its client knows the value of %s", reference_label(&token));
        if (lookup.origin == ORIGIN_SOURCE) {
            marked_text_add(marked, lookup.value, EXPOSURE_UNDECIDED);
        } else if (token.kind == TOKEN_FILE) {
            const struct secret_site site = {scope->entry->name, place};
            const char *path = scope_file_path(scope, token.name);
            add_shown(marked, format("${%s}", extract_file(conversion->extractor, site, path)));
        } else if (token.kind == TOKEN_EDITOR || token.kind == TOKEN_FOLDER) {
            marked_text_add(marked, token.written, EXPOSURE_SHOWN);
        } else {
            add_shown(marked, reference_start(conversion, &token, lookup.origin));
            if (token.has_default)
                add_references(conversion, marked, token.default_text, place, token.name);
            add_shown(marked, "}");
        }
    }
}

/* Finds a token under a harmless key, once another entry has it under a key such as API_TOKEN. */
static void hide_known(struct marked_text *marked, const struct secret_finder *known)
{
    for (size_t at = 0; at < marked->bytes.size; at++) {
        const size_t size = finder_match(known, text_after(buffer_text(&marked->bytes), at)).size;
        if (!memchr(marked->states.data + at, EXPOSURE_SHOWN, size))
            memset(marked->states.data + at, EXPOSURE_HIDDEN, size);
    }
}

static bool is_among(char character, const char *characters)
{
    return character && strchr(characters, character);
}

/* Widens each secret to a whole word, since masking leaves a prefix such as ghp_ visible. */
static void hide_whole_words(struct marked_text *marked)
{
    const struct buffer *text = &marked->bytes;
    char *states = marked->states.data;
    for (size_t start = 0, end = 0; start < text->size; start = ++end) {
        while (end < text->size && states[end] != EXPOSURE_SHOWN &&
               is_among(text->data[end], TOKEN_CHARACTERS))
            end++;
        if (memchr(states + start, EXPOSURE_HIDDEN, end - start))
            memset(states + start, EXPOSURE_HIDDEN, end - start);
    }
}

/* mcp-remote expands ${NAME} in its arguments, and a shell $NAME and $(COMMAND) in a script. */
static bool is_expanded_later(struct text value)
{
    if (text_starts_with(value, "$(") || text_starts_with(value, "`"))
        return true;
    const bool has_braces = text_ends_with(value, "}") && text_skip(&value, "${");
    return has_braces ? text_span(value, ASCII_WORD) == value.size - 1
                      : text_skip(&value, "$") && text_span(value, ASCII_UPPER "_") == value.size;
}

/* Takes a leading --flag= or NAME= off the text. */
static bool skip_assignment(struct text *text)
{
    struct text rest = text_after(*text, text_span(*text, TOKEN_CHARACTERS));
    if (!text_skip(&rest, "="))
        return false;
    *text = rest;
    return true;
}

/* The part of the text around the password that reaches to the nearest of the `stops`. */
static struct text widened(struct text text, struct text password, const char *stops)
{
    const char *start = password.data;
    while (start > text.data && !strchr(stops, start[-1]))
        start--;
    const struct text after = text_between(text_end(password), text_end(text));
    return text_between(start, after.data + text_span_until(after, stops));
}

/* Host=h;Password=p, or libpq's host=h password=p. In a script such a list stands in quotes. */
static struct text settings_around(struct text text, struct text password)
{
    struct text list = widened(text, password, "\"'\n");
    struct text value = list;
    if (skip_assignment(&value) &&
        (list.data[0] == '-' || text_span_until(value, "=") < text_span_until(value, " ;")))
        list = value;
    for (const char *const *key = NAMES("host=", "server=", "data source="); *key; key++) {
        const char *string = text_string(list), *found = strcasestr(string, *key);
        if (found && (found == string || found[-1] == ';' || found[-1] == ' '))
            return list;
    }
    return password;
}

/* The connection string that a secret is the password of, or else the secret itself. */
static struct text connection_around(struct text text, struct text secret)
{
    struct text word = widened(text, secret, " \t\n\"'");
    const struct text before = text_between(word.data, secret.data);
    const char *lead = text_string(before);
    const bool ends_at_host = text_end(secret) < text_end(word) && *text_end(secret) == '@';
    const bool is_named = strcasestr(lead, "password=") || strcasestr(lead, "pwd=");
    if (!ends_at_host && !(is_named && text_contains(before, "://")))
        return is_named ? settings_around(text, secret) : secret;
    struct text value = word;
    return skip_assignment(&value) && value.data <= secret.data ? value : word;
}

/*
 * A connection string with a password becomes one secret. If only the password did, its host and
 * user would stay in mcpconf.yaml, and every profile's password would be sent to that one host.
 */
static void hide_whole_connections(struct marked_text *marked)
{
    const struct text text = buffer_text(&marked->bytes);
    char *states = marked->states.data;
    for (size_t start = 0, end = 0; start < text.size; start = ++end) {
        while (end < text.size && states[end] == EXPOSURE_HIDDEN)
            end++;
        const struct text secret = {text.data + start, end - start};
        if (secret.size == 0 || is_expanded_later(secret))
            continue;
        const struct text whole = connection_around(text, secret);
        char *first = states + (whole.data - text.data);
        if (!memchr(first, EXPOSURE_SHOWN, whole.size))
            memset(first, EXPOSURE_HIDDEN, whole.size);
    }
}

/* Adds plain text, with ${ escaped and the home folder as ${userHome}. */
static void add_literal(struct buffer *out, struct text text, const char *home)
{
    const size_t home_size = strlen(home);
    for (size_t i = 0; i < text.size; i++) {
        const struct text rest = text_after(text, i);
        const bool is_home = home_size > 1 && text_starts_with(rest, home) &&
                             (rest.size == home_size || rest.data[home_size] == '/') &&
                             (i == 0 || !is_among(text.data[i - 1], ASCII_WORD "/.-$") ||
                              text_ends_with((struct text){text.data, i}, "://"));
        buffer_add_string(out, is_home ? "${userHome}" : text_starts_with(rest, "${") ? "$" : "");
        if (is_home)
            i += home_size - 1;
        else
            buffer_add_char(out, rest.data[0]);
    }
}

/*
 * A path or a password manager's address may stand under a name such as API_KEY, but is no secret
 * itself.
 */
static bool is_worth_extracting(struct text value, const char *home)
{
    return text_trim(value).size > 1 && !is_expanded_later(value) &&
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
        hide_known(&marked, &conversion->extractor->known);
        literals_mark_secrets(&marked, place, SUSPECT_NARROWLY);
        hide_whole_words(&marked);
        /* A remote server's own host stays in sight, since a secret can be bound to it. */
        if (place && place->parent)
            hide_whole_connections(&marked);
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
        /*
         * A $ before a reference would make $${, which is the escape for plain text. So that $ is
         * written as the default of a name that is never set.
         */
        if (text_ends_with(buffer_text(&out), "$") &&
            (is_secret || (state == EXPOSURE_SHOWN && run.data[0] == '$'))) {
            out.size--;
            buffer_add_string(&out, "${" NEVER_SET ":-$}");
        }
        if (is_secret) {
            *VECTOR_ADD(&conversion->literal_secrets) = run;
            const char *part = secret_part_name(buffer_text(&marked.bytes), run);
            const struct secret_site site = {scope->entry->name, place, part};
            buffer_format(&out, "${%s}", extract_value(conversion->extractor, site, run));
        } else if (state == EXPOSURE_SHOWN) {
            buffer_add(&out, run);
        } else {
            add_literal(&out, run, home);
        }
    }
    return buffer_text(&out);
}

/*
 * Whether a member of `env` need not be written, because it comes from Codex's `env_vars`, which
 * mcpconf.yaml gets too. It must be written if it is to read the shell's variable under another
 * name, as SHELL_NAME.
 */
static bool is_implied(const struct conversion *conversion, const struct node *member)
{
    struct text text = member->text;
    struct token token;
    return member->is_optional &&
           !(conversion->reads_shell && reference_scan(&text, 0, &token) == 0 &&
             table_get(&conversion->extractor->shadowed, token.name));
}

/* Converts each string. The result is a struct value, so that classify_fields() can find roles. */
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

/* A key with no common meaning goes under clients.X, so that it returns only to its own client. */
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
    json_put(part_holder(parent, part), part->value->key, value_print(part->value, POLICY_REVEAL));
}

static json_t *revealed(const struct value *value)
{
    return value_print(value, POLICY_REVEAL);
}

/* The keys that every client has a word for, in the order in which mcpconf.yaml gets them. */
static json_t *common_keys(const struct scope *scope, const struct server *server)
{
    static const char *const types[] = {
        [TRANSPORT_HTTP] = "http", [TRANSPORT_SSE] = "sse", [TRANSPORT_WEBSOCKET] = "ws"};
    const struct print_options printing = {
        .workspace = &scope->inputs->workspace, .files = scope->files, .policy = POLICY_REVEAL};
    const struct printed_server printed = server_print(server, &printing);
    json_t *type = server->transport == TRANSPORT_OTHER
                       ? revealed(value_get(server->fields, "type"))
                       : json_string(types[server->transport]);
    json_t *entry = json_object();
    entry_set(entry, "command", printed.command);
    entry_set(entry, "args", unless_empty(printed.args));
    entry_set(entry, "env", unless_empty(printed.env));
    entry_set(entry, "bridge", revealed(server_value(server, ROLE_BRIDGE)));
    entry_set(entry, "lazy", revealed(server_value(server, ROLE_LAZY)));
    entry_set(entry, "idle_timeout", revealed(server_value(server, ROLE_IDLE_TIMEOUT)));
    entry_set(entry, "cwd", revealed(server_value(server, ROLE_CWD)));
    entry_set(entry, "url", printed.url);
    entry_set(entry, "type", printed.url ? type : NULL);
    entry_set(entry, "headers", unless_empty(printed.headers));
    entry_set(entry, "timeout", seconds(printed.timeout_seconds));
    entry_set(entry, "connect_timeout", seconds(printed.connect_timeout_seconds));
    entry_set(entry, "includeTools", printed.only_tools);
    entry_set(entry, "excludeTools", printed.without_tools);
    return entry;
}

json_t *convert_entry(struct conversion *conversion)
{
    const struct entry *found = conversion->scope.entry;
    struct server server = {found};
    classify_fields(&server, found->dialect, converted(conversion, found->node, NULL));
    json_t *entry = common_keys(&conversion->scope, &server);
    for (const char *const *key = NAMES("only", "clients", "description"); *key; key++)
        entry_set(entry, *key, revealed(value_get(server.fields, *key)));
    FOR_EACH(part, &server.parts)
        if (role_traits(part->role)->is_login_setting)
            put_at_key(entry, key_name(&portable_dialect, part->role), revealed(part->value));
        else if (part->role == ROLE_OTHER)
            add_other(entry, part);
    for (const char *const *key = name_keys; *key && found->dialect->has_variable_lists; key++)
        if (node_or_empty(node_get(found->node, *key))->members.count > 0)
            entry_set(entry, *key, node_to_json(node_get(found->node, *key), NULL, NULL));
    /* A switch such as enabled: ${WITH_DATABASE} stays a reference. */
    for (const char *const *key = NAMES("enabled", "disabled"); *key; key++)
        if (text_contains(value_text(value_get(server.fields, *key), POLICY_REVEAL), "${"))
            entry_set(entry, *key, revealed(value_get(server.fields, *key)));
    if ((found->dialect->syntax & SYNTAX_COMMANDS) && strstr(json_line(entry), "$("))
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

bool keys_have_literal_secret(const struct request *request, const struct client *client,
                              json_t *keys)
{
    if (client->user_entry.holds_tokens && json_object_get(keys, "oauth"))
        return true;
    const struct arena_mark mark = arena_mark();
    const struct source source = {"/", .root = node_or_empty(NULL)};
    const struct result bare = {request, &(struct files){0}, .inputs.workspace = {NO_WORKSPACE},
                                .inputs.environment = request->process.environment};
    struct source_reader reader = {&source, &client->dialect, .files = bare.files,
                                   .findings = &(struct findings){.unlisted = 0}};
    reader_add(&reader, &(struct member){text_of("server"), .value = node_from_json(keys)});
    bool has_any = false;
    FOR_EACH(entry, &reader.entries) {
        shape_normalise((*entry)->node, SHAPE_CHANGE, &(*entry)->node, &(struct fault){0});
        has_any |= entry_has_literal_secret(&bare, *entry);
    }
    arena_rewind(mark);
    return has_any;
}
