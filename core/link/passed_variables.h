/*
 * Many clients give a server only a few of their own variables. A linked entry therefore names
 * those that `exec` and the server need, in whichever way its client has for that.
 */
#pragma once

#include "core/link/definition.h"

/*
 * What one server needs of the shell. It is an object of sets, so that
 * json_object_update_recursive() gives what several need:
 *
 *   "names"          the variables that it reads, itself or through its secrets
 *   "stored"         the names that its profile stores
 *   "unless_stored"  those that it reads because its profile does not store them
 *   "patterns"       for fnmatch(): what its secrets' managers read
 *   "remote"         is there if `exec` needs the proxy and CA settings
 */
json_t *variables_of(const struct definition *definition);

/* Changes the entry so that the client passes on the variables that the server reads. */
void pass_servers_variables(const struct client *client, const json_t *needs, json_t *entry);

/*
 * The same for the variables that tell `exec` where things are, as this command's environment has
 * them. Returns the values of those that the client cannot pass on or may not have, for
 * keep_surroundings().
 */
json_t *pass_surroundings(const struct environment *environment, const struct client *client,
                          const json_t *needs, json_t *entry);

/* The entry's variables that neither of those has written. NULL if there are none. */
json_t *users_variables(const struct client *client, json_t *entry);

/*
 * Keeps what `exec --for` needs of this machine, for a client whose files are about to be saved.
 * `link --user` renews the values from its own shell. Any other command only adds what is lacking.
 */
struct fault keep_surroundings(const struct process_env *process, const struct client *client,
                               const json_t *needs, bool renews);
