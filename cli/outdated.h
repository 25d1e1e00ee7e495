/* Version 0.1 kept no record of a mount's flags, so they are read off the live mount. */
#pragma once

#include "core/state/mount_record.h"
#include "core/system/mounts.h"

/* Fills in the settings and the FUSE options. False if they cannot be told. */
bool outdated_mount_flags(const struct mount *mount, struct mount_record *record);
