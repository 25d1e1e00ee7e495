/*
 * A run's keeper is a fork of it that does nothing but wait for the command to end, and then
 * clears up. Meanwhile /proc shows it with the run's environment, whatever the command does to its
 * own, and with the run's files. So neither is ever stored, and both outlive the daemon.
 */
#pragma once

#include "cli/messages.h"
#include "core/adapter/launch.h"
#include "core/state/sessions.h"
#include "core/state/state.h"

/* The folder holds only links. The files that they lead to are in memory. */
const char *run_folder(const struct state *state, const char *tag);

/* Takes NULL for the link. */
void leftovers_remove(const char *folder, const char *link);

/* Removes those of runs that have ended without clearing up, as after a power cut. */
void leftovers_sweep(const struct state *state, const struct launch *launch);

struct holder_plan {
    const struct state *state;
    const char *mount_folder;
    const char *session_id; /* removed only if it ends with this process */
    const char *run_folder;
    const char *link;         /* NULL if there is none */
    VECTOR(int) files;        /* descriptors to hold, in rising order */
    struct text exit_message; /* for stderr, once the command has given the terminal back */
};

int holder_start(const struct holder_plan *holding, struct process_id *holder);

/* Before the keeper starts: puts the plan's files in memory, for it to hold. */
enum exit_status carry_out_files(const struct launch_plan *plan, struct holder_plan *holding);

/* After: the links to those files, the client's link, and the variables. */
enum exit_status carry_out_rest(const struct launch_plan *plan, const struct holder_plan *holding,
                                pid_t holder);
