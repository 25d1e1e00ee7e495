/*
 * A run's keeper is a fork of it that does nothing but wait for the command to end, and then
 * clears up. Meanwhile /proc shows it with the run's environment, whatever the command does to its
 * own. So secrets from the environment are never stored, and yet outlive a restart of the daemon.
 */
#pragma once

#include "core/store/sessions.h"

struct leftovers {
    const struct store *store;
    const char *mount_folder;
    const char *session_id; /* removed only if it ends with this process */
    const char *link;       /* NULL if there is none */
};

int keeper_start(const struct leftovers *leftovers, struct process_id *keeper);
