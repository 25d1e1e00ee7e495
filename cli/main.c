/* The table of commands, which drives both dispatch and help. */
#include <errno.h>
#include <limits.h>

#include "cli/commands.h"
#include "cli/secrecy.h"

enum { ANY_NUMBER = INT_MAX };

static const struct command {
    const char *name; /* one word or two */
    enum exit_status (*run)(const struct invocation *invocation);
    unsigned flags;
    size_t fewest_arguments, most_arguments;
    const char *synopsis;
    const char *summary; /* NULL for one that only our own scripts call */
} commands[] = {
    {"run", command_run, FLAG_SESSION | FLAG_CWD | FLAGS_INPUTS | FLAGS_END_AT_COMMAND, 1,
     ANY_NUMBER, "[--session ID] [--cwd DIR] [INPUTS] -- COMMAND...",
     "start a client in a session of its own; {mcp} becomes its config's path"},
    {"explain", command_explain, FLAG_SESSION | FLAG_CWD | FLAG_JSON | FLAG_STRICT | FLAGS_INPUTS,
     0, 0, "[--session ID] [--cwd DIR] [--json] [--strict] [INPUTS]",
     "show the problems, and where each value comes from"},
    {"render", command_render, FLAG_SESSION | FLAG_CWD | FLAG_CLIENT | FLAG_REDACT | FLAGS_INPUTS,
     0, 0, "[--session ID] [--cwd DIR] [--client NAME] [--redact] [INPUTS]",
     "print the resolved config, or that for claude, codex, gemini, opencode or vscode"},
    {"trust", command_trust, FLAG_REVOKE, 0, 1, "[--revoke] [DIR]",
     "show what a project file would do, and approve it"},
    {"mount", command_mount, FLAG_FOREGROUND | FLAG_OPTION | FLAG_SESSION | FLAGS_INPUTS, 0, 1,
     "[DIR] [-f] [-o OPT] [--session ID] [INPUTS]",
     "mount all sessions, or one read-only; -f stays in the foreground"},
    {"unmount", command_unmount, 0, 0, 1, "[DIR]", "unmount; the sessions stay stored"},
    {"session set", command_session_set,
     FLAG_CWD | FLAG_OVERRIDE | FLAG_PROFILE | FLAG_SOURCE | FLAG_ENV_FILE, 1, 1,
     "ID [--cwd DIR] [--override DIR] [--profile NAME] [--source FILE]... [--env-file FILE]...",
     "make or change a session; an empty value clears a setting"},
    {"session rm", command_session_rm, 0, 1, 1, "ID", "end a session"},
    {"session ls", command_session_ls, FLAG_JSON, 0, 0, "[--json]", "list the sessions"},
    {"path", command_path, 0, 0, 1, "[ID]", "print the path of a session's mcp.json, or of self's"},
    {"hook bash", command_hook_bash, 0, 0, 1, "[ID]", "print code that makes a session follow cd"},
    {"hook zsh", command_hook_zsh, 0, 0, 1, "[ID]", "the same for zsh"},
    {"hook fish", command_hook_fish, 0, 0, 1, "[ID]", "the same for fish"},
    {"hook event", command_hook_event, 0, 0, 0, "",
     "record an agent's directory from JSON on stdin"},
    {"doctor", command_doctor, 0, 0, 0, "", "check this machine, and say how to mend it"},
    {"hook attach", command_hook_attach, 0, 1, 2, "PID [ID]"},
    {"hook profiles", command_profiles, 0, 0, 0, ""},
};

#define FOR_EACH_COMMAND(command)                                                                  \
    for (const struct command *command = commands; (command) < commands + COUNT_OF(commands);      \
         (command)++)

static bool is_in_group(const struct command *command, const char *group)
{
    return text_is((struct text){command->name, strcspn(command->name, " ")}, group);
}

static void print_usage(FILE *stream, const struct command *command)
{
    fprintf(stream, "  mcpconf %s%s%s\n", command->name, command->synopsis[0] ? " " : "",
            command->synopsis);
    if (command->summary)
        fprintf(stream, "      %s\n", command->summary);
}

/* For one group of commands, or for all. */
static void print_help(FILE *stream, const char *group)
{
    unsigned flags = 0;
    if (!group)
        fputs("One MCP config for every client, resolved for each session as it is read.\n\n",
              stream);
    fputs("Usage:\n", stream);
    FOR_EACH_COMMAND(command)
    if (command->summary && (!group || is_in_group(command, group))) {
        print_usage(stream, command);
        flags |= command->flags;
    }
    if (!group)
        fputs("  mcpconf --help | --version\n", stream);
    if (flags & FLAG_NO_ENV)
        fputs("\nINPUTS:\n"
              "  --profile NAME    use this profile's config and secrets\n"
              "  --source FILE     use this config instead (repeats; later ones win)\n"
              "  --env-file FILE   add this secret file (repeats; later ones win)\n"
              "  --no-env          keep references from falling back to the environment\n",
              stream);
}

static enum exit_status wrong_usage(const struct command *command)
{
    fputs("Usage:\n", stderr);
    print_usage(stderr, command);
    return STATUS_USAGE;
}

static enum exit_status invoke(const struct command *command, int count, char **words)
{
    struct invocation invocation = {.surroundings.environment = environment_of_this_process()};
    if (process_directory(0, &invocation.surroundings.directory) < 0)
        return complain("cannot tell the current directory; is /proc mounted?");
    if (!options_parse(count, words, command->flags, &invocation))
        return wrong_usage(command);
    if (invocation.given & FLAG_HELP) {
        print_help(stdout, text_string((struct text){command->name, strcspn(command->name, " ")}));
        return STATUS_OK;
    }
    if (invocation.arguments.count < command->fewest_arguments ||
        invocation.arguments.count > command->most_arguments) {
        complain("%s: too %s arguments", command->name,
                 invocation.arguments.count < command->fewest_arguments ? "few" : "many");
        return wrong_usage(command);
    }
    /* The daemon reads the environment of `run` from /proc, and its command inherits limits. */
    if (command->run != command_run)
        forbid_core_dumps();
    return command->run(&invocation);
}

static bool asks_for_help(const char *word)
{
    return word && is_one_of(word, (const char *const[]){"--help", "-h", "help", NULL});
}

static enum exit_status dispatch(int count, char **words)
{
    const char *group = NULL;
    FOR_EACH_COMMAND(command)
    {
        if (count < 2 || !is_in_group(command, words[1]))
            continue;
        group = words[1];
        const char *second = strchr(command->name, ' ');
        if (!second)
            return invoke(command, count - 1, words + 1);
        if (count > 2 && strcmp(second + 1, words[2]) == 0)
            return invoke(command, count - 2, words + 2);
    }
    if (count > 1 && asks_for_help(words[group ? 2 : 1])) {
        print_help(stdout, group);
        return STATUS_OK;
    }
    if (count == 2 && strcmp(words[1], "--version") == 0) {
        puts("mcpconf " MCPCONF_VERSION);
        return STATUS_OK;
    }
    /* mount.fuse3 calls us as: mcpconf SOURCE DIR -o OPTIONS */
    if (count == 5 && !group && strcmp(words[3], "-o") == 0)
        return dispatch(count, (char *[]){words[0], "mount", words[2], words[3], words[4], NULL});
    if (count > (group ? 2 : 1))
        complain("there is no command \"%s%s%s\"", words[1], group ? " " : "",
                 group ? words[2] : "");
    print_help(stderr, group);
    return STATUS_USAGE;
}

struct command_line {
    int count;
    char **words;
};

static int run_command_line(void *context)
{
    const struct command_line *line = context;
    const enum exit_status status = dispatch(line->count, line->words);
    if (fflush(stdout) != 0 || ferror(stdout))
        return (int)complain("cannot write the output: %s", strerror(errno));
    return (int)status;
}

int main(int count, char **words)
{
    const int status = arena_run(run_command_line, &(struct command_line){count, words});
    if (status >= 0)
        return status;
    fputs("mcpconf: out of memory, or the inputs are too large\n", stderr);
    return STATUS_FAILED;
}
