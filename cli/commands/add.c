#include <unistd.h>

#include "cli/add/arguments.h"
#include "core/link/command_line.h"
#include "cli/add/questions.h"
#include "cli/add/snippet.h"
#include "cli/commands/command_table.h"
#include "cli/edit/importing.h"
#include "cli/edit/secret_value.h"
#include "cli/prompt.h"
#include "core/base/limits.h"
#include "core/system/io.h"

static struct {
    bool here, force;
    const char *store;
    struct server_flags server;
} options;

static enum exit_status read_stdin(const char *name, struct found_file *file)
{
    struct text snippet;
    if (isatty(STDIN_FILENO))
        tell("Paste the snippet, and then press Ctrl-D.");
    const int error = io_read_fd(STDIN_FILENO, LIMIT_INPUT_BYTES, &snippet);
    if (error < 0)
        return complain("cannot read the snippet: %s", strerror(-error));
    return snippet_read(snippet, name, file) ? STATUS_OK : STATUS_FAILED;
}

static bool is_snippet(const char *word)
{
    const struct text text = text_trim(text_of(word));
    return text_is(text, "-") || (text_starts_with(text, "{") && text_contains(text, ":"));
}

static enum exit_status read_servers(const string_list *words, struct found_file *file)
{
    const char *last = words->items[words->count - 1];
    if (words->count > 2 || !is_snippet(last)) {
        json_t *entry =
            arguments_entry(&options.server, (string_list){words->items + 1, words->count - 1});
        if (entry)
            *file = snippet_of_entry(words->items[0], entry);
        return entry ? STATUS_OK : STATUS_USAGE;
    }
    if (options.server.env.count + options.server.headers.count > 0 || options.server.url)
        return complain_of_usage("--env, --header and --url do not go with a snippet");
    const char *name = words->count == 2 ? words->items[0] : NULL;
    if (strcmp(last, "-") == 0)
        return read_stdin(name, file);
    return snippet_read(text_of(last), name, file) ? STATUS_OK : STATUS_FAILED;
}

static bool has_entry_named(const struct found_file *file, struct text name)
{
    FOR_EACH(server, &file->servers)
        if (text_equals(server->entry->name, name))
            return true;
    return false;
}

/* Nobody should answer questions only to hear that the name is taken. */
static bool may_be_refused(const struct result *result, const struct found_file *file)
{
    FOR_EACH(server, &result->servers)
        if (has_entry_named(file, server->entry->name) && !options.force && !options.here)
            return true;
    return false;
}

static void settle(struct questions *questions, struct found_server *server)
{
    struct entry *entry = arena_copy(server->entry, sizeof *entry);
    if (!server->problem)
        server->problem = command_line_mend(&entry->node);
    if (!server->problem)
        server->entry = questions_settle(questions, entry);
}

static void tell_of_servers(const struct config_edit *config, const struct import_plan *plan)
{
    FOR_EACH(server, &plan->servers)
        if (server->from.count > 0)
            say(server->entry ? "Added \"%s\" to %s%s%s." : "\"%s\" is in %s%s%s already.",
                server->name,
                config_label(config, (server->folder ? config->main : config->own)->path),
                server->folder ? ", for " : "",
                server->folder ? config_label(config, server->folder) : "");
}

static enum exit_status save(const struct invocation *invocation, struct found_file *file)
{
    struct config_edit config;
    const struct manager *store;
    if (!config_open(invocation, CONFIG_FOR_HERE | CONFIG_TO_EDIT | CONFIG_MAKES_PROFILE,
                     &config) ||
        !secret_store_choose(&config, options.store, &store))
        return STATUS_FAILED;
    struct import_plan plan = {.keeps_names = true, .replaces = options.force};
    FOR_EACH(server, &file->servers)
        server->folder = options.here ? config_here(&config) : NULL;
    if (!importing_prepare(&config, &plan, &(found_list){file, 1}, store))
        return STATUS_FAILED;
    FOR_EACH(server, &file->servers)
        if (server->problem)
            return complain("cannot add \"%s\": %s", server->entry->label, server->problem);
    if (importing_commit(&config, &plan, store) != STATUS_OK)
        return STATUS_FAILED;
    tell_of_servers(&config, &plan);
    importing_tell_of_secrets(&config, &plan, store);
    return STATUS_OK;
}

static const struct wanted_secret *wanted_as(const struct questions *questions, const char *name)
{
    FOR_EACH(wanted, &questions->secrets)
        if (strcmp(wanted->name, name) == 0)
            return wanted;
    return NULL;
}

/* It asks only in the place of a placeholder, so that a script with a ${NAME} is never held up. */
static enum exit_status supply(const struct invocation *invocation,
                               const struct questions *questions, const struct use *use)
{
    const struct wanted_secret *wanted = wanted_as(questions, use->name);
    bool is_set = false;
    if (wanted && can_ask() &&
        secret_ask(invocation, options.store, use->name, wanted->purpose, &is_set) != STATUS_OK)
        return STATUS_FAILED;
    if (!is_set && use->origin == ORIGIN_UNSET)
        say("%s is %s. Run: %s", use->name, wanted ? "only a placeholder so far" : "not set",
            secret_set_command_line(invocation, use->name));
    return STATUS_OK;
}

static enum exit_status supply_secrets(const struct invocation *invocation,
                                       const struct questions *questions,
                                       const struct server *server, struct table *seen)
{
    FOR_EACH(use, &server->uses) {
        const bool is_blank = use->origin == ORIGIN_DEFAULT && wanted_as(questions, use->name);
        if (!(use->is_missing || is_blank) || table_get(seen, text_of(use->name)))
            continue;
        table_put(seen, text_of(use->name), use);
        if (supply(invocation, questions, use) != STATUS_OK)
            return STATUS_FAILED;
    }
    return STATUS_OK;
}

/* Says what else the new servers need, and asks for their secrets. */
static enum exit_status follow_up(const struct invocation *invocation,
                                  const struct questions *questions, const struct found_file *file)
{
    struct config_edit config;
    if (!config_open(invocation, CONFIG_FOR_HERE, &config))
        return STATUS_FAILED;
    FOR_EACH(sentence, &questions->unanswered)
        say("%s To replace it: mcpconf edit", *sentence);
    FOR_EACH(finding, &config.result->findings.listed[LEVEL_WARNING])
        if (finding->server && has_entry_named(file, text_of(finding->server)) &&
            !text_starts_with(text_of(finding->code), "unset"))
            say("Server \"%s\": %s; %s.", finding->server, finding->message, finding->cure);
    struct table seen = {0};
    FOR_EACH(server, &config.result->servers)
        if (has_entry_named(file, server->entry->name) &&
            supply_secrets(invocation, questions, server, &seen) != STATUS_OK)
            return STATUS_FAILED;
    return STATUS_OK;
}

static enum exit_status command_add(const struct invocation *invocation)
{
    struct found_file file = {0};
    if (!secret_store_named(options.store, &(const struct manager *){0}))
        return STATUS_USAGE;
    enum exit_status status = read_servers(&invocation->arguments, &file);
    if (status != STATUS_OK)
        return status;
    struct config_edit before;
    if (!config_open(invocation, CONFIG_FOR_HERE | CONFIG_MAKES_PROFILE, &before))
        return STATUS_FAILED;
    struct questions questions =
        questions_begin(before.result, can_ask() && !may_be_refused(before.result, &file));
    FOR_EACH(server, &file.servers)
        settle(&questions, server);

    /* Rewinding unlocks the home folder, so that no question holds up another command. */
    const struct arena_mark unlocked = arena_mark();
    status = save(invocation, &file);
    arena_rewind(unlocked);
    return status == STATUS_OK ? follow_up(invocation, &questions, &file) : status;
}

static bool prepare_words(const flag_list *flags, string_list *words)
{
    if (text_is_utf8(text_of(join(words, " "))))
        return arguments_mark_command(flags, words);
    complain("an argument is not UTF-8");
    return false;
}

/* We write nothing into a repository, so a server for the project is one for this folder. */
static bool take_scope(struct invocation *invocation, const char *scope)
{
    (void)invocation;
    options.here |= is_one_of(scope, NAMES("local", "project"));
    if (is_one_of(scope, NAMES("user", "local", "project")))
        return true;
    complain("--scope takes user, local or project");
    return false;
}

static bool complete_scopes(const struct invocation *invocation, string_list *candidates)
{
    (void)invocation;
    *candidates = string_list_of(NAMES("user", "local", "project"));
    return true;
}

static bool complete_transports(const struct invocation *invocation, string_list *candidates)
{
    (void)invocation;
    *candidates = string_list_of(NAMES("stdio", "http", "sse"));
    return true;
}

static const char flags_help[] =
    "FLAGS of add, besides the others of `claude`, `codex` and `gemini mcp add`:\n"
    "  -e, --env K=V          a variable for a local server (repeats)\n"
    "  -H, --header 'K: V'    a header for a remote server (repeats)\n"
    "  -t, --transport TYPE   stdio, http or sse\n"
    "  --here                 only for this repository; the same as --scope local\n"
    "  --force                replace the server of that name\n"
    "  --profile NAME, --store STORE\n";

static const struct flag flags[] = {
    PROFILE_FLAG,
    STORE_FLAG(&options.store),
    {"here", .on = &options.here},
    {"scope", 's', .take = take_scope, .complete = complete_scopes},
    {"force", .on = &options.force, .help = flags_help},
    {"env", 'e', .list = &options.server.env},
    {"header", 'H', .list = &options.server.headers},
    {"url", .value = &options.server.url},
    {"transport", 't', .value = &options.server.transport, .complete = complete_transports},
    {"type", .value = &options.server.transport, .complete = complete_transports},
    {"bearer-token-env-var", .value = &options.server.bearer_variable,
     .complete = complete_secrets},
    {"client-id", .value = &options.server.client_id},
    {"client-secret", .on = &options.server.asks_client_secret},
    {"callback-port", .value = &options.server.callback_port},
    {"oauth-client-id", .value = &options.server.client_id},
    {"oauth-client-secret", .value = &options.server.client_secret},
    {"timeout", .value = &options.server.timeout},
    {"description", .value = &options.server.description},
    {"include-tools", .list = &options.server.include_tools},
    {"exclude-tools", .list = &options.server.exclude_tools},
    {"trust", .on = &options.server.is_trusted},
    {0},
};

const struct command add_command = {
    .name = "add",
    .synopsis = "[FLAGS] NAME [--] COMMAND... | NAME URL | [NAME] JSON | [NAME] -",
    .summary = "add a server as its README gives it; - reads a snippet from stdin",
    .run = command_add,
    .flags = flags,
    .prepare_words = prepare_words,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
};

/* READMEs have `claude mcp add-json` too. */
const struct command add_json_command = {
    .name = "add-json",
    .synopsis = "NAME JSON",
    .run = command_add,
    .flags = flags,
    .prepare_words = prepare_words,
    .fewest_arguments = 2,
    .most_arguments = 2,
};
