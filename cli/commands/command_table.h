/* The commands. Each is described in its own file, and has one row in command_table.c. */
#pragma once

#include <stdint.h>

#include "cli/places.h"

#define ANY_NUMBER SIZE_MAX

/* How a command's memory, which may hold secrets, is shielded. */
enum shielding {
    SHIELD_FULLY,      /* no core dump, and no ptrace */
    SHIELD_UNTIL_EXEC, /* no RLIMIT_CORE, which the program that it becomes would inherit */
    SHIELD_NOTHING,    /* the daemon must be able to read its environment in /proc */
};

/* Dispatch and completion come from this. The help is in cli/help.txt. */
struct command {
    const char *name; /* one word, or a group's and its own */
    bool is_hidden;   /* an alias, or a command for our own scripts, which is never suggested */
    enum exit_status (*run)(const struct invocation *invocation);
    const struct flag *flags; /* NULL if it has only --help */
    /* If given, this may change the words before they are parsed. False after a message. */
    bool (*prepare_words)(const flag_list *flags, string_list *words);
    size_t fewest_arguments, most_arguments;
    completer *complete;        /* for its arguments; NULL offers files */
    bool flags_end_at_argument; /* the arguments are another program's command line */
    bool skips_revival;         /* a dead or outdated mount is not replaced before it runs */
    enum shielding shielding;
};

/* A group's commands stand together. Ends with NULL. */
extern const struct command *const commands[];
extern const struct command mount_command, run_command;

/* Returns NULL if there is none. */
const struct command *command_named(const char *name);

/* The second words of a group's visible commands, or with NULL, all the first words. */
string_list command_names(const char *group);

/* Its table, and last --help, which sets `wants_help`. */
flag_list command_flags(const struct command *command, bool *wants_help);

/* Runs another command as if these words had been typed, and outlives its failure. */
bool command_call(const struct invocation *invocation, const char *const *words);

/* For a start under a client's name: the arguments are that client's command line. */
enum exit_status run_as_shim(const struct invocation *invocation);

/*
 * For the first folder rule. `import --link` leaves a remote entry with a header helper or a login
 * to its client, which would now give every folder that one account.
 */
void import_unlinked_remotes(const struct invocation *given);
