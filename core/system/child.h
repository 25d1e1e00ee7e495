/* Finding other programs, and running them beside us or in our place. Failure is a negative errno.
 */
#pragma once

#include <spawn.h>
#include <stdint.h>
#include <sys/types.h>

#include "core/base/text.h"

struct program_search {
    const char *path;                  /* the value of PATH; NULL for the usual folders */
    const char *directory;             /* that its relative folders start from; NULL for ours */
    bool (*rejects)(const char *path); /* may be NULL */
    bool takes_unexecutable;           /* if nothing better is found, so that exec() says why */
};

/* The first executable file of that name, or NULL. A name with a slash is returned as it is. */
const char *program_search(const char *name, struct program_search search);

/* The same on our own PATH. */
const char *program_find(const char *name);

struct child_plan {
    string_list argv;
    string_list environment; /* NAME=value; its PATH is the one that is searched */
    const char *directory;   /* NULL for ours */
    bool shares_terminal;    /* else it has a session of its own, and cannot open one */
    bool has_input;          /* stdin is a socket; else the terminal if shared, or nothing */
    const char *program;     /* NULL if argv[0] names it */
    bool dies_with_us;       /* even by SIGKILL; only for one with a session of its own */
};

struct child {
    pid_t pid;                              /* 0 once it is reaped */
    pid_t group;                            /* if it has one of its own */
    int exit_signal, input, output, errors; /* descriptors, or -1 */
    int kill_switch[2];                     /* a pipe, for `dies_with_us` */
    struct buffer out, err;
    int status; /* as from waitpid() */
};

/* For a program that inherits none of the signals that we block or ignore. */
void child_attributes_init(posix_spawnattr_t *attributes, short flags);

/* Tells a missing interpreter from a missing program, for both of which exec() says ENOENT. */
bool child_program_exists(const struct child_plan *plan);

/* Replaces this process, which keeps its streams and its session. Returns only on failure. */
int child_become(const struct child_plan *plan);

/* Its output is gathered in memory. It is killed with the arena at the latest, with its children.
 */
int child_start(const struct child_plan *plan, struct child **child);

enum { MOST_CHILDREN = 64 };

/* Waits until any of them has output or ends, or the time is up. Takes NULL items. */
void children_wait(struct child *const *children, size_t count, double seconds);

/* Writes all of the text, unless the child stops reading or the time is up. */
int child_send(struct child *child, struct text text, double seconds);
void child_close_input(struct child *child);

void child_kill(struct child *child);

/* Like "exited with 1" or "was killed by SIGKILL". */
const char *child_ending(const struct child *child);

/* Seconds on a clock that also counts the time that the machine sleeps. */
double clock_seconds(void);

/* Seconds since 1970, for a time that is stored. */
int64_t clock_date(void);

/* Whether this process could prompt: it has a terminal, and is in its foreground. */
bool has_terminal(void);
