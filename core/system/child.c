#include "core/system/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/system/io.h"
#include "core/system/process.h"

enum { READ_BYTES = 65536, MOST_READS_AT_END = 64, FDS_PER_CHILD = 3 };

int64_t clock_date(void)
{
    return time(NULL);
}

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

bool has_terminal(void)
{
    const int fd = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY);
    const bool is_foreground = fd >= 0 && tcgetpgrp(fd) == getpgrp();
    if (fd >= 0)
        close(fd);
    return is_foreground;
}

/*
 * When one end of a pipe is closed, the kernel signals the owner of the other. So if we hold both
 * and end in any way, the group gets SIGKILL. PR_SET_PDEATHSIG would reach only the child itself.
 */
static int arm_kill_switch(struct child *child)
{
    if (pipe2(child->kill_switch, O_CLOEXEC) < 0)
        return -errno;
    for (size_t i = 0; i < COUNT_OF(child->kill_switch); i++) {
        const int end = child->kill_switch[i];
        if (fcntl(end, F_SETOWN, -child->group) < 0 || fcntl(end, F_SETSIG, SIGKILL) < 0 ||
            fcntl(end, F_SETFL, O_ASYNC) < 0)
            return -errno;
    }
    return 0;
}

/* An agent that the child has left behind in its group is to live on. */
static void disarm_kill_switch(struct child *child)
{
    if (child->kill_switch[0] < 0)
        return;
    fcntl(child->kill_switch[0], F_SETFL, 0);
    fcntl(child->kill_switch[1], F_SETFL, 0);
    arena_close(&child->kill_switch[0]);
    arena_close(&child->kill_switch[1]);
}

void child_kill(struct child *child)
{
    if (child->pid) {
        process_kill_tree(child->pid);
        if (child->group)
            kill(-child->group, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(child->pid, &child->status, 0));
    }
    child->pid = 0;
    disarm_kill_switch(child);
    int *const fds[] = {&child->exit_signal, &child->input, &child->output, &child->errors};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        arena_close(fds[i]);
}

static void release_child(void *child)
{
    child_kill(child);
}

const char *program_search(const char *name, struct program_search search)
{
    if (strchr(name, '/'))
        return name;
    const char *unexecutable = NULL;
    /* An empty folder, even the last, is the current one. */
    struct text rest =
        text_of(format("%s:", search.path ? search.path : "/usr/local/bin:/usr/bin:/bin"));
    while (rest.size > 0) {
        const struct text folder = text_take_until(&rest, ':');
        const char *path = path_join(folder.size > 0 ? text_string(folder) : ".", name);
        path = search.directory ? path_from(search.directory, path) : path;
        struct stat status;
        if (stat(path, &status) < 0 || (search.rejects && search.rejects(path)))
            continue;
        if (S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path;
        unexecutable = path;
    }
    return search.takes_unexecutable ? unexecutable : NULL;
}

const char *program_find(const char *name)
{
    return program_search(name, (struct program_search){getenv("PATH")});
}

static const char *program_of(const struct child_plan *plan)
{
    struct program_search search = {.directory = plan->directory, .takes_unexecutable = true};
    FOR_EACH(variable, &plan->environment)
        if (text_starts_with(text_of(*variable), "PATH="))
            search.path = *variable + strlen("PATH=");
    return program_search(plan->program ? plan->program : plan->argv.items[0], search);
}

bool child_program_exists(const struct child_plan *plan)
{
    const char *program = program_of(plan);
    return program &&
           access(plan->directory ? path_from(plan->directory, program) : program, F_OK) == 0;
}

static char *const *terminated(const string_list *list)
{
    const char **copy = arena_alloc((list->count + 1) * sizeof *copy);
    for (size_t i = 0; i < list->count; i++)
        copy[i] = list->items[i];
    return (char *const *)copy;
}

int child_become(const struct child_plan *plan)
{
    const char *program = program_of(plan);
    if (!program)
        return -ENOENT;
    /* Unlike execve(), this hands a script with no #! line to the shell. */
    if (!plan->directory || chdir(plan->directory) == 0)
        execvpe(program, terminated(&plan->argv), terminated(&plan->environment));
    return -errno;
}

void child_attributes_init(posix_spawnattr_t *attributes, short flags)
{
    sigset_t signals;
    posix_spawnattr_init(attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes,
                             (short)(flags | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
}

static int spawn(const struct child_plan *plan, const char *program, int *const streams[3],
                 pid_t *pid)
{
    char *const *argv = terminated(&plan->argv);
    char *const *environment = terminated(&plan->environment);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_adddup2(&actions, *streams[fd], fd);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    if (plan->directory)
        posix_spawn_file_actions_addchdir_np(&actions, plan->directory);

    posix_spawnattr_t attributes;
    child_attributes_init(&attributes, plan->shares_terminal ? 0 : POSIX_SPAWN_SETSID);
    const int error = posix_spawn(pid, program, &actions, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return -error;
}

/* GnuPG's agent opens the terminal by the name of stdin, so /dev/tty is the last resort. */
static int open_input(const struct child_plan *plan, int *ours, int *theirs)
{
    int pair[2];
    if (plan->has_input) {
        /* A socket, since writing to one that was closed need raise no SIGPIPE. */
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
            return -errno;
        *ours = pair[0];
        *theirs = pair[1];
        return 0;
    }
    char name[64] = "/dev/tty";
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && ttyname_r(fd, name, sizeof name) != 0; fd++)
        continue;
    *theirs = open(plan->shares_terminal ? name : "/dev/null", O_RDWR | O_CLOEXEC | O_NOCTTY);
    if (*theirs < 0 && plan->shares_terminal)
        *theirs = open("/dev/tty", O_RDWR | O_CLOEXEC);
    return *theirs < 0 ? -errno : 0;
}

static int open_output(int *ours, int *theirs)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    *ours = ends[0];
    *theirs = ends[1];
    return fcntl(*ours, F_SETFL, O_NONBLOCK) < 0 ? -errno : 0;
}

int child_start(const struct child_plan *plan, struct child **started)
{
    int *const streams[] = {arena_fd(), arena_fd(), arena_fd()};
    const char *program = program_of(plan);
    struct child *child = arena_resource(sizeof *child, release_child);
    *child = (struct child){
        .exit_signal = -1, .input = -1, .output = -1, .errors = -1, .kill_switch = {-1, -1}};
    int error = program ? open_input(plan, &child->input, streams[STDIN_FILENO]) : -ENOENT;
    if (error == 0)
        error = open_output(&child->output, streams[STDOUT_FILENO]);
    if (error == 0)
        error = open_output(&child->errors, streams[STDERR_FILENO]);
    if (error == 0)
        error = spawn(plan, program, streams, &child->pid);
    child->group = plan->shares_terminal ? 0 : child->pid;
    if (error == 0 && (child->exit_signal = (int)syscall(SYS_pidfd_open, child->pid, 0)) < 0)
        error = -errno;
    if (error == 0 && plan->dies_with_us && child->group)
        error = arm_kill_switch(child);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        arena_close(streams[i]);
    if (error < 0)
        child_kill(child);
    else
        *started = child;
    return error;
}

/* Returns whether there was anything. */
static bool take_output(int *fd, struct buffer *buffer)
{
    char bytes[READ_BYTES];
    const ssize_t size = *fd >= 0 ? read(*fd, bytes, sizeof bytes) : -1;
    if (size == 0)
        arena_close(fd);
    if (size <= 0)
        return false;
    buffer_add(buffer, (struct text){bytes, (size_t)size});
    explicit_bzero(bytes, (size_t)size);
    return true;
}

/* Its end counts, not that of its output: an agent that it started may keep that open. */
static void attend(struct child *child, bool has_ended)
{
    for (int reads = 0; reads < (has_ended ? MOST_READS_AT_END : 1); reads++) {
        const bool had_output = take_output(&child->output, &child->out);
        if (!take_output(&child->errors, &child->err) && !had_output)
            break;
    }
    if (!has_ended)
        return;
    TEMP_FAILURE_RETRY(waitpid(child->pid, &child->status, 0));
    child->pid = 0;
    child_kill(child);
}

static int milliseconds_of(double seconds)
{
    const double longest = 3600;
    return seconds > 0 ? (int)((seconds < longest ? seconds : longest) * 1000) + 1 : 0;
}

void children_wait(struct child *const *children, size_t count, double seconds)
{
    struct pollfd waited[MOST_CHILDREN * FDS_PER_CHILD];
    for (size_t i = 0; i < count; i++) {
        const struct child *child = children[i];
        const int fds[FDS_PER_CHILD] = {child ? child->exit_signal : -1, child ? child->output : -1,
                                        child ? child->errors : -1};
        for (size_t j = 0; j < FDS_PER_CHILD; j++)
            waited[i * FDS_PER_CHILD + j] = (struct pollfd){fds[j], POLLIN};
    }
    if (poll(waited, count * FDS_PER_CHILD, milliseconds_of(seconds)) <= 0)
        return;
    for (size_t i = 0; i < count; i++)
        if (children[i] && children[i]->pid)
            attend(children[i], waited[i * FDS_PER_CHILD].revents != 0);
}

int child_send(struct child *child, struct text text, double seconds)
{
    while (text.size > 0) {
        if (poll(&(struct pollfd){child->input, POLLOUT}, 1,
                 child->input < 0 ? 0 : milliseconds_of(seconds)) <= 0)
            return -ETIMEDOUT;
        const ssize_t sent = send(child->input, text.data, text.size, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0)
            return -errno;
        text = text_after(text, (size_t)sent);
    }
    return 0;
}

void child_close_input(struct child *child)
{
    arena_close(&child->input);
}

const char *child_ending(const struct child *child)
{
    if (!WIFSIGNALED(child->status))
        return format("exited with %d", WEXITSTATUS(child->status));
    const char *name = sigabbrev_np(WTERMSIG(child->status));
    return format("was killed by SIG%s", name ? name : "RT");
}
