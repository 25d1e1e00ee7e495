/* The tools that a server's filters let through, once all its layers are taken together. */
#pragma once

#include "core/clients/client.h"

/* Lists of names and patterns. A tool must be in every include list, and not be excluded. */
struct tool_filter {
    VECTOR(string_list) includes;
    string_list exclude;
};

/* With a client, its clients.X.tools hold as well. */
struct tool_filter tool_filter_of(const struct server *server, const struct client *client,
                                  enum policy policy);

bool tool_filter_is_set(const struct tool_filter *filter);
bool tool_filter_allows(const struct tool_filter *filter, const char *tool);
bool tool_pattern_matches(const char *pattern, const char *tool);

/* A filter for a file, which has room for only one include list. */
struct tool_lists {
    json_t *only;     /* NULL lets every tool through, and an empty list none */
    json_t *without;  /* NULL if nothing is excluded */
    bool is_stricter; /* Two lists of patterns have no exact common list, so tools may be lost. */
};

struct tool_lists tool_lists_of(const struct server *server, const struct client *client,
                                enum policy policy);

/* The include list without the excluded tools, for a reader to whom it cancels the other list. */
json_t *tool_lists_allowed(struct tool_lists lists);

bool tool_names_have_pattern(const json_t *names);

/*
 * In a server's entry for mcp.json, a project's filter has replaced the user's, key by key. This
 * puts in each of those keys what both let through.
 */
void tool_lists_restore(const struct server *server, enum policy policy, json_t *entry);
