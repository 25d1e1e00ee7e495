/* One call of a manager's program, and what it may see of its caller's environment. */
#pragma once

#include "core/secrets/declaration.h"
#include "core/system/child.h"

/* Who asks for a secret. A manager's program gets a part of this environment. */
struct caller {
    const struct environment *environment;
    struct table secret_names; /* the variables that no manager may see, whatever they look like */
    bool has_terminal;
};

/*
 * A digest of all that could make the manager answer for another account. Callers share a cached
 * value only if theirs are equal.
 */
const char *caller_digest(const struct caller *caller, const struct secret *secret);

enum { LIMIT_SECRET_BYTES = 60000 };

/* A call of a manager's program. Once it is over, it has a failure, or output in `child`. */
struct call {
    const struct secret *secret;
    const char *program;
    struct child *child;
    double deadline;
    size_t relayed; /* how much of its stderr the terminal has had */
    bool is_over;
    bool has_timed_out;
    const char *failure;
};

/* Gives the seconds that the program may take, which are more if a user could be prompted. */
double call_timeout(const struct caller *caller, const struct secret *secret);

/* The input goes to its stdin, unless its data is NULL. */
struct call call_start(const struct caller *caller, const struct secret *secret, string_list argv,
                       struct text input);

/*
 * Call this after children_wait_until(). It ends the call if the program has ended, prints too much
 * or is out of time.
 */
void call_check(const struct caller *caller, struct call *call);

/* Starts the call, and waits until it is over. */
struct call call_run(const struct caller *caller, const struct secret *secret, string_list argv,
                     struct text input);
