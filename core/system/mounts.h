/* The mcpconf mounts that this process can see, from outside their daemons. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "core/base/arena.h"

struct mount {
    const char *folder;
    const char *state_folder; /* It is the mount's source, and NULL for a per-session mount. */
    const char *options;
    dev_t device;
    uid_t owner;
};

typedef VECTOR(struct mount) mount_list;

/* Reads the kernel's table, and touches none of the mounts. */
int mounts_list(mount_list *mounts);

/*
 * Resolves the links in a mount's path, as the kernel lists it. It works for a dead mount and a
 * missing folder too.
 */
const char *mountpoint_canonical(const char *folder);

/* Compares two folders with their links resolved. It never enters a mount, which may be dead. */
bool is_same_folder(const char *one, const char *other);

/* The mcpconf mount on that folder, alive or dead, or NULL. Never waits for a daemon. */
const struct mount *mountpoint_find(const char *folder);

/* This searches a list from mounts_list() instead, since the kernel's table is slow to read. */
const struct mount *mounts_find(const mount_list *mounts, const char *folder);

/* Whether the daemon is alive. It uses statfs(), which the kernel never answers from a cache. */
bool mountpoint_answers(const struct mount *mount);

/* Detaches the mount, busy or not. Fails with -ENOENT if there is no fusermount3. */
int mountpoint_unmount(const struct mount *mount);

/* Commands ask the daemon through the extended attributes of this folder of its mount. */
#define DAEMON_FOLDER ".keep"

/* It counts the changes to what a daemon answers, and to the rules that it applies. */
enum { PROTOCOL_VERSION = 4 };

/* This attribute holds that number, as one byte. */
#define PROTOCOL_ATTRIBUTE "user.protocol"

/*
 * The daemon's directory and then its variables, each ending in NUL. They may not fit into one
 * attribute, so the name goes on with the offset of the part that is wanted.
 */
#define PROCESS_ATTRIBUTE "user.process."

/* Whether a daemon with our PROTOCOL_VERSION answers there. A per-session mount cannot say. */
bool mountpoint_is_current(const struct mount *mount);
