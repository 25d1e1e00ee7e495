#include "cli/run/holder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/memory.h"
#include "cli/places.h"
#include "cli/programs.h"
#include "core/base/path.h"
#include "core/clients/table.h"
#include "core/system/io.h"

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

void leftovers_remove(const char *folder, const char *link)
{
    struct stat status;
    if (link && lstat(link, &status) == 0 && S_ISLNK(status.st_mode))
        unlink(link);
    if (folder)
        nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* Of a name like mcpconf-PID-START. */
static bool names_ended_run(const char *name)
{
    struct text rest = text_of(name);
    if (!text_skip(&rest, "mcpconf-") || text_span(rest, ASCII_DIGITS) == 0)
        return false;
    char *end = NULL;
    const pid_t pid = (pid_t)strtol(rest.data, &end, 10);
    return *end == '-' &&
           !process_is_running((struct process_id){pid, strtoull(end + 1, NULL, 10)});
}

static string_list ended_in(const char *folder)
{
    string_list names = {0};
    string_list paths = {0};
    io_list_folder(folder, &names);
    FOR_EACH(name, &names)
        if (names_ended_run(*name))
            string_list_add(&paths, path_join(folder, *name));
    return paths;
}

void leftovers_sweep(const struct state *state, const struct launch *launch)
{
    const string_list folders = ended_in(path_join(state->folder, "runs"));
    FOR_EACH(folder, &folders)
        leftovers_remove(*folder, NULL);
    for (const struct client *const *client = clients; *client; client++) {
        const struct launcher *launcher = &(*client)->launcher;
        const string_list links =
            launcher->link_folder ? ended_in(launcher->link_folder(launch)) : (string_list){0};
        FOR_EACH(link, &links)
            leftovers_remove(NULL, *link);
    }
}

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
