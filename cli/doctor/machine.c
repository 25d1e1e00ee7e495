#include "cli/doctor/machine.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "cli/mount_checks.h"
#include "core/base/path.h"
#include "core/state/access_log.h"

/* Whoever can write to a folder can swap what is in it, unless its sticky bit is set. */
static struct fault check_others_cannot_write(const char *what, const char *folder)
{
    struct stat status;
    if (stat(folder, &status) < 0)
        return (struct fault){0};
    if (status.st_uid != geteuid() && status.st_uid != 0)
        return (struct fault){format("%s %s is unsafe: it belongs to another user", what, folder),
                              "use a folder of your own"};
    if (!(status.st_mode & S_IWOTH) || (status.st_mode & S_ISVTX))
        return (struct fault){0};
    return (struct fault){format("%s %s is unsafe: other users can write to it", what, folder),
                          format("run: chmod go-w %s", path_quoted(folder))};
}

static struct fault check_mount(const char *folder, const char *state_path,
                                const struct mount *mount)
{
    struct fault fault = mount ? check_mount_owner(mount) : check_mount_folder(folder);
    if (!fault.cause && mount && !mountpoint_answers(mount))
        fault = (struct fault){format("the mount on %s is dead: its daemon has gone", folder),
                               format("run: mcpconf mount %s", path_quoted(folder))};
    if (!fault.cause)
        fault = check_state_outside(folder, state_path);
    if (!fault.cause && !mount)
        fault = check_others_cannot_write("the mount's folder", folder);
    if (!fault.cause)
        fault = check_others_cannot_write("the mount's parent folder", path_parent(folder));
    return fault;
}

static void examine_mounts(struct checkup *checkup, const char *state_path)
{
    const char *folder = mountpoint_canonical(default_mount_folder(checkup->invocation));
    mount_list mounts = {0};
    mounts_list(&mounts);
    const struct mount *mount = mounts_find(&mounts, folder);
    checkup_report(checkup, check_mount(folder, state_path, mount),
                   format(mount ? "%s is mounted" : "%s is ready to be mounted", folder));

    FOR_EACH(other, &mounts)
        if (other->state_folder && strcmp(other->state_folder, state_path) == 0 &&
            strcmp(other->folder, folder) != 0)
            checkup_report(checkup, check_mount(other->folder, state_path, other),
                           format("%s is mounted too; set MCPCONF_MOUNT to make commands use it",
                                  other->folder));
}

/* Of the nearest folder that exists, since that is where a missing one would be made. */
static struct fault check_room(const char *folder)
{
    const char *nearest = folder;
    struct statvfs disk;
    while (statvfs(nearest, &disk) < 0 && strcmp(nearest, "/") != 0)
        nearest = path_parent(nearest);
    if (access(nearest, W_OK) < 0)
        return (struct fault){format("the state folder %s is read-only", folder),
                              "make it writable, or set XDG_STATE_HOME to another folder"};
    const bool is_full =
        (disk.f_blocks > 0 && (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) == 0) ||
        (disk.f_files > 0 && disk.f_favail == 0);
    return is_full ? (struct fault){format("the disk of the state folder %s is full", folder),
                                    "free some space on it"}
                   : (struct fault){0};
}

static struct fault check_state(const char *folder, int open_error)
{
    struct stat status;
    const bool exists = stat(folder, &status) == 0;
    const int error = open_error < 0                         ? open_error
                      : exists && status.st_uid != geteuid() ? -EPERM
                                                             : 0;
    if (error < 0)
        return (struct fault){"the state folder cannot be used",
                              state_describe_error(folder, error)};
    if (exists && (status.st_mode & (S_IRWXG | S_IRWXO)))
        return (struct fault){
            format("the state folder %s is unsafe: it is open to other users", folder),
            format("run: chmod 700 %s", path_quoted(folder))};
    return check_room(folder);
}

static struct fault check_log(const struct state *state)
{
    const char *folder = access_log_folder(state);
    const int error = access_log_check(state);
    if (error == 0)
        return (struct fault){0};
    return (struct fault){
        format("the log in %s cannot be written (%s), so nothing is recorded", folder,
               strerror(-error)),
        format("make it and its files writable, or to start a new log, run: mv %s %s.$$",
               path_quoted(folder), path_quoted(folder))};
}

void examine_machine(struct checkup *checkup, int state_error)
{
    const char *state_path = state_folder(checkup->invocation);
    checkup_report(checkup, check_fuse_device(), "/dev/fuse can be opened");
    checkup_report(checkup, check_fusermount(), "fusermount3 is installed");
    examine_mounts(checkup, state_path);
    const struct fault of_state = check_state(state_path, state_error);
    checkup_report(checkup, of_state.cause ? of_state : check_log(&checkup->state),
                   format("sessions and the log are in %s", state_path));
    const char *home = checkup->result->inputs.profile.config_home;
    checkup_report(checkup, check_others_cannot_write("the home folder", home),
                   format("the home folder is %s", home));
}
