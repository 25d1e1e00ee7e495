/*
 * `add` takes a server in the words of `claude`, `codex` or `gemini mcp add`, or as a snippet from
 * a README. Either way it becomes a file in memory, which is then imported.
 */
#include <stdlib.h>
#include <unistd.h>

#include "cli/add/placeholders.h"
#include "cli/commands/command_table.h"
#include "cli/edit/importing.h"
#include "cli/edit/secrets.h"
#include "cli/prompt.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/resolve/layers.h"
#include "core/system/io.h"

static struct {
    bool here, force, asks_client_secret, is_trusted;
    const char *store, *scope, *url, *transport, *bearer_variable, *timeout, *description;
    const char *client_id, *client_secret, *callback_port;
    string_list env, headers, include_tools, exclude_tools;
} options;

enum { LAST_PORT = 65535 };

/* Telling our flags from those of the server's command. */

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1];
}

static bool is_url(const char *word)
{
    const size_t scheme = strspn(word, ASCII_LOWER ASCII_UPPER);
    return scheme > 0 && starts_with(word + scheme, "://");
}

/* Only a flag's full name or lone letter counts, since -stdio is no -s. */
static const struct flag *our_flag(const flag_list *flags, const char *word)
{
    if (starts_with(word, "--"))
        return flag_named(flags, (struct text){word + 2, strcspn(word + 2, "=")});
    FOR_EACH(flag, flags)
        if (is_flag(word) && word[1] == flag->letter && !word[2])
            return flag;
    return NULL;
}

/* The position of the first flag that can only be the command's, or else the count. */
static size_t first_foreign_flag(const flag_list *flags, const string_list *words)
{
    size_t arguments = 0;
    for (size_t i = 1; i < words->count && strcmp(words->items[i], "--") != 0; i++) {
        const char *word = words->items[i];
        const struct flag *flag = our_flag(flags, word);
        const bool follows_command = arguments >= 2;
        if (flag)
            i += flag_takes_value(flag) && !strchr(word, '=');
        else if (is_flag(word) && follows_command)
            return i;
        else if (!is_flag(word))
            arguments += arguments != 1 || !is_url(word);
    }
    return words->count;
}

/*
 * Puts a -- before the first flag of the server's command, and drops a later one. It returns false,
 * after a message, if a flag between the two could be meant for either program.
 */
static bool arguments_mark_command(const flag_list *flags, string_list *words)
{
    if (!text_is_utf8(text_of(join(words, " "))))
        die_of_usage("an argument is not UTF-8");
    const size_t first = first_foreign_flag(flags, words);
    size_t dashes = first;
    for (; dashes < words->count && strcmp(words->items[dashes], "--") != 0; dashes++)
        if (our_flag(flags, words->items[dashes])) {
            complain("%.*s could be meant for mcpconf or for the server; put mcpconf's flags "
                     "first, and then -- before the server's command",
                     (int)strcspn(words->items[dashes], "="), words->items[dashes]);
            return false;
        }
    string_list marked = {0};
    for (size_t i = 0; i < words->count; i++) {
        if (i == first)
            string_list_add(&marked, "--");
        if (i != dashes)
            string_list_add(&marked, words->items[i]);
    }
    *words = marked;
    return true;
}

/* Reading the servers. No message quotes a value, which may be a secret. */

/* Gives NULL for no pairs, which json_pack() then leaves out. */
static json_t *map_of(const string_list *pairs, char separator)
{
    json_t *map = pairs->count > 0 ? json_object() : NULL;
    FOR_EACH(pair, pairs) {
        struct text value = text_of(*pair);
        const struct text name = text_trim(text_take_until(&value, separator));
        if (!strchr(*pair, separator) || name.size == 0)
            die_of_usage(separator == '=' ? "--env takes NAME=VALUE"
                                          : "--header takes 'Name: value'");
        json_put(map, name, json_from_text(separator == ':' ? text_trim(value) : value));
    }
    return map;
}

static json_t *oauth_of_flags(void)
{
    char *end = "";
    const long port = options.callback_port ? strtol(options.callback_port, &end, 10) : 1;
    if (*end || port < 1 || port > LAST_PORT)
        die_of_usage("--callback-port takes a port's number");
    json_t *oauth =
        json_pack("{ss* ss* so*}", "client_id", options.client_id, "client_secret",
                  options.asks_client_secret ? "<client secret>" : options.client_secret,
                  "callback_port", options.callback_port ? json_integer(port) : NULL);
    return json_object_size(oauth) > 0 ? oauth : NULL;
}

static json_t *remote_entry(const char *url)
{
    if (options.env.count > 0)
        die_of_usage("--env is for a local server; a remote one takes --header 'Name: value'");
    if (!strstr(url, "://") && !strpbrk(url, "$<{"))
        die_of_usage("a remote server's URL starts with https:// or http://");
    const char *bearer = options.bearer_variable;
    if (bearer && (!bearer[0] || bearer[strspn(bearer, ASCII_WORD)]))
        die_of_usage("--bearer-token-env-var takes the name of a variable, not its value");
    string_list headers = options.headers;
    if (bearer)
        string_list_add(&headers, format("Authorization: Bearer ${%s}", bearer));
    return json_pack("{ss ss* so* so*}", "url", url, "type", options.transport, "headers",
                     map_of(&headers, ':'), "oauth", oauth_of_flags());
}

static json_t *local_entry(string_list command)
{
    if (options.headers.count > 0 || options.bearer_variable || oauth_of_flags())
        die_of_usage(
            "headers and logins are for a remote server; a local one takes --env NAME=VALUE");
    const string_list args = {command.items + 1, command.count - 1};
    return json_pack("{ss so* so*}", "command", command.items[0], "args",
                     args.count > 0 ? json_from_strings(&args) : NULL, "env",
                     map_of(&options.env, '='));
}

/* `target` is the command or the URL. */
static json_t *entry_for(string_list target)
{
    const char *transport = options.transport;
    if (target.count == 0 && !options.url)
        die_of_usage("add takes a command or a URL after the name");
    const bool says_local = strings_equal(transport, "stdio");
    if (!options.url && !is_url(target.items[0]) && (!transport || says_local))
        return local_entry(target);
    if (says_local || target.count > (options.url ? 0 : 1))
        die_of_usage(
            "a server has a command or a URL, not both; give each header its own --header");
    return remote_entry(options.url ? options.url : target.items[0]);
}

static void add_tools(json_t *entry, const char *key, const string_list *lists)
{
    FOR_EACH(list, lists)
        for (struct text rest = text_of(*list); rest.size > 0;)
            json_array_append(json_member_or_new(entry, key, json_array),
                              json_from_text(text_trim(text_take_until(&rest, ','))));
}

static struct found_file parsed_as(const char *extension, const char *text)
{
    return found_in_file(format("/snippet.%s", extension), NULL, text_of(text),
                         arena_alloc(sizeof(struct files)));
}

static struct found_file snippet_of_entry(const char *name, json_t *entry)
{
    return parsed_as("json", json_line(json_pack("{s{so}}", "mcpServers", name, entry)));
}

/* The words are the server's name, and then its command or URL. */
static struct found_file server_of_arguments(const string_list *words)
{
    json_t *entry = entry_for((string_list){words->items + 1, words->count - 1});
    add_tools(entry, "includeTools", &options.include_tools);
    add_tools(entry, "excludeTools", &options.exclude_tools);
    if (options.description)
        json_object_set(entry, "description", json_string(options.description));
    if (options.is_trusted)
        json_object_set(entry, "clients", json_pack("{s{sb}}", "gemini", "trust", true));
    if (options.timeout) {
        const double milliseconds = strtod(options.timeout, NULL);
        if (options.timeout[strspn(options.timeout, ASCII_DIGITS)] || milliseconds < 1000)
            die_of_usage("--timeout takes milliseconds, from 1000 up");
        json_object_set(entry, "tool_timeout_sec", json_real(milliseconds / 1000));
    }
    return snippet_of_entry(words->items[0], entry);
}

/* A README may show a whole file, some lines from the middle of one, or one server with no name. */
static struct found_file best_reading(struct text snippet, const char *name)
{
    struct text plain = snippet;
    decode(snippet, &plain, &(struct fault){0});
    const char *text = text_string(plain);
    const char *const readings[][2] = {
        {"json", text}, {"json", format("{%s\n}", text)}, {"toml", text}, {"yaml", text}};
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        const struct found_file file = parsed_as(readings[i][0], readings[i][1]);
        if (name && file.root && looks_like_entry(file.root))
            return snippet_of_entry(name, node_to_json(file.root, NULL, NULL));
        if (file.servers.count > 0)
            return file;
    }
    /* The error is that of the format which the snippet seems to be in. */
    const struct text start = text_trim(plain);
    const size_t likeliest = text_starts_with(start, "\"")  ? 1
                             : strstr(text, "[mcp_servers") ? 2
                                                            : 0;
    return parsed_as(readings[likeliest][0], readings[likeliest][1]);
}

/* A name, if given, becomes that of the snippet's only server. */
static struct found_file servers_of_snippet(struct text snippet, const char *name)
{
    const struct found_file file = best_reading(snippet, name);
    if (file.fault.cause)
        die("line %u of the snippet: %s; %s", file.fault.line, file.fault.cause, file.fault.cure);
    if (file.servers.count == 0)
        die(looks_like_entry(file.root)
                ? "the server in the snippet has no name; run: mcpconf add NAME -"
                : "the snippet has no server");
    if (name && file.servers.count == 1) {
        struct entry *renamed = arena_copy(file.servers.items->entry, sizeof *renamed);
        renamed->name = text_of(renamed->label = name);
        file.servers.items->entry = renamed;
    }
    return file;
}

static struct text read_stdin(void)
{
    struct text snippet;
    if (isatty(STDIN_FILENO))
        tell("Paste the snippet, and then press Ctrl-D.");
    const int error = io_read_fd(STDIN_FILENO, LIMIT_INPUT_BYTES, &snippet);
    if (error < 0)
        die("cannot read the snippet: %s", strerror(-error));
    return snippet;
}

static bool is_snippet(const char *word)
{
    const struct text text = text_trim(text_of(word));
    return text_is(text, "-") || (text_starts_with(text, "{") && text_contains(text, ":"));
}

static struct found_file read_servers(const string_list *words)
{
    const char *last = words->items[words->count - 1];
    if (words->count > 2 || !is_snippet(last))
        return server_of_arguments(words);
    if (options.env.count + options.headers.count > 0 || options.url)
        die_of_usage("--env, --header and --url do not go with a snippet");
    return servers_of_snippet(strcmp(last, "-") == 0 ? read_stdin() : text_of(last),
                              words->count == 2 ? words->items[0] : NULL);
}

/* Saving the servers, and asking for what they lack. */

static bool has_entry_named(const struct found_file *file, struct text name)
{
    FOR_EACH(server, &file->servers)
        if (text_equals(server->entry->name, name))
            return true;
    return false;
}

static void save(const struct invocation *invocation, struct found_file *file)
{
    struct config_edit *config = config_open(invocation, CONFIG_TO_ADD);
    struct import_plan plan = {.keeps_names = true, .replaces = options.force};
    die_on(store_for_new(config, options.store, &plan.store));
    FOR_EACH(server, &file->servers)
        server->folder = options.here ? folder_here(config->invocation) : NULL;
    importing_prepare(config, &plan, &(found_list){file, 1});
    FOR_EACH(server, &file->servers)
        if (server->problem)
            die("cannot add \"%s\": %s", server->entry->label, server->problem);
    importing_commit(config, &plan);
    FOR_EACH(server, &plan.servers)
        if (server->from.count > 0)
            say(server->entry ? "Added \"%s\" to %s%s." : "\"%s\" is in %s%s already.",
                server->name,
                config_label(config, (server->folder ? config->main : config->own)->path),
                server->folder ? format(", for %s", config_label(config, server->folder)) : "");
    importing_tell_of_secrets(config, &plan);
}

/* Only a placeholder leads to a question, so that a script with a ${NAME} is never held up. */
static void supply_secrets(const struct invocation *invocation, const struct questions *questions,
                           const struct server *server, struct table *seen)
{
    const char *profile = invocation->settings.value[SETTING_PROFILE];
    FOR_EACH(use, &server->uses) {
        const char *purpose = table_get(&questions->secrets, text_of(use->name));
        const bool is_blank = use->origin == ORIGIN_DEFAULT && purpose;
        if (!(use->is_missing || is_blank) || table_get(seen, text_of(use->name)))
            continue;
        table_put(seen, text_of(use->name), use);
        const bool is_set =
            purpose && can_ask() && secret_ask(invocation, options.store, use->name, purpose);
        if (!is_set && use->origin == ORIGIN_UNSET)
            say("%s is %s. Run: mcpconf secret set %s%s", use->name,
                purpose ? "only a placeholder so far" : "not set", path_quoted(use->name),
                profile ? format(" --profile %s", profile) : "");
    }
}

/* Says what else the new servers need, and asks for their secrets. */
static void follow_up(const struct invocation *invocation, const struct questions *questions,
                      const struct found_file *file)
{
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE);
    FOR_EACH(sentence, &questions->unanswered)
        say("%s To replace it: mcpconf edit", *sentence);
    FOR_EACH(finding, &config->result->findings.listed[LEVEL_WARNING])
        if (finding->server && has_entry_named(file, text_of(finding->server)) &&
            !finding_is_of(finding, FINDING_UNSET, FINDING_UNSET_OPTIONAL, FINDING_UNSET_SECRET))
            say("Server \"%s\": %s; %s.", finding->server, finding->message, finding->cure);
    struct table seen = {0};
    FOR_EACH(server, &config->result->servers)
        if (has_entry_named(file, server->entry->name))
            supply_secrets(invocation, questions, server, &seen);
}

static enum exit_status command_add(const struct invocation *invocation)
{
    /* We write nothing into a repository, so a server for the project is one for this folder. */
    options.here |= options.scope && strcmp(options.scope, "user") != 0;
    struct found_file file = read_servers(&invocation->arguments);
    const struct config_edit *before =
        config_open(invocation, CONFIG_FOR_HERE | CONFIG_MAKES_PROFILE);
    struct questions questions = {before->result, can_ask(), {&before->result->inputs}};
    FOR_EACH(server, &before->result->servers) {
        extractor_reserve_names(&questions.extractor, server->entry);
        /* Nobody should answer questions only to hear that the name is taken. */
        if (has_entry_named(&file, server->entry->name) && !options.force && !options.here)
            questions.may_ask = false;
    }
    FOR_EACH(server, &file.servers)
        questions_settle(&questions, server);

    /* Rewinding unlocks the home folder, so that no question holds up another command. */
    const struct arena_mark unlocked = arena_mark();
    save(invocation, &file);
    arena_rewind(unlocked);
    follow_up(invocation, &questions, &file);
    return STATUS_OK;
}

static const char *const transports[] = {"stdio", "http", "streamable-http", "sse", "ws", NULL};

static const struct flag flags[] = {
    PROFILE_FLAG,
    STORE_FLAG(&options.store),
    {"here", .on = &options.here},
    {"scope", 's', .value = &options.scope, .choices = NAMES("user", "local", "project")},
    {"force", .on = &options.force},
    {"env", 'e', .list = &options.env},
    {"header", 'H', .list = &options.headers},
    {"url", .value = &options.url},
    {"transport", 't', .value = &options.transport, .choices = transports},
    {"type", .value = &options.transport, .choices = transports},
    {"bearer-token-env-var", .value = &options.bearer_variable, .complete = complete_secrets},
    {"client-id", .value = &options.client_id},
    {"client-secret", .on = &options.asks_client_secret},
    {"callback-port", .value = &options.callback_port},
    {"oauth-client-id", .value = &options.client_id},
    {"oauth-client-secret", .value = &options.client_secret},
    {"timeout", .value = &options.timeout},
    {"description", .value = &options.description},
    {"include-tools", .list = &options.include_tools},
    {"exclude-tools", .list = &options.exclude_tools},
    {"trust", .on = &options.is_trusted},
    {0},
};

const struct command add_command = {
    .name = "add",
    .run = command_add,
    .flags = flags,
    .prepare_words = arguments_mark_command,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
};

/* READMEs have `claude mcp add-json` too. */
const struct command add_json_command = {
    .name = "add-json",
    .is_hidden = true,
    .run = command_add,
    .flags = flags,
    .prepare_words = arguments_mark_command,
    .fewest_arguments = 2,
    .most_arguments = 2,
};
