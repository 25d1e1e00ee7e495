/* `exec` of a server that it cannot simply become: a remote one, or one with a tool filter. */
#pragma once

#include "cli/messages.h"
#include "core/start/start_record.h"

bool needs_bridge(const struct server_start *start);

/* Serves stdin and stdout until the client or the server ends, with a local server's status. */
enum exit_status run_bridge(const struct server_start *start);

/* The same, as an MCP server with no tools. */
enum exit_status run_empty_server(const char *name);

/*
 * Resolves the server for the client's roots, which are none if it offers none or does not answer.
 * START_UNKNOWN and START_DISABLED give a server with no tools. START_REFUSED must have its cause,
 * which the waiting requests get as their error; the next request then asks again.
 */
typedef struct server_start server_finder(const string_list *folders, void *context);

/* Like run_bridge(), but asks the client for its roots first, and again whenever they change. */
enum exit_status run_for_roots(const char *name, server_finder *find, void *context);
