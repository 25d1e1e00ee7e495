#include "cli/commands/command_table.h"
#include "cli/mount_checks.h"
#include "core/state/mount_record.h"

static enum exit_status command_unmount(const struct invocation *invocation)
{
    const char *folder = chosen_mount_folder(invocation);
    const struct mount *mount = mountpoint_find(folder);
    if (!mount)
        return complain("there is no mcpconf mount on %s", folder);
    const int error = mountpoint_unmount(mount);
    if (error == 0 && mount->state_folder)
        mount_record_remove(&(struct state){mount->state_folder}, mount->folder);
    if (error == 0)
        return STATUS_OK;
    struct fault fault = check_mount_owner(mount);
    if (!fault.cause)
        fault = check_fusermount();
    if (!fault.cause)
        return complain("cannot unmount %s: %s", folder, strerror(-error));
    return complain("cannot unmount %s: %s; %s", folder, fault.cause, fault.cure);
}

const struct command unmount_command = {
    .name = "unmount",
    .synopsis = "[DIR]",
    .summary = "unmount; the sessions stay stored",
    .run = command_unmount,
    .most_arguments = 1,
    .skips_revival = true,
};
