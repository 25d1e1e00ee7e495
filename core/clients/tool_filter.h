/* The tools that a server's filters let through, once all its layers are taken together. */
#pragma once

#include "core/clients/client.h"

/* Both hold names or patterns for fnmatch(). A tool must pass both. */
struct tool_lists {
    json_t *only;    /* NULL lets every tool through, and an empty list none */
    json_t *without; /* NULL if nothing is excluded */
};

/* With a client, its clients.X.tools hold as well. */
struct tool_lists tool_lists_of(const struct server *server, const struct client *client,
                                enum policy policy);

bool tool_names_have_pattern(const json_t *names);

/* Whether the client's own file can say exactly this. Most take a pattern for a name. */
bool client_expresses_filter(const struct client *client, struct tool_lists lists);

/*
 * In a server's entry for mcp.json, a project's filter has replaced the user's, key by key. This
 * puts in each of those keys what both let through.
 */
void tool_lists_restore(const struct server *server, enum policy policy, json_t *entry);
