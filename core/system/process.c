#include "core/system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/base/digest.h"
#include "core/base/limits.h"
#include "core/system/io.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum { STAT_STATE = 3, STAT_PARENT = 4, STAT_THREADS = 20, STAT_STARTED = 22 };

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

static int read_stat(pid_t pid, char *line, size_t capacity)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    const ssize_t size = read(fd, line, capacity - 1);
    close(fd);
    if (size <= 0)
        return -ESRCH;
    line[size] = '\0';
    return 0;
}

static int identify(pid_t pid, struct process_id *id)
{
    char line[1024] = "";
    const int error = read_stat(pid, line, sizeof line);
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

static unsigned long status_number(struct text status, const char *label)
{
    const char *found = strstr(status.data, label);
    return found ? strtoul(found + strlen(label), NULL, 10) : 0;
}

int process_family(pid_t thread, struct process_family *family)
{
    struct text status;
    const int error = io_read_file(format("/proc/%d/status", thread), LIMIT_INPUT_BYTES, &status);
    if (error < 0)
        return gone_if_missing(error);
    *family = (struct process_family){
        .leader = (pid_t)status_number(status, "\nTgid:"),
        .parent = (pid_t)status_number(status, "\nPPid:"),
        .user = (uid_t)status_number(status, "\nUid:"),
    };
    return 0;
}

int process_command(pid_t pid, struct process_command *command)
{
    char line[1024] = "";
    struct text words = {0};
    int error = read_stat(pid, line, sizeof line);
    if (error == 0)
        error = io_read_file(format("/proc/%d/cmdline", pid), LIMIT_INPUT_BYTES, &words);
    const char *name_start = strchr(line, '('), *name_end = strrchr(line, ')');
    if (error < 0 || !name_start || !name_end)
        return error < 0 ? gone_if_missing(error) : -ESRCH;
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

uid_t process_own_user(void)
{
    return geteuid();
}

static const char *without_removal_mark(const char *target)
{
    static const char removed[] = " (deleted)";
    struct text path = text_of(target);
    if (text_ends_with(path, removed) && access(target, F_OK) < 0)
        path.size -= strlen(removed);
    return text_string(path);
}

int process_directory(pid_t pid, const char **directory)
{
    const char *target = "";
    const int error = io_read_link(pid ? format("/proc/%d/cwd", pid) : "/proc/self/cwd", &target);
    if (error < 0)
        return gone_if_missing(error);
    *directory = without_removal_mark(target);
    return 0;
}

int process_environment(pid_t pid, struct environment *environment)
{
    struct text block = {0};
    const int error = io_read_file(format("/proc/%d/environ", pid), LIMIT_INPUT_BYTES, &block);
    if (error == 0)
        *environment = environment_from_block(block);
    return gone_if_missing(error);
}

int process_inspect(pid_t pid, struct process_env *env)
{
    const int error = process_environment(pid, &env->environment);
    return error < 0 ? error : process_directory(pid, &env->directory);
}

/* Containers may lack a machine-id, and clones share one, so the host's name counts too. */
static const char *machine_digest(void)
{
    struct text id = text_of("");
    struct utsname host;
    io_read_file("/etc/machine-id", LIMIT_INPUT_BYTES, &id);
    uname(&host);
    return digest_of(text_of(format("%s%s", id.data, host.nodename)));
}

int process_pid_scope(struct pid_scope *scope)
{
    /* These are read once, as they never change and every start of a server asks three times. */
    static char boot[64], pid_namespace[64], machine[17];
    *scope = (struct pid_scope){boot, pid_namespace, machine};
    if (boot[0])
        return 0;
    struct text id = {0};
    const char *link = NULL;
    int error = io_read_file("/proc/sys/kernel/random/boot_id", LIMIT_INPUT_BYTES, &id);
    if (error == 0)
        error = io_read_link("/proc/self/ns/pid", &link);
    if (error < 0)
        return error;
    memcpy(machine, machine_digest(), sizeof machine - 1);
    snprintf(pid_namespace, sizeof pid_namespace, "%s", link);
    snprintf(boot, sizeof boot, "%s", text_string(text_trim(id)));
    return 0;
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
    const char *target = NULL;
    if (io_read_link("/proc/self/exe", &target) < 0)
        return NULL;
    return without_removal_mark(target);
}

void process_kill_children(pid_t pid)
{
    enum { LISTED_BYTES = 4096, PATH_BYTES = 64 };
    char path[PATH_BYTES];
    char children[LISTED_BYTES] = "";
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, pid);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = fd >= 0 ? read(fd, children, sizeof children - 1) : 0;
    if (fd >= 0)
        close(fd);
    /* Each number ends with a space, so one that was cut short is not taken. */
    char *end = children;
    for (long child; size > 0 && (child = strtol(end, &end, 10)) > 0 && *end == ' ';)
        process_kill_tree((pid_t)child);
}

void process_kill_tree(pid_t pid)
{
    /* Stopped first, so that it starts no more, and its children stay its own. */
    kill(pid, SIGSTOP);
    process_kill_children(pid);
    kill(pid, SIGKILL);
}
