/* One call of a manager's program. */
#pragma once

#include "core/secrets/caller.h"
#include "core/system/child.h"

enum { LIMIT_SECRET_BYTES = 60000 };

struct call {
    const struct secret *secret;
    const char *program;
    struct child *child; /* NULL until it has started */
    double deadline;
    size_t relayed; /* how much of its stderr the terminal has had */
    bool is_over;
    bool has_timed_out;
    const char *failure;
};

double call_timeout(const struct caller *caller, const struct secret *secret);

/* The input goes to its stdin, unless its data is NULL. */
struct call call_start(const struct caller *caller, const struct secret *secret, string_list argv,
                       struct text input);

/* After children_wait(): ends the call if its program has ended, floods, or is out of time. */
void call_check(const struct caller *caller, struct call *call);

/* From start to end. */
struct call call_run(const struct caller *caller, const struct secret *secret, string_list argv,
                     struct text input);
