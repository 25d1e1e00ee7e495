/* Mounting, and serving until the mount is gone. libfuse reports its own failures on stderr. */
#pragma once

#include "fs/filesystem.h"

/* Returns NULL on failure. The config must outlive the filesystem, which lives in the caller's
 * arena. */
struct filesystem *daemon_mount(const struct mount_config *config);

/* Returns after an unmount, SIGTERM, SIGINT or SIGHUP, with the mount gone. */
int daemon_serve(struct filesystem *filesystem);
