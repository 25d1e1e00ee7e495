/*
 * A link from an editor's project file into the mount. A desktop editor is one process for all its
 * windows, so each project gets a session of its own.
 */
#pragma once

#include "cli/places.h"
#include "core/clients/client.h"

struct project_link {
    const struct client *client;
    const char *folder; /* canonical */
    const char *id;     /* of its session */
    const char *path;
    const struct state *state;
};

typedef VECTOR(struct project_link) project_link_list;

struct project_link project_link_in(const struct state *state, const struct client *client,
                                    const char *folder);

/* The links that are in place. */
project_link_list project_links(const struct state *state);

/* Both say what they did, or die. */
void project_link_make(const struct invocation *invocation, const struct project_link *link);
void project_link_remove(const struct project_link *link);

/* Whether the path is a link that project_link_make() has made, also for a project since moved. */
bool leads_to_a_session(const char *path);
