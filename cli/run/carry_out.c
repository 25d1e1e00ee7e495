#include "cli/run/carry_out.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/programs.h"
#include "core/base/path.h"
#include "core/system/io.h"

static int hold_in_memory(struct text content, int *held)
{
    const int seals = F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL;
    int *fd = arena_fd();
    *fd = memfd_create("mcpconf", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    int error = *fd < 0 ? -errno : io_write_fd(*fd, content);
    if (error == 0 && (fchmod(*fd, S_IRUSR) < 0 || fcntl(*fd, F_ADD_SEALS, seals) < 0))
        error = -errno;
    /* With a standard stream closed, it would get a number that the keeper uses. */
    if (error == 0 && (*held = fcntl(*fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0)
        error = -errno;
    arena_close(fd);
    return error;
}

enum exit_status carry_out_files(const struct launch_plan *plan, struct holder_plan *holding)
{
    FOR_EACH(file, &plan->files) {
        const int error = hold_in_memory(file->text, VECTOR_ADD(&holding->files));
        if (error < 0)
            return complain("cannot keep %s in memory: %s", file->name, strerror(-error));
    }
    return STATUS_OK;
}

static enum exit_status make_link(const char *path, const char *target)
{
    const int error = io_replace_link(path, target);
    return error < 0 ? complain("cannot make the link %s: %s", path, strerror(-error)) : STATUS_OK;
}

static enum exit_status hand_over(const char *folder)
{
    int *fd = arena_fd();
    *fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0 || dup2(*fd, RUN_FOLDER_FD) < 0)
        return complain("cannot hand %s to the client: %s", folder, strerror(errno));
    return STATUS_OK;
}

enum exit_status carry_out_rest(const struct launch_plan *plan, const struct holder_plan *holding,
                                pid_t holder)
{
    for (size_t i = 0; i < plan->files.count; i++)
        if (make_link(path_join(holding->run_folder, plan->files.items[i].name),
                      format("/proc/%d/fd/%d", holder, holding->files.items[i])) != STATUS_OK)
            return STATUS_FAILED;
    if (plan->hands_over_folder && hand_over(holding->run_folder) != STATUS_OK)
        return STATUS_FAILED;
    FOR_EACH(variable, &plan->variables)
        set_variable(variable->name, text_string(variable->text));
    return plan->link ? make_link(plan->link, plan->link_target) : STATUS_OK;
}
