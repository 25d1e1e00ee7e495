/* The git checkout around a folder, told from its files without running git. */
#pragma once

#include "core/state/files.h"

struct checkout {
    const char *root; /* Outside git, it is the folder itself. */
    const char *main; /* It is a linked worktree's main checkout, or else `root`. */
    /*
     * A bare repository and a submodule have no MAIN/.git. Their worktrees have in common only the
     * folder `worktrees` in the git folder, which is this. It is NULL for any other checkout.
     */
    const char *family;
    bool is_known_to_family; /* The git folder names this checkout, so it is not forged. */
};

/* Takes a canonical folder, and gives canonical ones. */
struct checkout checkout_around(const char *folder, struct files *files);

/* The folder that stands for the whole repository: a worktree's main checkout, if it has one. */
const char *checkout_project(struct checkout checkout);

/* Gives the place in the main checkout that corresponds to a path in this one. */
const char *checkout_in_main(struct checkout checkout, const char *path);

/* Gives that place under `family`, or NULL if there is no family. */
const char *checkout_in_family(struct checkout checkout, const char *path);

/* The git folder that has the config of the checkout at this root, or NULL outside git. */
const char *checkout_git_folder(const char *root, struct files *files);

/* The URL of the remote `origin`, as written and after any `insteadOf`. Empty if there is none. */
text_list git_config_origin(const char *git_folder, const struct environment *environment,
                            struct files *files);
