/*
 * What /proc tells about a process, and what this process sets for itself. Failure is a negative
 * errno; -ESRCH means that the process is gone.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "core/system/environment.h"

/* Pids are reused; a pid with its start time is not. A zeroed one names no process. */
struct process_id {
    pid_t pid;
    unsigned long long started;
};

/* A process's variables and directory, which are all that a config takes from it. */
struct process_env {
    struct environment environment;
    const char *directory;
};

struct process_family {
    pid_t leader; /* the process that the thread belongs to */
    pid_t parent;
    uid_t user;
};

/* Neither of these allocates, so they may be called with a mutex held. */
int process_identify(pid_t pid, struct process_id *id);
bool process_is_running(struct process_id id);

/* Gives a pidfd, which poll() reports once the process has ended. */
int process_exit_signal(pid_t pid);

/* Takes the id of any thread, since that is how FUSE names a caller. */
int process_family(pid_t thread, struct process_family *family);

/* Whether the thread is its process's first, whose id is the process's. It reads no file. */
bool process_is_leader(pid_t thread);

pid_t process_own_pid(void);
pid_t process_own_parent(void);
uid_t process_own_user(void);

/* A process chooses its own name and arguments, so they prove nothing. */
struct process_command {
    pid_t parent;
    const char *name; /* The kernel keeps at most 15 bytes of it. */
    string_list argv;
};

int process_command(pid_t pid, struct process_command *command);

/* Pid 0 is this process. The directory may have been removed. */
int process_directory(pid_t pid, const char **directory);

/* Fails with -EACCES for a process that guards itself from inspection. */
int process_inspect(pid_t pid, struct process_env *env);
int process_environment(pid_t pid, struct environment *environment);

/*
 * A process_id means something only within one boot and one pid namespace. The state folder may be
 * shared with containers and other machines, so a stored id comes with this scope.
 */
struct pid_scope {
    const char *boot;
    const char *pid_namespace;
    const char *machine; /* tells another machine from an earlier boot; NULL if unknown */
};

/* The first call must come before any thread is started. */
int process_pid_scope(struct pid_scope *scope);

/*
 * Tells whether a stored process lives: 0 if it runs, -ESRCH if it has ended, and -EREMOTE if it is
 * on another machine or in another pid namespace, where we cannot tell.
 */
int process_check_life(struct process_id id, const struct pid_scope *theirs,
                       const struct pid_scope *ours);

/* This program's file, even if an upgrade has replaced it. NULL if /proc does not tell. */
const char *process_own_program(void);

typedef VECTOR(pid_t) pid_list;

/* The children of all the process's threads, with those that have ended and are not yet reaped. */
pid_list process_children(pid_t pid);

/* Sends SIGKILL to the process and to all that descend from it. It does not allocate. */
void process_kill_tree(pid_t pid);

/* This is process_kill_tree() for each child of the first thread. */
void process_kill_children(pid_t pid);

/* PR_SET_DUMPABLE=0 blocks ptrace, /proc/PID/mem and core dumps, until the next exec(). */
void forbid_attaching(void);

/* RLIMIT_CORE=0 outlasts an exec(), and leaves /proc/PID/environ readable. */
void limit_core_size_to_zero(void);

/* Puts /dev/null in the place of stdin, stdout and stderr, so that no reader waits for us. */
void process_leave_streams(void);
