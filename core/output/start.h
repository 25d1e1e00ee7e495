/* What `exec` and `run` need of a result. Both are JSON, so that the mount can hand them over. */
#pragma once

#include "core/adapter/client.h"
#include "core/resolve/resolve.h"

/* The call of `exec`, up to the server's name, that finds this result again from anywhere. */
string_list exec_argv_for(const struct result *result);

/*
 * For the server whose name has this digest. Either "error" and "cure"; or "words", "env",
 * "defaults" and "cwd"; or "headers" and "host".
 */
json_t *start_of_server(const struct result *result, const char *name_digest);

/* The "problems" as an explanation has them, and whether the profile "uses_managers". With a
 * client, its launch "file", and "facts". */
json_t *start_of_run(const struct result *result, const struct client *client);
