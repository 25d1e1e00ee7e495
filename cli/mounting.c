#include "cli/mounting.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/system/child.h"

static const struct fault none = {0};

static struct fault choose_another(const char *cause)
{
    return (struct fault){cause, "name another folder, or set MCPCONF_MOUNT to one"};
}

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
    return choose_another(format("the mount on %s is another user's", mount->folder));
}

struct fault check_mount_folder(const char *folder)
{
    const char *nearest = folder;
    while (access(nearest, F_OK) < 0 && errno == ENOENT)
        nearest = path_parent(nearest);
    struct stat status;
    if (stat(folder, &status) < 0)
        return access(nearest, W_OK) == 0 ? none
                                          : choose_another(format("cannot make the folder %s: %s",
                                                                  folder, strerror(errno)));
    if (!S_ISDIR(status.st_mode))
        return choose_another(format("%s is not a folder", folder));
    if (geteuid() != 0 && status.st_uid != geteuid() && access(folder, W_OK) < 0)
        return choose_another(format("%s belongs to another user", folder));
    string_list names = {0};
    if (io_list_folder(folder, &names) == 0 && names.count > 0)
        return choose_another(format("%s is not empty, and a mount would hide its files", folder));
    return none;
}

struct fault check_state_outside(const char *folder, const char *state_folder)
{
    if (!path_is_within(mountpoint_canonical(state_folder), folder))
        return none;
    return choose_another(
        format("a mount on %s would hide the state folder %s", folder, state_folder));
}

/*
 * Gives what the mount command said, which matters only if it failed. The mount outlives this
 * command and serves other sessions, so it gets no variable that could be a secret.
 */
static struct text start_mount(const struct invocation *invocation, const char *folder)
{
    struct child_plan plan = {string_list_of(NAMES("mcpconf", "mount", folder)), .directory = "/",
                              .program = invocation->program, .errors = STREAM_PIPE,
                              .shares_group = true};
    for (const char *const *name = NAMES("HOME", "USER", "PATH", "LANG", "XDG_CONFIG_HOME",
                                         "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME",
                                         "XDG_RUNTIME_DIR", "XDG_CONFIG_DIRS", "XDG_DATA_DIRS");
         *name; name++) {
        const char *value = environment_get(&invocation->process.environment, text_of(*name));
        if (value)
            string_list_add(&plan.environment, format("%s=%s", *name, value));
    }
    struct child *child;
    const int error = child_run(&plan, WAIT_FOR_EVER, &child);
    return error < 0 ? text_of(format("mcpconf: cannot start the mount: %s\n", strerror(-error)))
                     : buffer_text(&child->err);
}

static const struct mount *live_mount_on(const char *folder)
{
    const struct mount *mount = mountpoint_find(folder);
    return mount && mount->owner == geteuid() && mountpoint_answers(mount) ? mount : NULL;
}

/* It dies if the folder has a per-session mount. */
static const struct mount *find_or_start(const struct invocation *invocation, const char *folder,
                                         struct text *said)
{
    const struct mount *mount = live_mount_on(folder);
    if (!mount || (mount->state_folder && !mountpoint_is_current(mount))) {
        *said = start_mount(invocation, folder);
        mount = live_mount_on(folder);
    }
    if (mount && !mount->state_folder)
        die("%s is a per-session mount; set MCPCONF_MOUNT to another folder", mount->folder);
    return mount;
}

void automount(const struct invocation *invocation, const char *folder)
{
    struct text said = text_of("");
    if (find_or_start(invocation, folder, &said))
        return;
    print_text(stderr, said);
    arena_abandon(STATUS_FAILED);
}

const struct mount *automount_if_possible(const struct invocation *invocation, const char *folder)
{
    struct text said = text_of("");
    const struct mount *mount = find_or_start(invocation, folder, &said);
    if (mount && mountpoint_is_current(mount))
        return mount;
    const char *cause =
        mount ? "another version of mcpconf has the mount" : check_fuse_device().cause;
    cause = cause ? cause : check_fusermount().cause;
    text_skip(&said, "mcpconf: ");
    complain("cannot mount, so this run has a snapshot in memory: %s",
             cause ? cause : text_string(text_take_until(&said, '\n')));
    return NULL;
}

void automount_quietly(const struct invocation *invocation, const struct state *state)
{
    if (!live_mount(invocation, state) && !check_fuse_device().cause)
        start_mount(invocation, default_mount_folder(invocation));
}

void automount_revive(const struct invocation *invocation)
{
    const char *folder = default_mount_folder(invocation);
    const struct mount *mount = mountpoint_find(folder);
    if (mount && mount->state_folder && mount->owner == geteuid() && !mountpoint_is_current(mount))
        start_mount(invocation, folder);
}
