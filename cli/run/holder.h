/*
 * A session holder is a process that only waits for a run's command to end, and then clears up.
 * Meanwhile /proc shows it with the run's environment, whatever the command does to its own, and
 * with the run's files. So neither is ever stored, and both outlive the daemon.
 */
#pragma once

#include "cli/places.h"
#include "core/clients/launch.h"

/* Names one run, here and on any machine that shares the home. `depth` counts nested runs. */
const char *run_tag(const struct state *state, struct process_id run, long depth);

/* The folder holds only links. The files that they lead to are in memory. */
const char *run_folder(const struct state *state, const char *tag);

/* Removes the folders and links of runs that ended without clearing up, as in a power cut. */
void remove_ended_runs(const struct state *state, const struct launch *launch);

struct holder_plan {
    const struct state *state;
    const char *mount_folder;
    const char *session_id; /* removed only if it ends with this process */
    const struct launch *launch;
    struct text exit_message; /* for stderr, once the command has given the terminal back */
};

/* Also makes the links to the launch's files, and the client's link. */
enum exit_status holder_start(const struct holder_plan *plan, struct process_id *holder);
