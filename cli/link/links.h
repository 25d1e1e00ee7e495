/* The clients' user-level files that are linked, for the commands that change or show servers. */
#pragma once

#include "cli/places.h"
#include "core/link/update.h"

typedef VECTOR(struct fault) fault_list;

/* With no catalog yet. */
struct link_home links_open(const struct invocation *invocation, const struct state *state);

/* Loads the catalog. False after a message about that, or about a record. */
bool links_prepare(struct link_home *home);

/* Shows its remarks and saves it. False after a message. */
bool links_save(struct client_config *config);

/* Updates and saves a client's files, and says which have changed. False after a message. */
bool links_update(const struct link_home *home, const struct client *client, enum update_kind kind);

/* The next two are for the holder of the home folder's lock. */

/* Finishes what a command that was killed has left halfway. */
void links_recover(const struct request *request);
bool links_need_recovery(const struct request *request);

/* Keeps the linked files current, once mcpconf.yaml is saved. A failure is only a warning. */
void links_refresh(const struct invocation *invocation, const struct state *state);

/* What is wrong with any linked file, such as that it is out of date. It changes nothing. */
fault_list links_problems(const struct invocation *invocation);

bool is_named(const struct client *client, const string_list *names);

/* With ~ for the user's home. */
const char *links_label(const struct link_home *home, const char *path);
