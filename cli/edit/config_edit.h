/* The home folder, for a command that edits it. One such command works at a time. */
#pragma once

#include "cli/places.h"
#include "core/edit/edit.h"
#include "core/resolve/resolve.h"

struct home {
    const struct invocation *invocation;
    struct store store;
    const char *user_home;
    struct result *result;     /* for the profile that is edited, as it was at the start */
    struct saved_file *own;    /* that profile's mcpconf.yaml */
    struct saved_file *main;   /* the home folder's, with the folder rules; perhaps the same */
    struct saved_file secrets; /* the profile's .env */
};

enum home_use {
    HOME_FOR_HERE = 1 << 0,      /* folder rules choose the profile */
    HOME_TO_EDIT = 1 << 1,       /* it is locked */
    HOME_MAKES_PROFILE = 1 << 2, /* a --profile may be new */
};

/* False after a message. */
bool home_open(const struct invocation *invocation, unsigned use, struct home *home);

/* The git root around the current directory, or of a worktree its main checkout's; else the
 * directory. */
const char *home_here(const struct home *home);

/* The key of that folder's rule. */
const char *home_rule_key(struct home *home, const char *folder);

/* Both say what is wrong, and then fail. A check writes nothing. */
enum exit_status home_check(struct home *home);
enum exit_status home_save(struct home *home);

/* With ~ for the user's home. */
const char *home_label(const struct home *home, const char *path);

/* Says that a file could not be changed. Returns STATUS_FAILED. */
enum exit_status complain_of_file(const char *path, struct fault fault);
