/* The reasons that a mount can fail, for `mount` and `doctor`. */
#pragma once

#include "core/system/mounts.h"

struct obstacle {
    const char *cause; /* NULL if there is none */
    const char *cure;
};

struct obstacle check_fuse_device(void);
struct obstacle check_fusermount(void);
struct obstacle check_mount_owner(const struct mount *mount);

/* Both take a canonical mount folder, which need not exist yet. */
struct obstacle check_mount_folder(const char *folder);
struct obstacle check_state_outside(const char *folder, const char *state_folder);
