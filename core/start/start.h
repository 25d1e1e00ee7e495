/* From a result to the start of a server, or of a client. */
#pragma once

#include "core/clients/client.h"
#include "core/start/start_record.h"
#include "core/resolve/resolve.h"
#include "core/system/child.h"

/* What a client's file or a start is printed from. The notes may be NULL. */
struct print_options print_options_for(const struct result *result, enum policy policy,
                                       struct findings *notes);

/* The call of `exec`, up to the server's name, that finds this result again from anywhere. */
string_list exec_argv_for(const struct result *result);

/* Returns NULL if no server's name has this SHA-256. */
const struct server *server_with_digest(const struct result *result, const char *name_digest);

/* The same, but the name may also be the one that the server has in this client. Takes NULL. */
const struct server *clients_server_with_digest(const struct result *result,
                                                const struct client *client,
                                                const char *name_digest);

/* The server's secrets must have been fetched. For NULL, this says why there is no such server. */
struct server_start start_of_server(const struct result *result, const struct server *server);

/* The same as one client gets it, or with NULL as above. */
struct server_start start_for_client(const struct result *result, const struct server *server,
                                     const struct client *client);

/* Takes NULL for a command that is no known client. */
struct run_start start_of_run(const struct result *result, const struct client *client);

/*
 * A local server's process, with our own environment under the server's. Every start goes through
 * this, and then through child_become() or child_start().
 */
struct child_plan server_process(const struct local_server *server);
