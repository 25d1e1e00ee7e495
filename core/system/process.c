#include "core/system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/base/digest.h"
#include "core/base/limits.h"
#include "core/system/io.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum { STAT_STATE = 3, STAT_PARENT = 4, STAT_THREADS = 20, STAT_STARTED = 22 };

enum { PATH_BYTES = 64, UUID_BYTES = 37 };

static int gone_if_missing(int error)
{
    return error == -ENOENT ? -ESRCH : error;
}

/* Counts from the last ")", because the command's name before it may hold anything. */
static const char *stat_field(const char *line, int number)
{
    const char *at = strrchr(line, ')');
    for (int field = STAT_STATE; at && field <= number; field++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

/* Reads the start of a file into zeroed memory. It does not allocate. */
static int read_start(const char *path, char *bytes, size_t capacity)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    const ssize_t size = read(fd, bytes, capacity - 1);
    close(fd);
    return size > 0 ? 0 : -ESRCH;
}

static int read_whole(pid_t pid, const char *name, struct text *content)
{
    return gone_if_missing(
        io_read_file(format("/proc/%d/%s", pid, name), LIMIT_INPUT_BYTES, content));
}

/* Unlike process_identify(), this tells a zombie (-ESRCH) from a missing /proc entry (-ENOENT). */
static int identify(pid_t pid, struct process_id *id)
{
    char path[PATH_BYTES], line[1024] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    const int error = read_start(path, line, sizeof line);
    if (error < 0)
        return error;
    const char state = *stat_field(line, STAT_STATE);
    if (strchr("ZX", state) && strtol(stat_field(line, STAT_THREADS), NULL, 10) <= 1)
        return -ESRCH;
    *id = (struct process_id){pid, strtoull(stat_field(line, STAT_STARTED), NULL, 10)};
    return 0;
}

int process_identify(pid_t pid, struct process_id *id)
{
    return gone_if_missing(identify(pid, id));
}

bool process_is_running(struct process_id id)
{
    struct process_id now = {0};
    const int error = identify(id.pid, &now);
    if (error == 0 || error == -ESRCH)
        return error == 0 && now.started == id.started;
    /* /proc may hide a process (hidepid), or we may be out of descriptors. */
    return kill(id.pid, 0) == 0 || errno != ESRCH;
}

int process_exit_signal(pid_t pid)
{
    const int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    return fd < 0 ? -errno : fd;
}

static unsigned long status_number(struct text status, const char *label)
{
    const char *found = strstr(status.data, label);
    return found ? strtoul(found + strlen(label), NULL, 10) : 0;
}

int process_family(pid_t thread, struct process_family *family)
{
    struct text status = text_of("");
    const int error = read_whole(thread, "status", &status);
    *family = (struct process_family){.leader = (pid_t)status_number(status, "\nTgid:"),
                                      .parent = (pid_t)status_number(status, "\nPPid:"),
                                      .user = (uid_t)status_number(status, "\nUid:")};
    return error;
}

int process_command(pid_t pid, struct process_command *command)
{
    const char *line = io_content(format("/proc/%d/stat", pid), LIMIT_INPUT_BYTES).data;
    const char *name_start = strchr(line, '('), *name_end = strrchr(line, ')');
    struct text words = {0};
    if (!name_start || !name_end || read_whole(pid, "cmdline", &words) < 0)
        return -ESRCH;
    *command = (struct process_command){(pid_t)strtol(stat_field(line, STAT_PARENT), NULL, 10),
                                        text_string(text_between(name_start + 1, name_end))};
    while (words.size > 0)
        string_list_add(&command->argv, text_take_until(&words, '\0').data);
    return 0;
}

bool process_is_leader(pid_t thread)
{
    return tgkill(thread, thread, 0) == 0;
}

pid_t process_own_pid(void)
{
    return getpid();
}

pid_t process_own_parent(void)
{
    return getppid();
}

uid_t process_own_user(void)
{
    return geteuid();
}

/* Reads a link in /proc, which marks a target that has been removed. */
static int read_link(const char *link, const char **target)
{
    static const char removed[] = " (deleted)";
    const int error = io_read_link(link, target);
    if (error == 0 && text_ends_with(text_of(*target), removed) && access(*target, F_OK) < 0)
        *target = text_string((struct text){*target, strlen(*target) - strlen(removed)});
    return gone_if_missing(error);
}

int process_directory(pid_t pid, const char **directory)
{
    return read_link(pid ? format("/proc/%d/cwd", pid) : "/proc/self/cwd", directory);
}

int process_environment(pid_t pid, struct environment *environment)
{
    struct text block = {0};
    const int error = read_whole(pid, "environ", &block);
    if (error == 0)
        *environment = environment_from_block(block);
    return error;
}

int process_inspect(pid_t pid, struct process_env *env)
{
    const int error = process_environment(pid, &env->environment);
    return error < 0 ? error : process_directory(pid, &env->directory);
}

int process_pid_scope(struct pid_scope *scope)
{
    /* These are read once, as they never change and every start of a server asks three times. */
    static char boot[UUID_BYTES], pid_namespace[64], machine[17];
    *scope = (struct pid_scope){boot, pid_namespace, machine};
    if (boot[0])
        return 0;
    /* Containers may lack a machine-id, and clones share one, so the host's name counts too. */
    struct utsname host;
    uname(&host);
    const char *id = io_content("/etc/machine-id", LIMIT_INPUT_BYTES).data;
    memcpy(machine, digest_of(text_of(format("%s%s", id, host.nodename))), sizeof machine - 1);
    return readlink("/proc/self/ns/pid", pid_namespace, sizeof pid_namespace - 1) < 0
               ? -errno
               : read_start("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
}

int process_check_life(struct process_id id, const struct pid_scope *theirs,
                       const struct pid_scope *ours)
{
    if (strcmp(theirs->boot, ours->boot) != 0)
        return theirs->machine && strcmp(theirs->machine, ours->machine) != 0 ? -EREMOTE : -ESRCH;
    if (strcmp(theirs->pid_namespace, ours->pid_namespace) != 0)
        return -EREMOTE;
    return process_is_running(id) ? 0 : -ESRCH;
}

const char *process_own_program(void)
{
    const char *program = NULL;
    return read_link("/proc/self/exe", &program) == 0 ? program : NULL;
}

pid_list process_children(pid_t pid)
{
    pid_list children = {0};
    const string_list lists = io_glob(format("/proc/%d/task", pid), "*/children");
    FOR_EACH(path, &lists)
        for (struct text rest = io_content(*path, LIMIT_INPUT_BYTES); rest.size > 0;)
            *VECTOR_ADD(&children) = (pid_t)strtol(text_take_until(&rest, ' ').data, NULL, 10);
    return children;
}

void process_kill_children(pid_t pid)
{
    char path[PATH_BYTES], children[4096] = "", *end = children;
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, pid);
    read_start(path, children, sizeof children);
    /* Each number ends with a space, so one that was cut short is not taken. */
    for (long child; (child = strtol(end, &end, 10)) > 0 && *end == ' ';)
        process_kill_tree((pid_t)child);
}

void process_kill_tree(pid_t pid)
{
    /*
     * The process is stopped first, so that it starts no more children and those that it has stay
     * its own.
     */
    kill(pid, SIGSTOP);
    process_kill_children(pid);
    kill(pid, SIGKILL);
}

void limit_core_size_to_zero(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

void forbid_attaching(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}

void process_leave_streams(void)
{
    const int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    if (null > STDERR_FILENO)
        close(null);
}
