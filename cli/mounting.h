/* Getting a mount: why one can fail, and how a command starts or replaces one by itself. */
#pragma once

#include "cli/places.h"

/* The reasons that a mount can fail, for `mount` and `doctor`. */

struct fault check_fuse_device(void);
struct fault check_fusermount(void);
struct fault check_mount_owner(const struct mount *mount);

/* Both take a canonical mount folder, which need not exist yet. */
struct fault check_mount_folder(const char *folder);
struct fault check_state_outside(const char *folder, const char *state_folder);

/* Starting the mount when a command needs it. */

/* Sees to it that the user has a live mount of all sessions there, or dies. */
void automount(const struct invocation *invocation, const char *folder);

/*
 * This is for `run`, which can do without a mount. Where none of this version can be had, it says
 * why, and gives NULL. It dies only if the folder has a per-session mount.
 */
const struct mount *automount_if_possible(const struct invocation *invocation, const char *folder);

/* Starts the mount only to have its secret cache, so a failure goes unsaid. */
void automount_quietly(const struct invocation *invocation, const struct state *state);

/*
 * Quietly replaces the mount on MOUNT, if there is one and its daemon is dead or of another
 * version.
 */
void automount_revive(const struct invocation *invocation);
