/* What /proc tells about a process. Failure is a negative errno; -ESRCH means that it is gone. */
#pragma once

#include <sys/types.h>

#include "core/system/environment.h"

/* Pids are reused; a pid with its start time is not. A zeroed one names no process. */
struct process_id {
    pid_t pid;
    unsigned long long started;
};

/* Where a process stands: the two things that a config is resolved against. */
struct process_env {
    struct environment environment;
    const char *directory;
};

struct process_family {
    pid_t leader; /* of its threads */
    pid_t parent;
    uid_t user;
};

/* Neither allocates. */
int process_identify(pid_t pid, struct process_id *id);
bool process_is_running(struct process_id id);

int process_family(pid_t thread, struct process_family *family);
bool process_is_leader(pid_t thread);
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

/* A process_id means something only within one boot and one pid namespace. */
struct pid_scope {
    const char *boot;
    const char *pid_namespace;
    const char *machine; /* tells another machine from an earlier boot; NULL if unknown */
};

/* The first call must come before any thread is started. */
int process_pid_scope(struct pid_scope *scope);

/* 0 if it runs, -ESRCH if it has ended, and -EREMOTE if it is where we cannot tell. */
int process_check_life(struct process_id id, const struct pid_scope *theirs,
                       const struct pid_scope *ours);

/* This program's file, even if an upgrade has replaced it. NULL if /proc does not tell. */
const char *process_own_program(void);

/* SIGKILL for the process and all that descend from it. Does not allocate. */
void process_kill_tree(pid_t pid);

/* The same, but it spares the process itself. */
void process_kill_children(pid_t pid);
