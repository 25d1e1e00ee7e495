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

static void close_all_others(const struct keeping *keeping)
{
    close(STDOUT_FILENO);
    if (keeping->parting_words.size == 0)
        close(STDERR_FILENO);
    unsigned first = STDERR_FILENO + 1;
    FOR_EACH(fd, &keeping->files) {
        if (first < (unsigned)*fd)
            close_range(first, (unsigned)*fd - 1, 0);
        first = (unsigned)*fd + 1;
    }
    close_range(first, ~0U, 0);
}

/* Holds none of the command's files and hears none of its signals. */
static _Noreturn void keep(const struct keeping *keeping, int command)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    dup2(command, STDIN_FILENO);
    close_all_others(keeping);
    limit_core_size_to_zero();

    TEMP_FAILURE_RETRY(poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, -1));
    io_write_fd(STDERR_FILENO, keeping->parting_words);
    leftovers_remove(keeping->run_folder, keeping->link);
    if (session_reap(keeping->store, keeping->session_id) == 0)
        let_mount_forget(keeping->mount_folder, keeping->session_id);
    _exit(0);
}

/* A grandchild, so that the command never meets a child that it did not start. */
static _Noreturn void fork_keeper(const struct keeping *keeping, int command, int report)
{
    setsid();
    const pid_t keeper = fork();
    if (keeper == 0)
        keep(keeping, command);
    _exit(keeper > 0 && write(report, &keeper, sizeof keeper) == sizeof keeper ? 0 : 1);
}

int keeper_start(const struct keeping *keeping, struct process_id *keeper)
{
    int *command = arena_fd();
    int report[2];
    *command = (int)syscall(SYS_pidfd_open, getpid(), 0);
    if (*command < 0 || pipe2(report, O_CLOEXEC) < 0)
        return -errno;
    const pid_t middle = fork();
    if (middle == 0)
        fork_keeper(keeping, *command, report[1]);
    close(report[1]);
    pid_t pid = 0;
    const bool has_started =
        middle > 0 && TEMP_FAILURE_RETRY(read(report[0], &pid, sizeof pid)) == sizeof pid;
    close(report[0]);
    if (middle > 0)
        TEMP_FAILURE_RETRY(waitpid(middle, NULL, 0));
    return has_started ? process_identify(pid, keeper) : -EAGAIN;
}
