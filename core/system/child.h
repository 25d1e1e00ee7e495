/*
 * Finding programs, and the one way to run them: beside us as a child, or in our place. Failure is
 * a negative errno.
 */
#pragma once

#include <sys/types.h>

#include "core/base/text.h"
#include "core/system/clock.h"

struct program_search {
    const char *path; /* the value of PATH; NULL for the usual folders */
    /* PATH's relative folders start here. NULL is our own directory. */
    const char *directory;
    bool (*rejects)(const char *path); /* If given, the search passes over what it rejects. */
    /* Failing all else, take a file that cannot be run, so that exec() says why. */
    bool takes_unexecutable;
};

/* The first executable file of that name, or NULL. A name with a slash is returned as it is. */
const char *program_search(const char *name, struct program_search search);

/* This is program_search() on our own PATH. */
const char *program_find(const char *name);

/* What one of a child's standard streams is connected to. */
enum child_stream {
    STREAM_NONE,     /* /dev/null */
    STREAM_OURS,     /* the same stream of this process */
    STREAM_PIPE,     /* a pipe, whose other end is in struct child and does not block */
    STREAM_SOCKET,   /* like a pipe, but child_send() can write to it with no SIGPIPE */
    STREAM_TERMINAL, /* our terminal, even if our own streams are redirected */
};

typedef VECTOR(int) fd_list;

struct child_plan {
    string_list argv;
    string_list environment; /* NAME=value; its PATH is the one that is searched */
    const char *directory;   /* NULL for ours */
    const char *program;     /* NULL if argv[0] names it */

    /* The rest is not for child_become(). */
    enum child_stream input, output, errors;
    fd_list inherited; /* descriptors above stderr that it gets under the same numbers */
    bool shares_group; /* Otherwise it has a session of its own, and cannot open our terminal. */
    bool dies_with_us; /* It is killed when this process ends, even by SIGKILL. */
};

struct child {
    pid_t pid;                              /* 0 once it is reaped */
    pid_t group;                            /* its process group, or 0 if it is in ours */
    int exit_signal, input, output, errors; /* its pidfd and our ends of its streams, or -1 */
    int kill_switch[2];                     /* a pipe, for `dies_with_us` */
    struct buffer out, err;                 /* what children_wait_until() has read */
    int status;                             /* as from waitpid() */
};

/* Whether the program's file exists, since exec() says ENOENT for a missing interpreter too. */
bool child_program_exists(const struct child_plan *plan);

/* Replaces this process, which keeps its streams and its session. Returns only on failure. */
int child_become(const struct child_plan *plan);

/*
 * The child inherits none of the signals that we block or ignore, and no other descriptors than the
 * plan's. If it still runs when the arena ends, it is killed with all that it has started.
 */
int child_start(const struct child_plan *plan, struct child **child);

/*
 * Starts the child and waits for its end, for so many seconds or with WAIT_FOR_EVER. Fails with
 * -ETIMEDOUT after killing it.
 */
int child_run(const struct child_plan *plan, double seconds, struct child **child);

/* Leaves it running past the end of the arena. */
void child_detach(struct child *child);

enum { MOST_CHILDREN = 64 };

/* Waits until any of them has output or ends, or until the deadline. It reads and reaps. */
void children_wait_until(struct child *const *children, size_t count, double deadline);

/* Writes all of the text and closes its stdin, unless it stops reading or the deadline passes. */
void child_send(struct child *child, struct text text, double deadline);

/* Takes the status of a child that has ended, and closes its streams. */
void child_reap(struct child *child);

/* Kills a child that still runs, with all that it has started, and reaps it. */
void child_kill(struct child *child);

/* Like "exited with 1" or "was killed by SIGKILL". */
const char *child_ending(int wait_status);

/*
 * fork(), for work that runs no other program. The child gets the writing end of a new pipe in
 * `*end`, and the parent the reading end.
 */
pid_t fork_with_pipe(int *end);

/* Whether this process could prompt: it has a terminal, and is in its foreground. */
bool has_terminal(void);

/*
 * Gives the path by which shims, launch files and linked entries should name this program. Nix,
 * Homebrew and mise keep each version in a folder of its own, with a link to the current one, and
 * only that link outlasts an upgrade. So this gives the link by which the program was started, or
 * the one that PATH finds, and only failing both the file itself. The path is absolute. It is NULL
 * if /proc does not tell.
 */
const char *own_program_path(const char *directory);
