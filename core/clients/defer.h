/* Keeps a server's secrets out of its entry in a launch file, until it starts or is called. */
#pragma once

#include "core/clients/translation.h"

/* Puts a call of `exec` in place of a local or bridged server, or else leaves its headers to a
 * helper. */
void defer_secrets(struct translation *translation);

/* Adds the helper for the headers that were taken away, if any were. */
void defer_add_helper(const struct translation *translation, json_t *entry);

/* Notes each secret that the client's launch file has to hold, and returns whether there is one. */
bool defer_note_exposure(const struct translation *translation);

/* Stands for a remote server's host, so that a helper can tell if that has changed. */
const char *server_host_mark(const struct server *server);
