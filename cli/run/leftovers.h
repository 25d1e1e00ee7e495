/* What a run leaves on disk while its command lives: its own folder, and a link in a client's. */
#pragma once

#include "core/adapter/launch.h"
#include "core/state/state.h"

/* The folder holds only links. The files that they lead to are in memory. */
const char *run_folder(const struct state *state, const char *tag);

/* Takes NULL for the link. */
void leftovers_remove(const char *folder, const char *link);

/* Removes those of runs that have ended without clearing up, as after a power cut. */
void leftovers_sweep(const struct state *state, const struct launch *launch);
