#include "cli/mount_checks.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/system/child.h"
#include "core/system/io.h"
#include "core/system/mounts.h"

static const struct fault none = {0};
static const char choose_another[] = "name another folder, or set MCPCONF_MOUNT to one";

struct fault check_fuse_device(void)
{
    const int fd = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    if (fd >= 0) {
        close(fd);
        return none;
    }
    if (errno == EACCES)
        return (struct fault){"you have no permission to open /dev/fuse",
                              "run: sudo chmod 666 /dev/fuse (its usual mode)"};
    return (struct fault){
        errno == ENOENT ? "there is no /dev/fuse"
                        : format("cannot open /dev/fuse: %s", strerror(errno)),
        "run `sudo modprobe fuse`; start a container with --device /dev/fuse --cap-add SYS_ADMIN"};
}

struct fault check_fusermount(void)
{
    const char *path = program_search(
        "fusermount3", (struct program_search){getenv("PATH"), .takes_unexecutable = true});
    struct stat status;
    if (!path || stat(path, &status) < 0)
        return (struct fault){"there is no fusermount3 on the PATH", "run: sudo apt install fuse3"};
    if (geteuid() == 0)
        return none;
    if (!(status.st_mode & S_ISUID))
        return (struct fault){format("%s is not setuid root", path),
                              "run: sudo apt reinstall fuse3"};
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
        return (struct fault){
            "fusermount3 cannot gain privileges here (NoNewPrivileges, or a sandbox)",
            "mount outside, and hand in a per-session mount"};
    if (access(_PATH_MOUNTED, R_OK) < 0)
        return (struct fault){"there is no " _PATH_MOUNTED ", which fusermount3 needs to unmount",
                              "run: sudo ln -s /proc/self/mounts " _PATH_MOUNTED};
    return none;
}

struct fault check_mount_owner(const struct mount *mount)
{
    if (mount->owner == geteuid())
        return none;
    return (struct fault){format("the mount on %s is another user's", mount->folder),
                          choose_another};
}

static struct fault check_missing_folder(const char *folder)
{
    const char *parent = folder;
    while (access(parent, F_OK) < 0 && errno == ENOENT)
        parent = path_parent(parent);
    if (access(parent, W_OK) == 0)
        return none;
    return (struct fault){format("cannot make the folder %s: %s", folder, strerror(errno)),
                          choose_another};
}

struct fault check_mount_folder(const char *folder)
{
    struct stat status;
    if (stat(folder, &status) < 0)
        return check_missing_folder(folder);
    if (!S_ISDIR(status.st_mode))
        return (struct fault){format("%s is not a folder", folder), choose_another};
    if (geteuid() != 0 && status.st_uid != geteuid() && access(folder, W_OK) < 0)
        return (struct fault){format("%s belongs to another user", folder), choose_another};
    string_list names = {0};
    if (io_list_folder(folder, &names) == 0 && names.count > 0)
        return (struct fault){format("%s is not empty, and a mount would hide its files", folder),
                              choose_another};
    return none;
}

struct fault check_state_outside(const char *folder, const char *state_folder)
{
    if (!path_is_within(mountpoint_canonical(state_folder), folder))
        return none;
    return (struct fault){
        format("a mount on %s would hide the state folder %s", folder, state_folder),
        choose_another};
}
