/* The programs that a command becomes, and the shims that stand in front of clients on PATH. */
#pragma once

#include "cli/messages.h"
#include "cli/options.h"
#include "core/start/start.h"

/* Both return only on failure, after a message. A NULL program counts as not found. */
enum exit_status become_program(const char *program, const string_list *argv, const char *label);
enum exit_status become_server(const struct server_start *start);

/* The two failures of become_server(), for a server that is started as a child. Both complain. */
bool enter_server_folder(const struct server_start *start);
enum exit_status cannot_run_server(const struct server_start *start, int error);

/* Shims: links to this program under the clients' names, which start a client through `run`. */

/* The first client of that name on the PATH that is no shim, ours or hand-made. NULL if none is. */
const char *find_real_client(const char *name);

/* The same, but takes a hand-made shim too. */
const char *find_other_than_shim(const char *name);

/* The folder that `mcpconf shims` fills. */
const char *shims_folder(const struct invocation *invocation);

/* Links each known client that is installed. Gives their names, or fails with a negative errno. */
int shims_make(const struct invocation *invocation, const char *folder, string_list *made);

/* The names of our shims in shims_folder(). */
string_list shims_list(const struct invocation *invocation);

/* Whether the path is a link that shims_make() could have made. */
bool is_our_shim(const struct invocation *invocation, const char *path);
