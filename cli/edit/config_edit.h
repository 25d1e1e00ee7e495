/* The home folder, for a command that edits it. One such command works at a time. */
#pragma once

#include "cli/places.h"
#include "core/edit/document_edit.h"
#include "core/resolve/resolve.h"

struct config_edit {
    const struct invocation *invocation;
    struct state state;
    const char *user_home;
    struct result *result;     /* for the profile that is edited, as it was at the start */
    struct saved_file *own;    /* that profile's mcpconf.yaml */
    struct saved_file *main;   /* the home folder's, with the folder rules; perhaps the same */
    struct saved_file secrets; /* the profile's .env */
};

enum config_use {
    CONFIG_FOR_HERE = 1 << 0,      /* folder rules choose the profile */
    CONFIG_TO_EDIT = 1 << 1,       /* it is locked */
    CONFIG_MAKES_PROFILE = 1 << 2, /* a --profile may be new, and config_save() makes its folder */
    CONFIG_TO_ASK = 1 << 3,        /* it is locked only to mend what a killed command has left */
};

/* False after a message. */
bool config_open(const struct invocation *invocation, unsigned use, struct config_edit *config);

/* Locks a config that was opened without CONFIG_TO_EDIT. False, after a message, if it has changed.
 */
bool config_lock_late(struct config_edit *config);

/* The git root around the current directory, or of a worktree its main checkout's; else the
 * directory. */
const char *config_here(const struct config_edit *config);

/* The key of that folder's rule. */
const char *config_rule_key(struct config_edit *config, const char *folder);

/* The key of the rule whose servers this source is, or NULL. */
const char *config_rule_of_source(const struct config_edit *config, const struct source *source);

/* Both say what is wrong, and then fail. A check writes nothing. */
enum exit_status config_check(struct config_edit *config);
enum exit_status config_save(struct config_edit *config);

/* config_save() without bringing the clients' linked files up to date. */
enum exit_status config_save_alone(struct config_edit *config);

/* With ~ for the user's home. */
const char *config_label(const struct config_edit *config, const char *path);
