/* The session of one `run`: a new one that ends with its command, or one that it joins. */
#pragma once

#include "cli/places.h"
#include "cli/run/command.h"
#include "core/start/start_record.h"

struct run_session {
    struct state state;
    struct process_id self;
    const char *id;
    bool is_own; /* this run made it, and it ends with this process */
};

/* Fills in the id. Until the holder starts, this process shows the session's environment itself. */
enum exit_status run_session_enter(const struct invocation *invocation,
                                   const struct started_command *command, struct run_session *run);

/* Fixes the profile that was chosen, and names the session holder. */
int run_session_settle(const struct run_session *run, const struct run_start *start,
                       struct process_id holder);
