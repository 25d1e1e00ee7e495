#include "cli/run/holder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands/command_table.h"
#include "cli/memory.h"
#include "core/base/digest.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/system/child.h"
#include "core/system/io.h"

enum { MARK_DIGITS = 6 };

typedef VECTOR(int) fd_list;

static const char *mark_of(const char *text)
{
    return format("%.*s", MARK_DIGITS, digest_of(text_of(text)));
}

/* Short enough for a file's name. */
static struct pid_scope abridged(const struct pid_scope *scope)
{
    return (struct pid_scope){mark_of(scope->boot), mark_of(scope->pid_namespace),
                              mark_of(scope->machine)};
}

const char *run_tag(const struct state *state, struct process_id run, long depth)
{
    const struct pid_scope scope = abridged(&state->pid_scope);
    return format("%s-%ld-%s-%s-%s", session_id_for("mcpconf", run), depth, scope.boot,
                  scope.pid_namespace, scope.machine);
}

static const char *take_field(struct text *tag)
{
    return text_string(text_take_until(tag, '-'));
}

/* A client's link may have an extension after the tag. A tag of version 0.2 has no scope. */
static bool names_ended_run(const struct state *state, const char *name)
{
    struct text tag = text_take_until((struct text[]){text_of(name)}, '.');
    if (!text_skip(&tag, "mcpconf-") || text_span(tag, ASCII_DIGITS) == 0 ||
        !text_starts_with(text_after(tag, text_span(tag, ASCII_DIGITS)), "-"))
        return false;
    struct process_id run = {(pid_t)strtol(take_field(&tag), NULL, 10)};
    run.started = strtoull(take_field(&tag), NULL, 10);
    take_field(&tag);
    const struct pid_scope ours = abridged(&state->pid_scope);
    struct pid_scope theirs = ours;
    if (tag.size > 0) {
        theirs.boot = take_field(&tag);
        theirs.pid_namespace = take_field(&tag);
        theirs.machine = take_field(&tag);
    }
    return process_check_life(run, &theirs, &ours) == -ESRCH;
}

const char *run_folder(const struct state *state, const char *tag)
{
    return format("%s/runs/%s", state->folder, tag);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    remove(path);
    return 0;
}

static void remove_folder(const char *path)
{
    nftw(path, remove_entry, 2, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* Anything else of that name is the user's. */
static void remove_link(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        unlink(path);
}

static void remove_ended_in(const struct state *state, const char *folder,
                            void (*remove_path)(const char *path))
{
    string_list names = {0};
    io_list_folder(folder, &names);
    FOR_EACH(name, &names)
        if (names_ended_run(state, *name))
            remove_path(path_join(folder, *name));
}

void remove_ended_runs(const struct state *state, const struct launch *launch)
{
    remove_ended_in(state, path_join(state->folder, "runs"), remove_folder);
    for (const struct client *const *client = clients; *client; client++)
        if ((*client)->launcher.link_folder)
            remove_ended_in(state, (*client)->launcher.link_folder(launch), remove_link);
}

/*
 * The holder is this program started anew, as `mcpconf hold`, since a plain fork would keep every
 * secret that `run` has fetched. Its stdin has the exit message, and its stdout reports its pid.
 */
enum { HOLD_STATE, HOLD_MOUNT, HOLD_SESSION, HOLD_TAG, HOLD_LINK, HOLD_ARGUMENT_COUNT };

static enum exit_status command_hold(const struct invocation *invocation)
{
    const char *const *words = invocation->arguments.items;
    struct state state;
    struct text message;
    const int command = (int)syscall(SYS_pidfd_open, getppid(), 0);
    if (command < 0 || state_open(words[HOLD_STATE], &state) < 0 ||
        !session_id_is_valid(words[HOLD_TAG]) ||
        io_read_fd(STDIN_FILENO, LIMIT_OUTPUT_BYTES, &message) < 0)
        return STATUS_FAILED;
    prctl(PR_SET_NAME, "mcpconf");
    limit_core_size_to_zero();
    /* The command must never meet a child that it did not start. */
    const pid_t holder = fork();
    if (holder != 0)
        _exit(holder < 0 || write(STDOUT_FILENO, &holder, sizeof holder) < 0);
    close(STDOUT_FILENO);
    if (message.size == 0)
        close(STDERR_FILENO);

    TEMP_FAILURE_RETRY(poll(&(struct pollfd){command, POLLIN}, 1, -1));
    io_write_fd(STDERR_FILENO, message);
    remove_link(words[HOLD_LINK]);
    remove_folder(run_folder(&state, words[HOLD_TAG]));
    if (session_reap(&state, words[HOLD_SESSION]) == 0)
        let_mount_forget(words[HOLD_MOUNT], words[HOLD_SESSION]);
    _exit(STATUS_OK);
}

const struct command hold_command = {
    .name = "hold",
    .synopsis = "STATE MOUNT SESSION TAG LINK",
    .run = command_hold,
    .fewest_arguments = HOLD_ARGUMENT_COUNT,
    .most_arguments = HOLD_ARGUMENT_COUNT,
    .skips_revival = true,
    .shielding = SHIELD_NOTHING,
};

/* With a standard stream closed, a new descriptor gets a number that the holder uses. */
static int move_above_streams(int fd)
{
    const int moved = fd < 0 ? fd : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int error = -errno;
    if (fd >= 0)
        close(fd);
    return moved < 0 ? error : moved;
}

/* Returns the descriptor of a read-only file with this content, or a negative errno. */
static int file_in_memory(struct text content)
{
    const int seals = F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL;
    const int fd = move_above_streams(memfd_create("mcpconf", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    const int error = fd < 0 ? fd : io_write_fd(fd, content);
    if (error < 0)
        return error;
    return fchmod(fd, S_IRUSR) < 0 || fcntl(fd, F_ADD_SEALS, seals) < 0 ||
                   lseek(fd, 0, SEEK_SET) < 0
               ? -errno
               : fd;
}

/* The holder has none of the command's descriptors, and hears none of its signals. */
static _Noreturn void become_holder(const struct holder_plan *plan, const fd_list *files,
                                    int report)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    report = move_above_streams(report);
    dup2(file_in_memory(plan->exit_message), STDIN_FILENO);
    dup2(report, STDOUT_FILENO);
    unsigned first = STDERR_FILENO + 1;
    FOR_EACH(fd, files) {
        if (first < (unsigned)*fd)
            close_range(first, (unsigned)*fd - 1, 0);
        fcntl(*fd, F_SETFD, 0);
        first = (unsigned)*fd + 1;
    }
    close_range(first, ~0U, 0);

    const struct launch *launch = plan->launch;
    child_become(&(struct child_plan){
        string_list_of(NAMES("mcpconf", "hold", "--", plan->state->folder, plan->mount_folder,
                             plan->session_id, launch->tag,
                             launch->plan.link ? launch->plan.link : "")),
        environment_entries(launch->environment), .program = "/proc/self/exe"});
    _exit(STATUS_FAILED);
}

/* The descriptors are in rising order. */
static int spawn_holder(const struct holder_plan *plan, const fd_list *files,
                        struct process_id *holder)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) < 0)
        return -errno;
    const pid_t middle = fork();
    if (middle == 0)
        become_holder(plan, files, report[1]);
    close(report[1]);
    pid_t pid = 0;
    const bool has_started =
        middle > 0 && TEMP_FAILURE_RETRY(read(report[0], &pid, sizeof pid)) == sizeof pid;
    close(report[0]);
    if (middle > 0)
        TEMP_FAILURE_RETRY(waitpid(middle, NULL, 0));
    return has_started ? process_identify(pid, holder) : -EAGAIN;
}

static enum exit_status make_link(const char *path, const char *target)
{
    const int error = io_replace_link(path, target);
    return error < 0 ? complain("cannot make the link %s: %s", path, strerror(-error)) : STATUS_OK;
}

enum exit_status holder_start(const struct holder_plan *plan, struct process_id *holder)
{
    const struct launch_plan *wanted = &plan->launch->plan;
    fd_list files = {0};
    FOR_EACH(file, &wanted->files) {
        const int fd = *VECTOR_ADD(&files) = file_in_memory(file->text);
        if (fd < 0)
            return complain("cannot keep %s in memory: %s", file->name, strerror(-fd));
    }
    const int error = spawn_holder(plan, &files, holder);
    if (error < 0)
        return complain("cannot start the session holder: %s", strerror(-error));
    for (size_t i = 0; i < files.count; i++)
        if (make_link(path_join(plan->launch->run_folder, wanted->files.items[i].name),
                      format("/proc/%d/fd/%d", holder->pid, files.items[i])) != STATUS_OK)
            return STATUS_FAILED;
    return wanted->link ? make_link(wanted->link, wanted->link_target) : STATUS_OK;
}
