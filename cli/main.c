/* From a command line to a command, or to help. */
#include <errno.h>

#include "cli/commands/command_table.h"
#include "cli/help.h"
#include "cli/mounting.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/clients/known_clients.h"
#include "core/system/child.h"
#include "core/system/process.h"

static enum exit_status wrong_usage(const struct command *command)
{
    print_usage(command->name);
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
        print_help(stdout, command->name);
        return STATUS_OK;
    }
    if (invocation.arguments.count < command->fewest_arguments ||
        invocation.arguments.count > command->most_arguments) {
        complain("%s: too %s arguments", command->name,
                 invocation.arguments.count < command->fewest_arguments ? "few" : "many");
        return wrong_usage(command);
    }
    if (command->shielding == SHIELD_FULLY)
        limit_core_size_to_zero();
    if (command->shielding != SHIELD_NOTHING)
        forbid_attaching();
    if (!command->skips_revival)
        automount_revive(&invocation);
    return final_status(command->run(&invocation));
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
    tell("Usage: mcpconf %s %s ...", group, join(&names, "|"));
    tell("`mcpconf %s --help` explains them.", group);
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
        print_overview(stderr, false);
        return STATUS_USAGE;
    }
    const char *first = words[1], *second = words[2];
    const struct command *command = command_named(first);
    if (command && !strchr(first, ' '))
        return invoke(command, count - 1, words + 1);
    command = second ? command_named(format("%s %s", first, second)) : NULL;
    if (command)
        return invoke(command, count - 2, words + 2);
    if (command_names(first).count > 0)
        return help_with_group(first, second);

    if (asks_for_help(first)) {
        if (second && (command_named(second) || command_names(second).count > 0))
            print_help(stdout, second);
        else
            print_overview(stdout, true);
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
