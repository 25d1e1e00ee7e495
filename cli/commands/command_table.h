/* The commands. Each is described in its own file, and has one row in table.c. */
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

/* Dispatch, help and completion all come from this. */
struct command {
    const char *name;     /* one word, or a group's and its own */
    const char *synopsis; /* what follows the name */
    const char *summary;  /* NULL hides the command: an alias, or one for our own scripts */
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

/* In the order of --help. Ends with NULL. */
extern const struct command *const commands[];
extern const struct command mount_command, run_command;

/* Returns NULL if there is none. */
const struct command *command_named(const char *name);

/* The first word of its name. */
struct text command_group(const struct command *command);
bool command_is_group(const char *word);

/* The second words of a group's visible commands, or with NULL, all the first words. */
string_list command_names(const char *group);

/* Its table, and last --help, which sets `wants_help`. */
flag_list command_flags(const struct command *command, bool *wants_help);

/* For a start under a client's name: the arguments are that client's command line. */
enum exit_status run_as_shim(const struct invocation *invocation);
