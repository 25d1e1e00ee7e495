/* An upstream that is a child process, with one message on each line of its stdin and stdout. */
#pragma once

#include "core/config/redactor.h"
#include "core/system/child.h"
#include "core/http/bytes.h"
#include "core/relay/upstream.h"

struct local_settings {
    struct child_plan process; /* it stays in our process group, as it would after an exec */
    size_t limit;              /* on one message */
    const struct redactor *redactor;
    struct bytes *errors; /* gets the end of its stderr; NULL lets it write to ours */
};

/*
 * Fails with the negative errno of exec(). The caller must ignore SIGPIPE. The process is killed
 * when the arena ends, or when this process does.
 */
int local_open(const struct local_settings *settings, struct upstream **upstream);

/* Explains an error of local_open(). */
struct fault local_why_not_started(const struct local_settings *settings, int error);

/* Like "it exited with 1", for one that has ended. */
struct failure local_ending(const struct upstream *upstream);
