#include "core/system/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/system/io.h"
#include "core/system/process.h"

enum { READ_BYTES = 65536, MOST_READS_AT_END = 64, FDS_PER_CHILD = 3 };

bool has_terminal(void)
{
    int fd = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY);
    const bool is_foreground = fd >= 0 && tcgetpgrp(fd) == getpgrp();
    arena_close(&fd);
    return is_foreground;
}

/*
 * Arranges for the child's whole process group to get SIGKILL when this process ends in any way.
 * PR_SET_PDEATHSIG would reach only the child itself, and not the gpg or pinentry that it has
 * started.
 *
 * When one end of a pipe is closed, the kernel sends a signal to the owner of the other end. So we
 * hold both ends, and make the group the owner of each. Whichever the kernel closes first at our
 * death, the group is signalled.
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

void child_detach(struct child *child)
{
    child->pid = 0;
    /*
     * The kill switch is disarmed before it is closed. A manager may have left an agent behind in
     * its group, such as gpg-agent, which must live on.
     */
    for (size_t i = 0; i < COUNT_OF(child->kill_switch) && child->kill_switch[i] >= 0; i++)
        fcntl(child->kill_switch[i], F_SETFL, 0);
    int *const fds[] = {&child->kill_switch[0], &child->kill_switch[1], &child->exit_signal,
                        &child->input,          &child->output,         &child->errors};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        arena_close(fds[i]);
}

void child_reap(struct child *child)
{
    if (child->pid)
        TEMP_FAILURE_RETRY(waitpid(child->pid, &child->status, 0));
    child_detach(child);
}

void child_kill(struct child *child)
{
    if (child->pid)
        process_kill_tree(child->pid);
    if (child->pid && child->group)
        kill(-child->group, SIGKILL);
    child_reap(child);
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
        if (starts_with(*variable, "PATH="))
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

/* A plan in the form that exec() takes, so that a forked child need not allocate. */
struct executable {
    const char *program; /* NULL if it was not found */
    char *const *argv, *const *environment;
    const char *directory;
};

static struct executable executable_of(const struct child_plan *plan)
{
    return (struct executable){program_of(plan), terminated(&plan->argv),
                               terminated(&plan->environment), plan->directory};
}

static int execute(struct executable executable)
{
    if (!executable.program)
        return -ENOENT;
    /* Unlike execve(), this hands a script with no #! line to the shell. */
    if (!executable.directory || chdir(executable.directory) == 0)
        execvpe(executable.program, executable.argv, executable.environment);
    return -errno;
}

int child_become(const struct child_plan *plan)
{
    return execute(executable_of(plan));
}

pid_t fork_with_pipe(int *end)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    const pid_t pid = fork();
    const int error = -errno;
    *end = ends[pid == 0];
    close(ends[pid != 0]);
    if (pid < 0)
        arena_close(end);
    return pid < 0 ? error : pid;
}

/* GnuPG's agent opens the terminal by the name of stdin, so /dev/tty is the last resort. */
static int open_terminal(void)
{
    char name[64] = "/dev/tty";
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && ttyname_r(fd, name, sizeof name) != 0; fd++)
        continue;
    const int fd = open(name, O_RDWR | O_CLOEXEC | O_NOCTTY);
    return fd >= 0 ? fd : open("/dev/tty", O_RDWR | O_CLOEXEC);
}

/* Leaves `*theirs` at -1 for a stream that the child shares with us. */
static int open_stream(enum child_stream stream, bool is_input, int *ours, int *theirs)
{
    int ends[2];
    if (stream == STREAM_OURS)
        return 0;
    if (stream == STREAM_NONE || stream == STREAM_TERMINAL) {
        *theirs = stream == STREAM_NONE ? open("/dev/null", O_RDWR | O_CLOEXEC) : open_terminal();
        return *theirs < 0 ? -errno : 0;
    }
    if (stream == STREAM_PIPE ? pipe2(ends, O_CLOEXEC) < 0
                              : socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    *ours = ends[is_input];
    *theirs = ends[!is_input];
    return fcntl(*ours, F_SETFL, O_NONBLOCK) < 0 ? -errno : 0;
}

/*
 * This runs in the forked child. If one of our own streams is closed, a new descriptor has its
 * number, so all are copied out of the way before any is put in place.
 */
static void arrange_descriptors(const struct child_plan *plan, int streams[3], int *report)
{
    int *const fds[] = {&streams[0], &streams[1], &streams[2], report};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        *fds[i] = fcntl(*fds[i], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (streams[fd] >= 0)
            dup2(streams[fd], fd);
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    FOR_EACH(fd, &plan->inherited)
        fcntl(*fd, F_SETFD, 0);
}

/*
 * This forks, since posix_spawn() cannot ask for a signal at our death. The pipe to the parent
 * closes at a successful exec(), and otherwise carries the error.
 */
static int spawn(const struct child_plan *plan, int streams[3], struct child *child)
{
    const struct executable executable = executable_of(plan);
    int report = -1, error = 0;
    const pid_t pid = executable.program ? fork_with_pipe(&report) : -ENOENT;
    if (pid == 0) {
        for (int number = 1; number < NSIG; number++)
            signal(number, SIG_DFL);
        sigset_t none;
        sigemptyset(&none);
        signals_restore(none);
        if (!plan->shares_group)
            setsid();
        else if (plan->dies_with_us)
            prctl(PR_SET_PDEATHSIG, SIGKILL);
        arrange_descriptors(plan, streams, &report);
        error = execute(executable);
        io_write_fd(report, (struct text){(const char *)&error, sizeof error});
        _exit(EXIT_FAILURE);
    }
    if (pid < 0)
        return pid;
    child->pid = pid;
    child->group = plan->shares_group ? 0 : pid;
    child->exit_signal = process_exit_signal(pid);
    if (TEMP_FAILURE_RETRY(read(report, &error, sizeof error)) == 0 && child->exit_signal < 0)
        error = child->exit_signal;
    close(report);
    return error;
}

int child_start(const struct child_plan *plan, struct child **started)
{
    int *const theirs[] = {arena_fd(), arena_fd(), arena_fd()};
    struct child *child = *started = arena_resource(sizeof *child, release_child);
    *child = (struct child){
        .exit_signal = -1, .input = -1, .output = -1, .errors = -1, .kill_switch = {-1, -1}};
    int error = open_stream(plan->input, true, &child->input, theirs[0]);
    if (error == 0)
        error = open_stream(plan->output, false, &child->output, theirs[1]);
    if (error == 0)
        error = open_stream(plan->errors, false, &child->errors, theirs[2]);
    if (error == 0)
        error = spawn(plan, (int[]){*theirs[0], *theirs[1], *theirs[2]}, child);
    if (error == 0 && plan->dies_with_us && child->group)
        error = arm_kill_switch(child);
    for (size_t i = 0; i < COUNT_OF(theirs); i++)
        arena_close(theirs[i]);
    if (error < 0)
        child_kill(child);
    return error;
}

/* Reads what is there, without waiting. */
static void take_output(int *fd, struct buffer *buffer, int most_reads)
{
    char bytes[READ_BYTES];
    ssize_t size = -1;
    while (most_reads-- > 0 && *fd >= 0 && (size = read(*fd, bytes, sizeof bytes)) > 0) {
        buffer_add(buffer, (struct text){bytes, (size_t)size});
        explicit_bzero(bytes, (size_t)size);
    }
    if (size == 0)
        arena_close(fd);
}

/* A child is done when it exits, not when its output closes, which an agent may keep open. */
void children_wait_until(struct child *const *children, size_t count, double deadline)
{
    struct pollfd waited[MOST_CHILDREN * FDS_PER_CHILD], *next = waited;
    for (size_t i = 0; i < count; i++) {
        *next++ = (struct pollfd){children[i]->exit_signal, POLLIN};
        *next++ = (struct pollfd){children[i]->output, POLLIN};
        *next++ = (struct pollfd){children[i]->errors, POLLIN};
    }
    if (poll(waited, count * FDS_PER_CHILD, deadline_milliseconds(deadline)) <= 0)
        return;
    for (size_t i = 0; i < count; i++) {
        const bool has_ended = waited[i * FDS_PER_CHILD].revents != 0;
        take_output(&children[i]->output, &children[i]->out, has_ended ? MOST_READS_AT_END : 1);
        take_output(&children[i]->errors, &children[i]->err, has_ended ? MOST_READS_AT_END : 1);
        if (has_ended)
            child_reap(children[i]);
    }
}

int child_run(const struct child_plan *plan, double seconds, struct child **child)
{
    const double deadline = clock_seconds() + seconds;
    const int error = child_start(plan, child);
    while ((*child)->pid && !deadline_has_passed(deadline))
        children_wait_until(child, 1, deadline);
    const bool is_late = (*child)->pid != 0;
    child_kill(*child);
    return is_late ? -ETIMEDOUT : error;
}

void child_send(struct child *child, struct text text, double deadline)
{
    struct pollfd writable = {child->input, POLLOUT};
    ssize_t sent;
    while (text.size > 0 && poll(&writable, 1, deadline_milliseconds(deadline)) > 0 &&
           (sent = send(child->input, text.data, text.size, MSG_NOSIGNAL)) >= 0)
        text = text_after(text, (size_t)sent);
    arena_close(&child->input);
}

const char *child_ending(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return format("exited with %d", WEXITSTATUS(wait_status));
    const char *name = sigabbrev_np(WTERMSIG(wait_status));
    return format("was killed by SIG%s", name ? name : "RT");
}

enum { MOST_LINKS = 8 };

/*
 * Gives the path that this program was started by. A shim is a link with a client's name, so links
 * are followed as far as the first that is named mcpconf.
 */
static const char *started_as(const char *directory)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
    const char *path = (const char *)getauxval(AT_EXECFN);
    path = path_from(directory, path ? path : "");
    const char *target;
    for (int links = 0; links < MOST_LINKS && !text_is(path_basename(path), "mcpconf") &&
                        io_read_link(path, &target) == 0;
         links++)
        path = path_from(path_parent(path), target);
    return path;
}

static bool is_other_way_to(const char *path, const char *file)
{
    struct stat one, other;
    return path_is_absolute(path) && text_is(path_basename(path), "mcpconf") &&
           strcmp(path, file) != 0 && stat(path, &one) == 0 && stat(file, &other) == 0 &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

const char *own_program_path(const char *directory)
{
    const char *file = process_own_program();
    const char *started = started_as(directory);
    if (!file || is_other_way_to(started, file))
        return file ? started : NULL;
    const char *found = program_find("mcpconf");
    return found && is_other_way_to(found, file) ? found : file;
}
