#include <unistd.h>

#include "cli/commands/command_table.h"
#include "core/base/path.h"
#include "core/system/mounts.h"

static enum exit_status command_path(const struct invocation *invocation)
{
    const char *mount = default_mount_folder(invocation);
    const char *id = invocation->arguments.count > 0 ? invocation->arguments.items[0] : NULL;
    if (id && !check_session_id(id))
        return STATUS_USAGE;
    if (isatty(STDERR_FILENO) && !mountpoint_find(mount))
        complain("%s is not mounted yet; run: mcpconf mount", mount);
    const char *path =
        path_join(id ? session_folder(mount, id) : path_join(mount, "self"), "mcp.json");
    puts(isatty(STDOUT_FILENO) ? printable(path) : path);
    return STATUS_OK;
}

const struct command path_command = {
    .name = "path",
    .synopsis = "[ID]",
    .summary = "print the path of a session's mcp.json, or of self's",
    .run = command_path,
    .most_arguments = 1,
    .complete = complete_sessions,
};
