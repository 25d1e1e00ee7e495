/*
 * The stored sessions. One whose process has ended counts as absent (-ENOENT) at once, whoever
 * gets to delete it. A damaged one (-EUCLEAN) can be listed and removed, and nothing else.
 */
#pragma once

#include "core/state/settings.h"
#include "core/state/state.h"
#include "core/system/process.h"

struct session {
    struct settings settings;
    struct process_id owner;    /* the session ends with this process, if any */
    struct process_id holder;   /* has the session's environment and directory, if any */
    struct pid_scope pid_scope; /* of those two */
    const char *client;         /* the one that `run` started, or NULL */
    bool made_by_hook;
    bool follows_client; /* its client picks a worktree, which only a starting server can tell */
};

/* The bytes that a session is stored as. */
struct text session_encode(const struct session *session);

/* Fails with -EUCLEAN unless the record is whole and valid. */
int session_decode(struct text record, struct session *session);

/* How the ids of the sessions that `link` makes start. */
#define LINK_SESSION_PREFIX "link-"

bool session_id_is_valid(const char *id);

/* Like "run-4242-1700": unique to a process for as long as the machine is up. */
const char *session_id_for(const char *kind, struct process_id process);

const char *session_record_path(const struct state *state, const char *id);

int session_load(const struct state *state, const char *id, struct session *session);
bool session_exists(const struct state *state, const char *id);

/* Fails with -EINVAL for a bad id, -EEXIST, or -EDQUOT past the limit. */
int session_create(const struct state *state, const char *id, const struct session *session);

/* Loads, calls change(), and saves unless that fails, all as one step. */
int session_update(const struct state *state, const char *id,
                   int (*change)(struct session *session, const void *context),
                   const void *context);

/* Also removes the session of a run elsewhere, which would else keep its id for good. */
int session_remove(const struct state *state, const char *id);

/* Removes the session only if its process has ended. */
int session_reap(const struct state *state, const char *id);

/* Gives the ids in order, and removes the sessions whose processes have ended. */
int sessions_list(const struct state *state, string_list *ids);
