/* Shims: links to this program under the clients' names, which start a client through `run`. */
#pragma once

#include "cli/options.h"

/* The first client of that name on the PATH that is no shim, ours or hand-made. NULL if none is. */
const char *find_real_client(const char *name);

/* The same, but takes a hand-made shim too. */
const char *find_other_than_shim(const char *name);

/* The folder that `mcpconf shims` fills. */
const char *shims_folder(const struct invocation *invocation);

/* Links each known client that is installed. Gives their names, or fails with a negative errno. */
int shims_make(const struct invocation *invocation, const char *folder, string_list *made);

/* Whether the path is a link that shims_make() could have made. */
bool is_our_shim(const struct invocation *invocation, const char *path);
