/* Gemini CLI. */
#include <strings.h>

#include "core/base/json.h"
#include "core/base/path.h"
#include "core/clients/gemini_family.h"
#include "core/launch/launchers.h"
#include "core/parse/document.h"

static bool recognises(const struct source *source, const struct node *servers)
{
    (void)servers;
    return node_is(node_at(source->root, "mcp/excluded"), NODE_LIST) ||
           node_is(node_at(source->root, "mcp/allowed"), NODE_LIST);
}

/* `gemini mcp disable` writes to a file beside the user's settings. */
static void gather(struct source_reader *reader, const struct node *servers)
{
    reader_add_all(reader, servers);
    const char *path = path_join(path_parent(reader->source->path), "mcp-server-enablement.json");
    struct file file;
    const struct node *switches;
    if (reader->source->is_project || files_read(reader->files, path, &file) < 0 ||
        document_parse(path, file.content, &switches, &(struct fault){0}) < 0)
        return;
    FOR_EACH(entry, &reader->entries)
        FOR_EACH(member, &switches->members)
            (*entry)->is_off |= text_is_any_case(member->key, (*entry)->label) &&
                                text_is(node_text(node_get(member->value, "enabled")), "false");
}

/* It expands $X, ${X} and ${X:-d} in every string, and again in env and headers. */
static bool starts_variable(struct text text, size_t index)
{
    return text.data[index] == '$' && index + 1 < text.size &&
           text_span((struct text){text.data + index + 1, 1}, ASCII_WORD "{") == 1;
}

static const char *escape_once(struct text text, size_t index)
{
    return starts_variable(text, index) ? "${" NEVER_SET ":-$}" : NULL;
}

/* The second pass also drops a backslash before any $. */
static const char *escape_twice(struct text text, size_t index)
{
    if (starts_variable(text, index))
        return "\\${" NEVER_SET ":-$}";
    return index > 0 && text_starts_with(text_after(text, index - 1), "\\$") ? "\\$" : NULL;
}

/* It refuses to pass on variables that change what code a process loads. */
static void note_blocked_variables(const struct translation *translation)
{
    static const char *const blocked[] = {
        "BASH_ENV",
        "CLASSPATH",
        "CORECLR_ENABLE_PROFILING",
        "CORECLR_PROFILER_PATH",
        "DOTNET_STARTUP_HOOKS",
        "ELECTRON_RUN_AS_NODE",
        "ENV",
        "JAVA_TOOL_OPTIONS",
        "LD_AUDIT",
        "LD_DEBUG",
        "LD_LIBRARY_PATH",
        "LD_PRELOAD",
        "LD_PROFILE",
        "NODE_CLI_FLAGS",
        "NODE_OPTIONS",
        "NODE_PATH",
        "PERL5DB",
        "PERL5LIB",
        "PERL5OPT",
        "PYTHONPATH",
        "PYTHONSTARTUP",
        "RUBYLIB",
        "RUBYOPT",
        "_FORCE_NODE_OPTIONS",
        "_JAVA_OPTIONS",
    };
    json_t *env = translation->server.env;
    for (void *at = json_object_iter(env); at; at = json_object_iter_next(env, at))
        for (size_t i = 0; i < COUNT_OF(blocked); i++)
            if (strcasecmp(json_object_iter_key(at), blocked[i]) == 0)
                translation_note(translation,
                                 format("env.%s is not passed on to the server", blocked[i]),
                                 format("start it as: env %s=... COMMAND", blocked[i]));
}

static json_t *translate(const struct translation *translation)
{
    const struct printed_server *server = &translation->server;
    note_blocked_variables(translation);
    json_t *entry = json_object();
    if (server->url)
        entry_set(entry, "type", json_string(server->transport == TRANSPORT_SSE ? "sse" : "http"));
    entry_set(entry, "url", escaped(server->url, escape_once));
    entry_set(entry, "headers", escaped(server->headers, escape_twice));
    entry_set(entry, "command", escaped(server->command, escape_once));
    entry_set(entry, "args", escaped(server->args, escape_once));
    entry_set(entry, "env", escaped(server->env, escape_twice));
    entry_set(entry, "cwd", escaped(server->cwd, escape_once));
    entry_set(entry, "includeTools", escaped(server->only_tools, escape_once));
    entry_set(entry, "excludeTools", escaped(server->without_tools, escape_once));
    entry_set(entry, "timeout", milliseconds(server->timeout_seconds));
    return entry;
}

const struct client gemini_client = {
    .name = "gemini",
    .user_places = USER_PLACES({"GEMINI_CLI_HOME", ".", ".gemini/settings.json"},
                               {"GEMINI_CLI_HOME", ".", ".gemini/settings.json.orig", true}),
    .dialect =
        {
            .file_names = NAMES("/.gemini/settings.json", "/gemini-cli/settings.json",
                                "/gemini-extension.json"),
            .places = NAMES("mcpServers"),
            .syntax = SYNTAX_BARE,
            .keys = gemini_keys,
            .own_keys = gemini_own_keys,
            .recognises = recognises,
            .gather = gather,
            .adapt = gemini_apply_lists,
            .folder_for = gemini_extension_folder,
        },
    .format =
        {
            .file_name = "gemini.json",
            .listing = LISTED_IN_BOTH,
            .is_explained = true,
            .servers_key = "mcpServers",
            .abilities = CAN_CWD | CAN_SSE | CAN_ONLY_TOOLS | CAN_WITHOUT_TOOLS | CAN_TIMEOUT,
            .escape = escape_once,
            .translate = translate,
            .finish = gemini_enable_login,
        },
    .launcher =
        {
            .program = "gemini",
            .value_flags = NAMES("--prompt", "-p", "--prompt-interactive", "-i", "--model", "-m"),
            .worktree_flags = NAMES("--worktree", "-w"),
            .serverless_subcommands = NAMES("extension", "extensions", "gemma", "hook", "hooks",
                                            "models", "skill", "skills", "update"),
            .link_folder = gemini_extensions,
            .plan = plan_gemini,
        },
};
