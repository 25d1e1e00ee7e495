#include "core/oauth/detached.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/system/io.h"

struct worker {
    const struct detached_work *work;
    int output;
};

static int work_and_report(void *context)
{
    const struct worker *worker = context;
    return io_write_fd(worker->output, worker->work->run(worker->work->context));
}

/* Whoever reads the caller's output to its end must not have to wait for the worker. */
static void leave_standard_streams(void)
{
    const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
}

/* An arena of its own keeps a lack of memory from jumping back into the caller's code. */
static _Noreturn void become_worker(struct worker worker)
{
    if (!worker.work->needs_terminal)
        setsid();
    if (fork() != 0)
        _exit(0);
    leave_standard_streams();
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
    alarm(worker.work->limit_seconds);
    _exit(arena_run(work_and_report, &worker) < 0);
}

static int start_worker(const struct detached_work *work, int input, int output)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const pid_t child = fork();
    const int error = child < 0 ? -errno : 0;
    if (child == 0) {
        close(input);
        become_worker((struct worker){work, output});
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return error;
}

int run_detached(const struct detached_work *work, struct text *result)
{
    int *const input = arena_fd(), *const output = arena_fd();
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    *input = ends[0];
    *output = ends[1];
    int error = start_worker(work, *input, *output);
    arena_close(output);
    const int milliseconds = (int)(work->patience_seconds * 1000);
    if (error == 0 &&
        TEMP_FAILURE_RETRY(poll(&(struct pollfd){*input, POLLIN}, 1, milliseconds)) <= 0)
        error = -ETIMEDOUT;
    if (error == 0)
        error = io_read_fd(*input, MEBIBYTE, result);
    arena_close(input);
    return error == 0 && result->size == 0 ? -EPIPE : error;
}
