#include "cli/run/holder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/memory.h"
#include "cli/places.h"
#include "cli/run/leftovers.h"
#include "core/system/io.h"

static void close_all_others(const struct holder_plan *holding)
{
    close(STDOUT_FILENO);
    if (holding->exit_message.size == 0)
        close(STDERR_FILENO);
    unsigned first = STDERR_FILENO + 1;
    FOR_EACH(fd, &holding->files) {
        if (first < (unsigned)*fd)
            close_range(first, (unsigned)*fd - 1, 0);
        first = (unsigned)*fd + 1;
    }
    close_range(first, ~0U, 0);
}

/* Holds none of the command's files and hears none of its signals. */
static _Noreturn void keep(const struct holder_plan *holding, int command)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    dup2(command, STDIN_FILENO);
    close_all_others(holding);
    limit_core_size_to_zero();

    TEMP_FAILURE_RETRY(poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, -1));
    io_write_fd(STDERR_FILENO, holding->exit_message);
    leftovers_remove(holding->run_folder, holding->link);
    if (session_reap(holding->state, holding->session_id) == 0)
        let_mount_forget(holding->mount_folder, holding->session_id);
    _exit(0);
}

/* A grandchild, so that the command never meets a child that it did not start. */
static _Noreturn void fork_holder(const struct holder_plan *holding, int command, int report)
{
    setsid();
    const pid_t holder = fork();
    if (holder == 0)
        keep(holding, command);
    _exit(holder > 0 && write(report, &holder, sizeof holder) == sizeof holder ? 0 : 1);
}

int holder_start(const struct holder_plan *holding, struct process_id *holder)
{
    int *command = arena_fd();
    int report[2];
    *command = (int)syscall(SYS_pidfd_open, getpid(), 0);
    if (*command < 0 || pipe2(report, O_CLOEXEC) < 0)
        return -errno;
    const pid_t middle = fork();
    if (middle == 0)
        fork_holder(holding, *command, report[1]);
    close(report[1]);
    pid_t pid = 0;
    const bool has_started =
        middle > 0 && TEMP_FAILURE_RETRY(read(report[0], &pid, sizeof pid)) == sizeof pid;
    close(report[0]);
    if (middle > 0)
        TEMP_FAILURE_RETRY(waitpid(middle, NULL, 0));
    return has_started ? process_identify(pid, holder) : -EAGAIN;
}
