#include "core/relay/local.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/state/files.h"
#include "core/system/io.h"
#include "core/relay/framing.h"

enum { KEPT_ERROR_BYTES = 65536, MOST_READS_AT_END = 64 };
enum { AT_INPUT, AT_OUTPUT, AT_ERRORS, AT_EXIT, OWN_FDS };

static const double seconds_after_sigterm = 1.5;

struct local {
    struct upstream upstream;
    struct local_settings settings;
    pid_t pid;
    int fds[OWN_FDS]; /* our ends of its three streams, and its pidfd; -1 once closed */
    struct line_writer input;
    struct line_reader output;
    bool has_input_ended;
    bool was_stopped;
    double kill_at;
};

static void flush_input(struct local *local)
{
    const bool is_open = line_writer_flush(&local->input, local->fds[AT_INPUT]);
    if (!is_open || (local->has_input_ended && line_writer_backlog(&local->input) == 0))
        arena_close(&local->fds[AT_INPUT]);
}

/* If it has stopped reading, its exit will say why. */
static void send_message(struct upstream *upstream, const struct message *message)
{
    struct local *local = (struct local *)upstream;
    line_writer_add(&local->input, message->bytes);
    flush_input(local);
}

static void end_input(struct upstream *upstream)
{
    struct local *local = (struct local *)upstream;
    local->has_input_ended = true;
    flush_input(local);
}

static void stop(struct upstream *upstream)
{
    struct local *local = (struct local *)upstream;
    if (local->was_stopped || upstream->has_ended)
        return;
    local->was_stopped = true;
    local->kill_at = clock_seconds() + seconds_after_sigterm;
    kill(local->pid, SIGTERM);
}

static void fail_all(const struct local *local, struct failure failure)
{
    local->upstream.receiver->failure(local->upstream.receiver, text_of(""), &failure);
}

static void pass_on(const struct message *message, void *context)
{
    struct receiver *receiver = context;
    receiver->message(receiver, message);
}

static void take_line(const struct local *local, struct text line)
{
    struct receiver *receiver = local->upstream.receiver;
    const struct arena_mark mark = arena_mark();
    if (!messages_visit(line, pass_on, receiver))
        receiver->warning(receiver, format("it prints on stdout what is no MCP message: %s",
                                           redacted_tail(local->settings.redactor, line)));
    arena_rewind(mark);
}

/* A line past the limit was never read as far as its id, so it may be any request's answer. */
static bool read_output(struct local *local)
{
    const bool has_read = line_reader_fill(&local->output, local->fds[AT_OUTPUT]);
    struct text line;
    for (enum line_outcome outcome;
         (outcome = line_reader_next(&local->output, &line)) != LINE_NEEDS_MORE;) {
        if (outcome == LINE_READ)
            take_line(local, line);
        else
            fail_all(local, failure_too_large(local->settings.limit));
    }
    if (local->output.has_ended)
        arena_close(&local->fds[AT_OUTPUT]);
    return has_read;
}

static bool read_errors(struct local *local)
{
    struct bytes *errors = local->settings.errors;
    char bytes[KEPT_ERROR_BYTES];
    const ssize_t size = read(local->fds[AT_ERRORS], bytes, sizeof bytes);
    if (size == 0)
        arena_close(&local->fds[AT_ERRORS]);
    if (size <= 0)
        return false;
    bytes_drop(errors, errors->size > KEPT_ERROR_BYTES ? errors->size - KEPT_ERROR_BYTES : 0);
    return bytes_add(errors, (struct text){bytes, (size_t)size});
}

struct failure local_ending(const struct upstream *upstream)
{
    const char *ending = child_ending(&(struct child){.status = upstream->wait_status});
    return (struct failure){{format("it %s", ending)}, FAILURE_ENDED};
}

/* Its exit counts, not the end of its output: a helper that it started may keep that open. */
static void take_exit(struct local *local)
{
    for (int reads = 0; reads < MOST_READS_AT_END; reads++) {
        const bool had_output = local->fds[AT_OUTPUT] >= 0 && read_output(local);
        if (!(local->fds[AT_ERRORS] >= 0 && read_errors(local)) && !had_output)
            break;
    }
    TEMP_FAILURE_RETRY(waitpid(local->pid, &local->upstream.wait_status, 0));
    local->upstream.has_ended = true;
    fail_all(local, local_ending(&local->upstream));
}

static void step(struct upstream *upstream, struct wait wait)
{
    struct local *local = (struct local *)upstream;
    struct pollfd fds[OWN_FDS + MOST_WAITED_FDS];
    for (size_t i = 0; i < OWN_FDS + wait.count; i++)
        fds[i] = i < OWN_FDS ? (struct pollfd){local->fds[i], POLLIN} : wait.fds[i - OWN_FDS];
    fds[AT_INPUT] = (struct pollfd){
        line_writer_backlog(&local->input) > 0 ? local->fds[AT_INPUT] : -1, POLLOUT};
    poll(fds, OWN_FDS + wait.count,
         deadline_milliseconds(deadline_earlier(wait.deadline, local->kill_at)));
    for (size_t i = 0; i < wait.count; i++)
        wait.fds[i] = fds[OWN_FDS + i];

    if (deadline_has_passed(local->kill_at) && kill(local->pid, SIGKILL) == 0)
        local->kill_at = 0;
    if (fds[AT_INPUT].revents)
        flush_input(local);
    if (fds[AT_ERRORS].revents)
        read_errors(local);
    if (fds[AT_OUTPUT].revents)
        read_output(local);
    if (fds[AT_EXIT].revents)
        take_exit(local);
}

static void release_local(void *resource)
{
    struct local *local = resource;
    if (local->pid > 0 && !local->upstream.has_ended && kill(local->pid, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(local->pid, NULL, 0));
    for (size_t i = 0; i < OWN_FDS; i++)
        arena_close(&local->fds[i]);
    bytes_free(&local->input.output);
    bytes_free(&local->output.input);
}

static int open_pipe(int *reading, int *writing)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    *reading = ends[0];
    *writing = ends[1];
    return 0;
}

static int open_stream(int stream, int *ours, int *theirs)
{
    const int error = stream == STDIN_FILENO ? open_pipe(theirs, ours) : open_pipe(ours, theirs);
    return error == 0 && fcntl(*ours, F_SETFL, O_NONBLOCK) < 0 ? -errno : error;
}

static int become(void *process)
{
    return child_become(process);
}

/* A client that kills us means to kill the server, hence the signal at our death. */
static _Noreturn void run_child(struct local *local, int *const streams[3], int report)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (*streams[fd] >= 0)
            dup2(*streams[fd], fd);
    const int error = arena_run(become, &local->settings.process);
    io_write_fd(report, (struct text){(const char *)&error, sizeof error});
    _exit(1);
}

/* The report's pipe closes at a successful exec, and else carries the error. */
static int start_process(struct local *local, int *const streams[3])
{
    int *heard = arena_fd(), *report = arena_fd();
    int error = open_pipe(heard, report);
    if (error == 0 && (local->pid = fork()) < 0)
        error = -errno;
    if (error < 0)
        return error;
    if (local->pid == 0)
        run_child(local, streams, *report);
    arena_close(report);
    if (TEMP_FAILURE_RETRY(read(*heard, &error, sizeof error)) == 0 &&
        (local->fds[AT_EXIT] = (int)syscall(SYS_pidfd_open, local->pid, 0)) < 0)
        error = -errno;
    arena_close(heard);
    return error;
}

int local_open(const struct local_settings *settings, struct upstream **upstream)
{
    int *const streams[] = {arena_fd(), arena_fd(), arena_fd()};
    struct local *local = arena_resource(sizeof *local, release_local);
    *local = (struct local){{send_message, step, end_input, stop},
                            *settings,
                            .fds = {-1, -1, -1, -1},
                            .output.limit = settings->limit};
    int error = 0;
    for (int fd = 0; error == 0 && fd <= (settings->errors ? STDERR_FILENO : STDOUT_FILENO); fd++)
        error = open_stream(fd, &local->fds[fd], streams[fd]);
    if (error == 0)
        error = start_process(local, streams);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        arena_close(streams[i]);
    *upstream = &local->upstream;
    return error;
}

/* exec() gives ENOENT for a missing folder and for a missing interpreter too. */
struct fault local_why_not_started(const struct local_settings *settings, int error)
{
    const struct child_plan *process = &settings->process;
    const char *command = redacted_tail(settings->redactor, text_of(process->argv.items[0]));
    if (process->directory && !files_is_folder(&(struct files){0}, process->directory))
        return (struct fault){"its cwd is no folder", "make the folder, or correct the path"};
    if (error != -ENOENT)
        return (struct fault){format("%s cannot be started: %s", command, strerror(-error)),
                              "check its mode and its first line"};
    if (child_program_exists(process))
        return (struct fault){format("%s is there, but its interpreter is not", command),
                              "check its first line, or install it again"};
    return (struct fault){format("no such command: %s", command),
                          "install it, or give its full path"};
}
