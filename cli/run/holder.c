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
#include <unistd.h>

#include "core/base/digest.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/system/child.h"
#include "core/system/io.h"

/* Makes the scope's three parts short enough for a file's name. */
static struct pid_scope abridged(const struct pid_scope *scope)
{
    enum { DIGITS = 6 };
    return (struct pid_scope){short_digest(scope->boot, DIGITS),
                              short_digest(scope->pid_namespace, DIGITS),
                              short_digest(scope->machine, DIGITS)};
}

const char *run_tag(const struct state *state, struct process_id run, long depth)
{
    const struct pid_scope scope = abridged(&state->pid_scope);
    return format("%s-%ld-%s-%s-%s", session_id_for("mcpconf", run), depth, scope.boot,
                  scope.pid_namespace, scope.machine);
}

/* The reverse of run_tag(). A client's link may have an extension after the tag. */
static bool names_ended_run(const struct state *state, const char *name)
{
    enum { PROGRAM, PID, STARTED, DEPTH, BOOT, PID_NAMESPACE, MACHINE, FIELD_COUNT };
    string_list fields = {0};
    for (struct text rest = {name, strcspn(name, ".")}; rest.size > 0;)
        string_list_add(&fields, text_string(text_take_until(&rest, '-')));
    const char *const *field = fields.items;
    if (fields.count != FIELD_COUNT || strcmp(field[PROGRAM], "mcpconf") != 0)
        return false;
    const struct process_id run = {(pid_t)strtol(field[PID], NULL, 10),
                                   strtoull(field[STARTED], NULL, 10)};
    const struct pid_scope ours = abridged(&state->pid_scope);
    const struct pid_scope theirs = {field[BOOT], field[PID_NAMESPACE], field[MACHINE]};
    return run.pid > 0 && process_check_life(run, &theirs, &ours) == -ESRCH;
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

/* Only a symlink is removed, since anything else of that name is the user's. */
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

void remove_ended_runs(const struct state *state, const struct process_env *process)
{
    remove_ended_in(state, path_join(state->folder, "runs"), remove_folder);
    for (const struct client *const *client = clients; *client; client++)
        if ((*client)->launcher.link_folder)
            remove_ended_in(state, (*client)->launcher.link_folder(process), remove_link);
}

enum exit_status holder_main(const struct invocation *invocation)
{
    const char *const *words = invocation->arguments.items;
    struct state state;
    struct text message;
    const int command = process_exit_signal(getppid());
    if (command < 0 || state_open(words[HOLD_STATE], &state) < 0 ||
        !session_id_is_valid(words[HOLD_TAG]) ||
        io_read_fd(STDIN_FILENO, LIMIT_OUTPUT_BYTES, &message) < 0)
        return STATUS_FAILED;
    /* Only SIGKILL ends the holder before it has cleared up. */
    signals_block_all();
    prctl(PR_SET_NAME, "mcpconf");
    limit_core_size_to_zero();
    /* The holder is a grandchild, since the command must not meet a child that it never started. */
    const pid_t holder = fork();
    if (holder != 0)
        _exit(holder < 0 || dprintf(STDOUT_FILENO, "%d", holder) < 0);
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

/* Returns the descriptor of a read-only file with this content. */
static int file_in_memory(const struct named_text *file)
{
    const int seals = F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL;
    const int first = memfd_create("mcpconf", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    /* With a standard stream closed, the first descriptor has a number that the holder uses. */
    const int fd = first < 0 ? first : fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (fd < 0 || close(first) < 0 || io_write_fd(fd, file->text) < 0 || fchmod(fd, S_IRUSR) < 0 ||
        fcntl(fd, F_ADD_SEALS, seals) < 0)
        die("cannot keep %s in memory: %s", file->name, strerror(errno));
    return fd;
}

static void make_link(const char *path, const char *target)
{
    const int error = io_replace_link(path, target);
    if (error < 0)
        die("cannot make the link %s: %s", path, strerror(-error));
}

void holder_start(struct held_session *session, const struct launch *launch,
                  struct text exit_message)
{
    /*
     * The holder has none of the command's descriptors, and hears none of its terminal's signals.
     */
    struct child_plan hold = {
        string_list_of(NAMES("mcpconf", "hold", "--", session->state->folder, session->mount_folder,
                             session->id, launch->tag, launch->link ? launch->link : "")),
        environment_entries(&launch->process->environment),
        .program = "/proc/self/exe",
        .input = STREAM_SOCKET,
        .output = STREAM_PIPE,
        .errors = STREAM_OURS};
    FOR_EACH(file, &launch->files)
        *VECTOR_ADD(&hold.inherited) = file_in_memory(file);
    struct child *child;
    const int error = child_start(&hold, &child);
    if (error < 0)
        die("cannot start the session holder: %s", strerror(-error));
    child_send(child, exit_message, 0);
    while (child->pid)
        children_wait_until(&child, 1, 0);
    const pid_t pid = (pid_t)strtol(buffer_text(&child->out).data, NULL, 10);
    if (pid <= 0 || process_identify(pid, &session->holder) < 0)
        die("cannot start the session holder: it has ended at once");

    for (size_t i = 0; i < hold.inherited.count; i++)
        make_link(path_join(launch->run_folder, launch->files.items[i].name),
                  format("/proc/%d/fd/%d", pid, hold.inherited.items[i]));
    if (launch->link)
        make_link(launch->link, launch->link_target);
}
