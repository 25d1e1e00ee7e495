/* Whose config is wanted: everything that a render starts from. */
#pragma once

#include "core/state/files.h"
#include "core/state/sessions.h"

struct request {
    const struct state *state;
    const char *session_id; /* NULL for a bare process */
    const char *client;     /* the one that the session's `run` started, or NULL */
    const char *missing_id; /* the session that the process claims to be in, if that is gone */
    bool is_damaged;        /* the session's record is */
    struct settings settings;
    struct process_env process;
    bool has_own_environment; /* a run's, which any process can find through the session */
    struct settings flags;    /* those of the settings that a command was given */
    const char *program;      /* with the mount, what a launch file's entries need */
    const char *mount_folder;
    pid_t uninspectable;   /* the process that an ancestor stands in for, if any */
    bool makes_profile;    /* a command is about to make the profile, so it needs no folder yet */
    bool previews_project; /* It is read as if it were trusted, and only findings are shown. */
    bool is_confined;      /* the result goes to a sandbox */
};

/* The session that this environment names, if it is gone; else NULL. */
const char *request_missing_session(const struct state *state,
                                    const struct environment *environment);

/*
 * Puts a stored session into a request that has its state folder and process. The request's own
 * settings become the fallback. Fails with -ENOENT if there is no such session.
 */
int request_add_session(struct request *request, const char *id, struct files *files);
