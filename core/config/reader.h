/* Who a process is to `self` and procs/<pid>. */
#pragma once

#include "core/config/request.h"

struct reader {
    pid_t pid;
    bool uses_ancestor; /* the environment and directory are an ancestor's */
    struct process_env process;
};

/* Takes any thread's id. Fails with -ESRCH if it is gone, or is not this user's. */
int reader_inspect(pid_t thread, struct reader *reader);

/* Quicker, for a thread that is known to be this user's. It may leave the directory out. */
int reader_identify(pid_t thread, struct reader *reader);

/* The session that the reader is in, or NULL. */
const char *reader_session(const struct reader *reader, const struct state *state);
