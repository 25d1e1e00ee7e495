/* The git checkout around a folder, told from its files without running git. */
#pragma once

#include "core/state/files.h"

struct checkout {
    const char *root; /* Outside git, it is the folder itself. */
    const char *main; /* It is a linked worktree's main checkout, or else `root`. */
    /* If the git folder is not MAIN/.git, all of its worktrees have this name in common. */
    const char *family;
    bool is_known_to_family; /* The git folder names this checkout, so it is not forged. */
};

/* Takes a canonical folder, and gives canonical ones. */
struct checkout checkout_around(const char *folder, struct files *files);

/* Gives the place in the main checkout that corresponds to a path in this one. */
const char *checkout_in_main(struct checkout checkout, const char *path);

/* Gives that place under `family`, or NULL if there is no family. */
const char *checkout_in_family(struct checkout checkout, const char *path);
