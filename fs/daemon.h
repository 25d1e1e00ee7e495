/*
 * Mounting, and serving until the mount is gone. A process serves one mount, so each file of fs/
 * keeps its own state. libfuse reports its own failures on stderr.
 */
#pragma once

#include "fs/this_mount.h"

/* All that the config points to must outlive daemon_serve(). */
bool daemon_mount(const struct mount_config *config);

/* Returns after an unmount, SIGTERM, SIGINT or SIGHUP, with the mount gone. */
int daemon_serve(void);

/* For a daemon in the background: makes stderr this file, which starts over when it is large. */
void daemon_log_to(const char *path);
