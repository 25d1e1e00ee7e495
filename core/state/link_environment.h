/*
 * Variables that `exec --for` needs, but that its client may not have or pass on: nvm's folder, a
 * proxy, the keyring's bus. Their values are true of this machine only, and a client's file may be
 * shared with others, so linking keeps them here and not in the entries. None holds a password.
 */
#pragma once

#include "core/system/environment.h"

/* An object of names and values. It is empty if nothing is kept. */
json_t *link_environment_load(const struct environment *environment, const char *config_home,
                              const char *client);

/* An empty object removes the file. Failure is a negative errno. */
int link_environment_save(const struct environment *environment, const char *config_home,
                          const char *client, const json_t *values);

/* The environment that the client has given to `exec`, with the kept values where it has none. */
struct environment link_environment_apply(const struct environment *given, const char *config_home,
                                          const char *client);
