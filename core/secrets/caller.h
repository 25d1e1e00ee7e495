/* Who asks for a secret, and how much of that caller's environment a manager's program gets. */
#pragma once

#include "core/secrets/declaration.h"

struct caller {
    const struct environment *environment;
    struct table secret_names; /* of variables that no manager may see, whatever they look like */
    bool has_terminal;
};

/* The caller's variables, without the secrets that this manager has no use for. */
struct environment manager_environment(const struct caller *caller, const struct secret *secret);

/*
 * A digest of all that could make the manager answer for another account. Callers share a cached
 * value only if theirs are equal.
 */
const char *caller_digest(const struct caller *caller, const struct secret *secret);
