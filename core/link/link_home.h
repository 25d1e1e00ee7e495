/* Which of a client's files are linked, and which of them get new entries. */
#pragma once

#include "core/link/linked_file.h"

typedef VECTOR(struct client_config *) config_list;

enum update_kind {
    /* Only what has changed in mcpconf.yaml since the last update is written, so what the user did
       in the client stays. */
    UPDATE_CHANGES,
    /* As `link --user` does: it also adds what was left out, and writes each call of `exec` anew.
     */
    UPDATE_ALL,
};

/* The client's files that are linked, or with UPDATE_ALL should be. One may not exist yet. */
config_list configs_to_update(const struct link_home *home, const struct client *client,
                              enum update_kind kind);

/* Whether the client has a file, a folder or a program here. */
bool client_is_installed(const struct link_home *home, const struct client *client);
