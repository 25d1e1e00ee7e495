/* The git checkout around a folder, told from its files without running git. */
#pragma once

#include "core/files/files.h"

struct checkout {
    const char *root; /* outside git, the folder itself */
    const char *main; /* the main checkout of a linked worktree; else the same as root */
    /* Where the git folder is no MAIN/.git, a name that all of its worktrees have in common. */
    const char *family;
    bool is_known_to_family; /* the git folder names this checkout, so it is no forgery */
};

/* Takes a canonical folder, and gives canonical ones. */
struct checkout checkout_around(const char *folder, struct files *files);

/* The place in the main checkout that corresponds to a path in this one. */
const char *checkout_in_main(struct checkout checkout, const char *path);

/* Likewise under the family's name; NULL if there is none. */
const char *checkout_in_family(struct checkout checkout, const char *path);
