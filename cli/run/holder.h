/*
 * A run's keeper is a fork of it that does nothing but wait for the command to end, and then
 * clears up. Meanwhile /proc shows it with the run's environment, whatever the command does to its
 * own, and with the run's files. So neither is ever stored, and both outlive the daemon.
 */
#pragma once

#include "core/state/sessions.h"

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
