/*
 * Where `exec --for` stands. An entry in a client's own file names no folder and no session, so
 * both are found anew at each start.
 */
#pragma once

#include "cli/options.h"

struct linked_start {
    struct invocation invocation; /* with the session, or else the settings, that it has found */
    const char *fallback_profile; /* its --profile */
    bool lacks_folder; /* It was started in the home folder or in /, as desktop apps do. */
};

struct linked_start linked_start_locate(const struct invocation *invocation);

/* For one that lacks a folder: in one of the client's roots, or with NULL in the home folder. */
struct invocation linked_start_in(const struct linked_start *start, const char *root);

/* Returns a sentence if these roots have different profiles, and else NULL. */
const char *linked_start_clash(const struct linked_start *start, const string_list *roots);
