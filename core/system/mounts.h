/* The mcpconf mounts that this process can see, from outside their daemons. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "core/base/vector.h"

struct mount {
    const char *folder;
    const char *state_folder; /* the mount's source; NULL for a per-session mount */
    const char *options;
    dev_t device;
    uid_t owner;
};

typedef VECTOR(struct mount) mount_list;

/* Touches none of them. */
int mounts_list(mount_list *mounts);

/* With links resolved, as the kernel lists it. Works on a dead mount and a missing folder too. */
const char *mountpoint_canonical(const char *folder);

/* The mcpconf mount on that folder, alive or dead, or NULL. Never waits for a daemon. */
const struct mount *mountpoint_find(const char *folder);

/* The same in a list, since the kernel's table is slow to read. */
const struct mount *mounts_find(const mount_list *mounts, const char *folder);

/* Asks the daemon. The kernel's cache would answer anything else even for a dead one. */
bool mountpoint_answers(const struct mount *mount);

/* Detaches the mount, busy or not. Fails with -ENOENT if there is no fusermount3. */
int mountpoint_unmount(const struct mount *mount);
