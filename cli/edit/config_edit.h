/* The home folder, for a command that edits it. One such command works at a time. */
#pragma once

#include "cli/places.h"
#include "core/edit/server_edit.h"

enum config_use {
    CONFIG_FOR_HERE = 1 << 0,      /* Folder rules choose the profile. */
    CONFIG_TO_EDIT = 1 << 1,       /* The home folder is locked. */
    CONFIG_MAKES_PROFILE = 1 << 2, /* A --profile may be new, and config_save() makes its folder. */
    CONFIG_TO_ASK = 1 << 3,        /* It locks only while it mends what a killed command left. */
    CONFIG_IF_VALID = 1 << 4,      /* An error in the config gives NULL, after a message. */
    CONFIG_TO_ADD = CONFIG_FOR_HERE | CONFIG_TO_EDIT | CONFIG_MAKES_PROFILE,
};

/* The functions here end the command if they fail. A lock holds until the arena is rewound. */

struct config_edit *config_open(const struct invocation *invocation, unsigned use);

/* Opens the profile of that name, whichever one is in force. */
struct config_edit *config_open_profile(const struct invocation *invocation, const char *name,
                                        unsigned use);

/* Locks a config that was opened without CONFIG_TO_EDIT. */
void config_lock(const struct config_edit *config);

/* The same, but it fails if one of the files has changed since it was opened. */
void config_lock_late(const struct config_edit *config);

/*
 * The folder that --here means: the root of the repository around the current directory, or else
 * that directory. In a linked worktree it is the root of the main checkout.
 */
const char *folder_here(const struct invocation *invocation);

/* Whether any client's file has a record for this home folder. */
bool config_has_links(const struct process_env *process);

/* The key of the rule for folder_here(). */
const char *config_rule_here(const struct config_edit *config);

/* The key of the rule whose servers this source is, or NULL. */
const char *config_rule_of_source(const struct config_edit *config, const struct source *source);

/* The mcpconf.yaml of any profile of this home folder, for reading. */
struct own_file config_file_of(const struct config_edit *config, const char *profile);

/* A check fails where saving would, but writes nothing. */
void config_check(struct config_edit *config);
void config_save(struct config_edit *config);

/* config_save() without bringing the clients' linked files up to date. */
void config_save_alone(struct config_edit *config);
