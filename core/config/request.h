/* Whose config is wanted: the session or process that asks, and the folder that it works in. */
#pragma once

#include "core/config/entry.h"
#include "core/state/files.h"
#include "core/state/sessions.h"

struct request {
    const struct state *state;
    const char *session_id; /* NULL for a bare process */
    const char *client;     /* the one that the session's `run` started, or NULL */
    const char *missing_id; /* the session that the process claims to be in, if that is gone */
    bool is_damaged;        /* The session's record cannot be read. */
    struct settings settings;
    struct process_env process;
    bool has_own_environment; /* The process is that of a `run`, which the session leads to. */
    struct settings flags;    /* those of the settings that came from a command's flags */
    const char *program;      /* A launch file's entries need this program's path and the mount. */
    const char *mount_folder;
    pid_t uninspectable;   /* the process that an ancestor stands in for, if any */
    bool makes_profile;    /* a command is about to make the profile, so it needs no folder yet */
    bool previews_project; /* For `trust`: the project file is read as if it were trusted. */
    bool is_confined;      /* The result goes to a sandbox, through a per-session mount. */
};

/* The session that this environment names, if it is gone; else NULL. */
const char *request_missing_session(const struct state *state,
                                    const struct environment *environment);

/*
 * Puts a stored session into a request that has its state folder and process. The request's own
 * settings become the fallback. Fails with -ENOENT if there is no such session.
 */
int request_add_session(struct request *request, const char *id, struct files *files);

enum workspace_step {
    WORKSPACE_FROM_CWD,
    WORKSPACE_FROM_OVERRIDE,
    WORKSPACE_FROM_TERMINAL_CWD,
    WORKSPACE_FROM_PROCESS,
};

struct workspace {
    const char *path;
    enum workspace_step step;
};

struct workspace workspace_choose(const struct request *request);

/* Makes a path absolute from the workspace. A ".." in it leads where the kernel's would. */
const char *workspace_path_to(const struct workspace *workspace, struct files *files,
                              const char *path);

/* In a project's file, the workspace is that project's root, from whichever folder below it. */
struct workspace workspace_for(const struct source *source, const struct workspace *workspace);

struct reader {
    pid_t pid;
    bool uses_ancestor; /* the environment and directory are an ancestor's */
    struct process_env process;
};

/*
 * Finds the process behind a request to `self` or procs/<pid>, from the id of any of its threads.
 * Fails with -ESRCH if it is gone, or is not this user's.
 */
int reader_inspect(pid_t thread, struct reader *reader);

/* A quicker form for a thread that is known to be this user's. It may leave the directory out. */
int reader_identify(pid_t thread, struct reader *reader);

/* The session that the reader is in, or NULL. */
const char *reader_session(const struct reader *reader, const struct state *state);
