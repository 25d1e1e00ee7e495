/*
 * The state folder, which any number of mounts and commands share. Readers take no lock, because
 * a file is only ever replaced whole. docs/architecture.md describes the format.
 */
#pragma once

#include "core/system/private_file.h"
#include "core/system/process.h"

struct state {
    const char *folder;
    struct pid_scope pid_scope;
};

const char *state_default_folder(const struct environment *environment);

/* Changes nothing. Fails with -EPROTO for a format that this version does not know. */
int state_open(const char *folder, struct state *state);

/* Makes the folder if need be. Fails with -EPERM if it is another user's. */
int state_prepare(const struct state *state);

/* Calls work(context) in an arena of its own, as the only writer. */
int state_write_locked(const struct state *state, int (*work)(void *context), void *context);

/* Replaces a file in one step. Only for use under state_write_locked(). */
int state_replace(const struct state *state, const char *path, struct text content,
                  enum durability durability);

/* Takes the lock, and replaces a file that need not survive a power cut. */
int state_save(const struct state *state, const char *path, struct text content);

/* Where those who fetch a secret wait for each other. */
const char *state_fetch_locks(const struct state *state);

/* Describes an error from any module in core/state, with its cure. */
const char *state_describe_error(const char *folder, int error);
