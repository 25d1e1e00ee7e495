/* An upstream that is a child process, with one message on each line of its stdin and stdout. */
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/http/transfer.h"
#include "core/relay/framing.h"
#include "core/relay/upstream.h"
#include "core/state/files.h"
#include "core/system/io.h"
#include "core/system/process.h"

enum { KEPT_ERROR_BYTES = 65536, MOST_READS_AT_END = 64 };
enum { AT_INPUT, AT_OUTPUT, AT_ERRORS, AT_EXIT, OWN_FDS };

static const double seconds_after_sigterm = 1.5;

/* A server that exits closes its stdout a moment earlier, and its status tells more. */
static const double seconds_without_output = 1;

struct local {
    struct upstream upstream;
    struct child *child;
    struct line_writer input;
    struct line_reader output;

    bool was_stopped;
    double kill_at;
    double give_up_at; /* It is set once the server has closed its stdout. */
    int was_subreaper;
    pid_list earlier_children; /* Any other child of ours is the server, or an orphan of it. */
};

static void flush_input(struct upstream *upstream)
{
    struct local *local = (struct local *)upstream;
    const bool is_open = line_writer_flush(&local->input, local->child->input);
    upstream->backlog = line_writer_backlog(&local->input);
    if (!is_open || (upstream->has_input_ended && upstream->backlog == 0))
        arena_close(&local->child->input);
}

static void fail_requests(struct upstream *upstream)
{
    const char *cause = format("it %s", child_ending(upstream->wait_status));
    upstream_fail_all(upstream, (struct failure){{cause}, FAILURE_ENDED});
}

/* A failed write is not reported: if the server has stopped reading, its exit will say why. */
static void send_message(struct upstream *upstream, const struct message *message)
{
    line_writer_add(&((struct local *)upstream)->input, message->bytes);
    flush_input(upstream);
    if (upstream->has_ended)
        fail_requests(upstream);
}

static void stop(struct upstream *upstream)
{
    struct local *local = (struct local *)upstream;
    if (local->was_stopped || upstream->has_ended)
        return;
    local->was_stopped = true;
    local->kill_at = clock_seconds() + seconds_after_sigterm;
    kill(-local->child->group, SIGTERM);
}

static void pass_on(const struct message *message, void *upstream)
{
    upstream_deliver(upstream, *message);
}

/* A line past the limit is dropped before its id is read. It may be any answer, so all fail. */
static void take_line(void *context, enum line_event event, struct text line)
{
    struct local *local = context;
    const struct arena_mark mark = arena_mark();
    if (event == LINE_TOO_LONG)
        upstream_fail_all(&local->upstream,
                          (struct failure){fault_too_large(local->upstream.limit)});
    else if (event == LINE_READ && !messages_visit(line, pass_on, local))
        upstream_warn(&local->upstream, format("it prints on stdout what is no MCP message: %s",
                                               redacted_tail(local->upstream.redactor, line)));
    arena_rewind(mark);
}

static bool read_output(struct local *local)
{
    const bool has_read = line_reader_read(&local->output, local->child->output, take_line, local);
    if (local->output.has_ended)
        arena_close(&local->child->output);
    if (local->output.has_ended && !local->upstream.has_input_ended)
        local->give_up_at = clock_seconds() + seconds_without_output;
    return has_read;
}

static bool read_errors(struct local *local)
{
    struct bytes *errors = local->upstream.errors;
    char bytes[KEPT_ERROR_BYTES];
    const ssize_t size = read(local->child->errors, bytes, sizeof bytes);
    if (size == 0)
        arena_close(&local->child->errors);
    bytes_drop(errors, errors->size > KEPT_ERROR_BYTES ? errors->size - KEPT_ERROR_BYTES : 0);
    return size > 0 && bytes_add(errors, (struct text){bytes, (size_t)size});
}

/*
 * Signals the server's orphans, reaps those that have ended, and returns whether there were any.
 * Those in its process group have had their SIGTERM from stop().
 */
static bool signal_orphans(const struct local *local, int number)
{
    bool are_left = false;
    const pid_list children = process_children(getpid());
    FOR_EACH(pid, &children) {
        bool is_orphan = true;
        FOR_EACH(earlier, &local->earlier_children)
            is_orphan &= *earlier != *pid;
        are_left |= is_orphan;
        if (is_orphan && waitpid(*pid, NULL, WNOHANG) == 0 &&
            (number == SIGKILL || getpgid(*pid) != local->child->group))
            kill(*pid, number);
    }
    return are_left;
}

/*
 * Ends what the server has left running, such as the real server behind `sh -c` or a browser. Most
 * of that is in its process group. The rest is found because this process is a subreaper, to which
 * the kernel gives each descendant whose parent has died. All get SIGTERM once, and time to obey.
 */
static void end_orphans(struct local *local)
{
    enum { PAUSE_MILLISECONDS = 10 };
    stop(&local->upstream);
    const double kill_at = clock_seconds() + seconds_after_sigterm;
    /* One that runs as another user cannot be killed, so the wait has an end. */
    for (int number = SIGTERM; signal_orphans(local, number) && !deadline_has_passed(kill_at + 1);
         number = deadline_has_passed(kill_at) ? SIGKILL : 0)
        clock_pause(PAUSE_MILLISECONDS);
}

/* An orphan that ends while the server runs would stay a zombie. */
static void reap_orphan(const struct local *local)
{
    siginfo_t ended = {0};
    waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid > 0 && ended.si_pid != local->child->pid)
        waitpid(ended.si_pid, NULL, 0);
}

/*
 * The server is done when it exits, not when its output closes: a helper that it started may keep
 * that open.
 */
static void take_exit(struct local *local)
{
    for (int reads = 0; reads < MOST_READS_AT_END; reads++) {
        const bool had_output = local->child->output >= 0 && read_output(local);
        if (!(local->child->errors >= 0 && read_errors(local)) && !had_output)
            break;
    }
    child_reap(local->child);
    end_orphans(local);
    local->upstream.wait_status = local->child->status;
    local->upstream.has_ended = true;
    fail_requests(&local->upstream);
}

static void step(struct upstream *upstream, struct wait *wait)
{
    struct local *local = (struct local *)upstream;
    const struct child *child = local->child;
    struct pollfd *fds = wait->fds + wait->count;
    fds[AT_INPUT] = (struct pollfd){upstream->backlog > 0 ? child->input : -1, POLLOUT};
    fds[AT_OUTPUT] = (struct pollfd){child->output, POLLIN};
    fds[AT_ERRORS] = (struct pollfd){child->errors, POLLIN};
    fds[AT_EXIT] = (struct pollfd){child->exit_signal, POLLIN};
    const double own_deadline = deadline_earlier(local->kill_at, local->give_up_at);
    poll(wait->fds, wait->count + OWN_FDS,
         deadline_milliseconds(deadline_earlier(wait->deadline, own_deadline)));

    if (deadline_has_passed(local->kill_at) && child->pid && kill(child->pid, SIGKILL) == 0)
        local->kill_at = 0;
    if (deadline_has_passed(local->give_up_at) && !fds[AT_EXIT].revents) {
        local->give_up_at = 0;
        upstream_fail_all(upstream, (struct failure){{"it has closed its stdout"}, FAILURE_ENDED});
        stop(upstream);
    }
    reap_orphan(local);
    if (fds[AT_INPUT].revents)
        flush_input(upstream);
    if (fds[AT_ERRORS].revents)
        read_errors(local);
    if (fds[AT_OUTPUT].revents)
        read_output(local);
    if (fds[AT_EXIT].revents)
        take_exit(local);
}

static void release(struct upstream *upstream)
{
    struct local *local = (struct local *)upstream;
    prctl(PR_SET_CHILD_SUBREAPER, local->was_subreaper);
    BYTES_FREE_ALL(&local->input.output, &local->output.line);
}

/* exec() gives ENOENT for a missing folder and for a missing interpreter too. */
static struct fault why_not_started(const struct child_plan *process,
                                    const struct redactor *redactor, int error)
{
    const char *command = redacted_tail(redactor, text_of(process->argv.items[0]));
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

/* A client that kills us means to kill the server, so the server dies with us. */
int local_open(const struct server_start *start, bool is_probed, struct upstream **upstream,
               struct fault *fault)
{
    struct local *local =
        upstream_new(sizeof *local, (struct upstream){send_message, step, flush_input, stop,
                                                      release, start, is_probed});
    local->output.limit = local->upstream.limit;
    *upstream = &local->upstream;
    /* A probe runs npx itself, in place of the program that npx has installed. */
    struct child_plan plan = is_probed ? server_process(&start->local) : start_process(start);
    plan.input = plan.output = STREAM_PIPE;
    plan.errors = is_probed ? STREAM_PIPE : STREAM_OURS;
    plan.dies_with_us = true;
    local->earlier_children = process_children(getpid());
    prctl(PR_GET_CHILD_SUBREAPER, &local->was_subreaper);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const int error = child_start(&plan, &local->child);
    if (error < 0)
        *fault = why_not_started(&plan, local->upstream.redactor, error);
    return error;
}
