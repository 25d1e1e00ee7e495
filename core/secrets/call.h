/* One call of a manager's program. */
#pragma once

#include "core/secrets/secret.h"
#include "core/system/child.h"
#include "core/system/environment.h"

enum { LIMIT_SECRET_BYTES = 60000 };

/* Who is asking. */
struct caller {
    const struct environment *environment;
    struct table secret_names; /* of variables that no manager may see, whatever they look like */
    bool has_terminal;
};

struct call {
    const struct secret *secret;
    const char *program;
    struct child *child; /* NULL until it has started */
    double deadline;
    size_t relayed; /* how much of its stderr the terminal has had */
    bool is_over;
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
