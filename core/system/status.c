#include "core/system/status.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <time.h>

int status_of(const char *path, enum status_source source, struct stat *status)
{
    const int flags = AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT |
                      (source == STATUS_AS_CACHED ? AT_STATX_DONT_SYNC : AT_STATX_SYNC_AS_STAT);
    struct statx found;
    if (statx(AT_FDCWD, path, flags, STATX_BASIC_STATS, &found) < 0)
        return -errno;
    *status = (struct stat){
        .st_dev = makedev(found.stx_dev_major, found.stx_dev_minor),
        .st_ino = found.stx_ino,
        .st_mode = found.stx_mode,
        .st_uid = found.stx_uid,
        .st_size = (off_t)found.stx_size,
        .st_mtim = {found.stx_mtime.tv_sec, found.stx_mtime.tv_nsec},
        .st_ctim = {found.stx_ctime.tv_sec, found.stx_ctime.tv_nsec},
    };
    return 0;
}

struct timespec status_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now;
}

void status_pause(long milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

bool status_is_local(const char *folder)
{
    struct statfs found;
    if (statfs(folder, &found) < 0)
        return false;
    const unsigned type = (unsigned)found.f_type;
    return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
           type == TMPFS_MAGIC;
}
