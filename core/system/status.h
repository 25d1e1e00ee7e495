/* What a file is, without opening it. Nothing here allocates. Failure is a negative errno. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

enum status_source {
    STATUS_AS_CACHED, /* never wakes a FUSE filesystem for its root */
    STATUS_AS_LSTAT,
};

/* The device, inode, mode, owner, size, mtime and ctime. Follows no last link, and mounts nothing.
 */
int status_of(const char *path, enum status_source source, struct stat *status);

/* The clock that filesystems take their times from, which moves in ticks. */
struct timespec status_clock(void);

void status_pause(long milliseconds);

/* Whether the folder is on a filesystem that only this kernel changes, so that inotify hears all.
 */
bool status_is_local(const char *folder);
