/* One session, and the bytes that it is stored as. */
#pragma once

#include "core/state/settings.h"
#include "core/system/process.h"

struct session {
    struct settings settings;
    struct process_id owner;    /* the session ends with this process, if any */
    struct process_id holder;   /* has the session's environment and directory, if any */
    struct pid_scope pid_scope; /* of those two */
    bool made_by_hook;
    bool follows_client; /* its client picks a worktree, which only a starting server can tell */
};

struct text record_encode(const struct session *session);

/* Fails with -EUCLEAN unless the record is whole and valid. */
int record_decode(struct text record, struct session *session);
