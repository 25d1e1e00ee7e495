/* Work that must not stop half-way, whatever happens to the process that wants it done. */
#pragma once

#include "core/base/text.h"

struct detached_work {
    struct text (*run)(void *context); /* gives its result, which is not empty */
    void *context;
    double patience_seconds; /* how long the caller waits; the work goes on after that */
    unsigned limit_seconds;  /* when the work is ended */
    bool needs_terminal;
};

/*
 * Runs it in a forked process that is no child of ours and blocks signals, so that it outlives even
 * a SIGKILL of our whole process tree. That process shares our locks. Fails with -ETIMEDOUT, with
 * -EPIPE if the work ended without a result, or with the errno of a failed start.
 */
int run_detached(const struct detached_work *work, struct text *result);
