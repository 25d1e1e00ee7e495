/*
 * The state folder, which any number of mounts and commands share. Readers take no lock, because
 * a file is only ever replaced whole. docs/formats.md describes the format.
 */
#pragma once

#include "core/system/io.h"
#include "core/system/process.h"

struct state {
    const char *folder;
    struct pid_scope pid_scope;
};

/* The file in a subfolder that is named by a key's digest. */
const char *state_path(const struct state *state, const char *subfolder, const char *key);

/* Changes nothing. Fails with -EPROTO for a format that this version does not know. */
int state_open(const char *folder, struct state *state);

/*
 * Makes the folder if need be, and waits to be its only writer. Fails with -EPERM if it is another
 * user's. `*lock` is from arena_fd(), and goes to private_unlock() even after a failure.
 */
int state_lock(const struct state *state, int *lock);

/* Replaces a file in one step. The caller holds state_lock(). */
int state_replace(const struct state *state, const char *path, struct text content,
                  enum durability durability);

/* Takes the lock, and replaces a file that need not survive a power cut. */
int state_save(const struct state *state, const char *path, struct text content);

/* Describes an error from any module in core/state, with its cure. */
const char *state_describe_error(const char *folder, int error);
