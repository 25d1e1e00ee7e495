/* From a command line to a command, or to help. */
#include <errno.h>

#include "cli/mounting.h"
#include "cli/commands/command_table.h"
#include "cli/memory.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/clients/known_clients.h"
#include "core/system/child.h"
#include "core/system/own_program.h"

enum { NAMES_PER_LINE = 11 };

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
    struct table paragraphs = {0};
    if (!group)
        fputs("One MCP config for every client, resolved for each session as it is read.\n\n",
              stream);
    fputs("Usage:\n", stream);
    for (const struct command *const *command = commands; *command; command++) {
        if (!(*command)->summary || (group && !text_is(command_group(*command), group)))
            continue;
        print_usage(stream, *command);
        const flag_list flags = flags_of((*command)->flags);
        FOR_EACH(flag, &flags)
            if (flag->help)
                table_put(&paragraphs, text_of(flag->help), flag->help);
    }
    if (!group)
        fputs("  mcpconf --help | --version\n", stream);
    for (void *at = table_first(&paragraphs); at; at = table_next(&paragraphs, at))
        fprintf(stream, "\n%s", (const char *)table_value(at));
}

/* The whole help is a hundred lines, which is too much for someone who only typed the name. */
static void print_overview(void)
{
    const string_list names = command_names(NULL);
    fputs("One MCP config for every client. The folder decides which account is used.\n\n"
          "Usage: mcpconf COMMAND ...\n"
          "  mcpconf import --link                 move your clients' servers in\n"
          "  mcpconf use work ~/work --isolated    give a folder other credentials\n"
          "  mcpconf check                         see that each server answers\n"
          "  mcpconf eject                         give the clients their servers back\n\n"
          "The commands are:",
          stderr);
    for (size_t i = 0; i < names.count; i++)
        fprintf(stderr, "%s%s", i % NAMES_PER_LINE ? " " : "\n  ", names.items[i]);
    fputs("\n\n`mcpconf COMMAND --help` describes one, and `mcpconf --help` all.\n", stderr);
}

static enum exit_status wrong_usage(const struct command *command)
{
    fputs("Usage:\n", stderr);
    print_usage(stderr, command);
    return STATUS_USAGE;
}

/* False after a message. */
static bool look_around(struct invocation *invocation)
{
    *invocation = (struct invocation){.process.environment = environment_of_this_process()};
    if (process_directory(0, &invocation->process.directory) == 0)
        invocation->program = own_program_path(invocation->process.directory);
    if (invocation->program)
        return true;
    complain("cannot tell the current directory; is /proc mounted?");
    return false;
}

static enum exit_status invoke_as_shim(int count, char **words)
{
    struct invocation invocation;
    if (!look_around(&invocation))
        return STATUS_FAILED;
    string_list_add(&invocation.arguments, text_string(path_basename(words[0])));
    for (int i = 1; i < count; i++)
        string_list_add(&invocation.arguments, words[i]);
    return run_as_shim(&invocation);
}

static enum exit_status invoke(const struct command *command, int count, char **words)
{
    struct invocation invocation;
    if (!look_around(&invocation))
        return STATUS_FAILED;
    bool wants_help = false;
    const flag_list flags = command_flags(command, &wants_help);
    string_list line = {(const char **)words, (size_t)count};
    if (command->prepare_words && !command->prepare_words(&flags, &line))
        return wrong_usage(command);
    if (!flags_parse(&flags, command->flags_end_at_argument, (int)line.count, (char **)line.items,
                     &invocation))
        return wrong_usage(command);
    if (wants_help) {
        print_help(stdout, text_string(command_group(command)));
        return STATUS_OK;
    }
    if (invocation.arguments.count < command->fewest_arguments ||
        invocation.arguments.count > command->most_arguments) {
        complain("%s: too %s arguments", command->name,
                 invocation.arguments.count < command->fewest_arguments ? "few" : "many");
        return wrong_usage(command);
    }
    if (command->shielding == SHIELD_FULLY)
        forbid_core_dumps();
    if (command->shielding == SHIELD_UNTIL_EXEC)
        forbid_attaching();
    if (!command->skips_revival)
        automount_revive(&invocation);
    return command->run(&invocation);
}

static bool asks_for_help(const char *word)
{
    return is_one_of(word, (const char *const[]){"--help", "-h", "help", NULL});
}

/* A group's name, such as "session", with none of its commands after it. */
static enum exit_status help_with_group(const char *group, const char *next)
{
    if (next && asks_for_help(next)) {
        print_help(stdout, group);
        return STATUS_OK;
    }
    const string_list names = command_names(group);
    if (next)
        complain("there is no command \"%s %s\"%s", group, next, did_you_mean(next, &names));
    print_help(stderr, group);
    return STATUS_USAGE;
}

static enum exit_status refuse_unknown(const char *word)
{
    static const char *const synonyms[][2] = {{"list", "ls"},   {"remove", "rm"},
                                              {"delete", "rm"}, {"umount", "unmount"},
                                              {"get", "show"},  {"mv", "rename"}};
    const string_list names = command_names(NULL);
    const char *near = did_you_mean(word, &names);
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        near = strcmp(word, synonyms[i][0]) == 0 ? did_you_mean(synonyms[i][1], &names) : near;
    if (!near[0] && program_find(word))
        return complain_of_usage(
            "there is no command \"%s\"; to start that program: mcpconf run -- %s", word, word);
    return complain_of_usage("there is no command \"%s\"%s", word,
                             near[0] ? near : "; `mcpconf --help` lists them");
}

/* mount.fuse3 calls us as: mcpconf SOURCE DIR -o OPTIONS. A mistyped command may look the same. */
static bool is_call_of_mount_helper(int count, char **words)
{
    if (count != 5 || strcmp(words[3], "-o") != 0)
        return false;
    /* It always passes suid or nosuid. */
    return strstr(words[4], "suid") || is_one_of(words[1], NAMES("mcpconf", "none"));
}

static enum exit_status dispatch(int count, char **words)
{
    if (count > 0 && client_for_program(words[0]))
        return invoke_as_shim(count, words);
    if (count < 2) {
        print_overview();
        return STATUS_USAGE;
    }
    const char *first = words[1], *second = words[2];
    const struct command *command = command_named(first);
    if (command && !strchr(first, ' '))
        return invoke(command, count - 1, words + 1);
    command = second ? command_named(format("%s %s", first, second)) : NULL;
    if (command)
        return invoke(command, count - 2, words + 2);
    if (command_is_group(first))
        return help_with_group(first, second);

    if (asks_for_help(first)) {
        print_help(stdout, NULL);
        return STATUS_OK;
    }
    if (!second && strcmp(first, "--version") == 0) {
        puts("mcpconf " MCPCONF_VERSION);
        return STATUS_OK;
    }
    if (is_call_of_mount_helper(count, words))
        return invoke(&mount_command, count - 1, words + 1);
    return refuse_unknown(first);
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
