#include "core/system/mountpoint.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/path.h"

const char *mountpoint_canonical(const char *folder)
{
    /* Without a trailing slash, realpath() does not look inside the last folder. */
    const char *parent = path_parent(folder);
    const char *name = text_string(path_basename(folder));
    if (strcmp(name, "/") == 0)
        return name;
    char canonical[PATH_MAX];
    if (realpath(path_join(parent, name), canonical))
        return text_string(text_of(canonical));
    return path_from(mountpoint_canonical(parent), name);
}

const struct mount *mountpoint_find(const char *folder)
{
    mount_list mounts = {0};
    mounts_list(&mounts);
    const char *canonical = mounts.count > 0 ? mountpoint_canonical(folder) : folder;
    const struct mount *topmost = NULL;
    FOR_EACH(mount, &mounts)
        if (strcmp(mount->folder, canonical) == 0)
            topmost = mount;
    return topmost;
}

bool mountpoint_answers(const struct mount *mount)
{
    return statvfs(mount->folder, &(struct statvfs){0}) == 0;
}

int mountpoint_unmount(const struct mount *mount)
{
    if (umount2(mount->folder, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
        return 0;
    const char *const argv[] = {"fusermount3", "-u", "-z", "--", mount->folder, NULL};
    pid_t child = 0;
    const int error = posix_spawnp(&child, argv[0], NULL, NULL, (char *const *)argv, environ);
    if (error != 0)
        return -error;
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    const struct mount *left = mountpoint_find(mount->folder);
    return left && left->device == mount->device ? -EPERM : 0;
}
