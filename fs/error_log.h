/* Why the daemon could not serve a file. It goes to the daemon's stderr. */
#pragma once

#include "core/views/views.h"
#include "fs/inodes.h"

/* The reason must be printable already. It does not allocate. */
void error_log_add(const struct session_dir *dir, const struct view *view, const char *reason);

/* For a daemon in the background: makes stderr the log file in the state folder. */
int error_log_to_file(const struct state *state);
const char *error_log_path(const struct state *state);
