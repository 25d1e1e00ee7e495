/* The clients' user-level files that are linked, for the commands that change or show servers. */
#pragma once

#include "cli/places.h"
#include "core/link/move_in.h"

typedef VECTOR(struct fault) fault_list;

/* Finds the clients' files and their records. It dies if a record cannot be read. */
struct link_home links_open(const struct invocation *invocation, const struct state *state);

/* Shows the file's remarks, and saves it with its record. False after a message. */
bool links_save(struct linked_file *file);

/*
 * Updates one client's files and saves them. It loads `update.wanted` itself. False after a
 * message.
 */
bool links_update(const struct link_home *home, const linked_file_list *files,
                  struct update update);

/* The next three are for the holder of the home folder's lock. */

/* Mends any file that a killed command has left half written, and removes drafts with tokens. */
void links_recover(const struct request *request);

/*
 * Updates the linked files, once mcpconf.yaml is saved. After a failure the command goes on, but
 * exits with 1.
 */
void links_refresh(const struct invocation *invocation, const struct state *state);

/*
 * The last step of `import --link` and `--clean`, once servers and secrets are saved. False after a
 * message.
 */
bool links_move_in(const struct invocation *invocation, const struct state *state,
                   const struct moves *moves);

/* What is wrong with any linked file, such as that it is out of date. It changes nothing. */
fault_list links_problems(const struct invocation *invocation);

/* With ~ for the user's home. */
const char *links_label(const struct link_home *home, const char *path);
