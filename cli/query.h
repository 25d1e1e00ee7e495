/*
 * How a command gets the config that it is asked about. It always resolves in its own process, and
 * asks the daemon only for cached secrets and for a named session's environment.
 */
#pragma once

#include "cli/messages.h"
#include "cli/options.h"
#include "core/link/outside.h"
#include "core/start/fetching.h"
#include "core/views/status.h"

enum prompting { MAY_PROMPT, NEVER_PROMPTS };

/* The cache is that of the mount that the request's own environment leads to. */
struct fetch_options fetch_options_for(const struct request *request, enum prompting prompting);

/*
 * Resolves the invocation's --session, --cwd and INPUTS, and fetches nothing. It dies on failure.
 */
struct result *query_resolve(const struct invocation *invocation);

/* The same, but it gives NULL after a message, for a caller that must still answer a client. */
struct result *query_try_resolve(const struct invocation *invocation, const struct state *state);

/* The same as query_resolve(), but it dies of an error in the config too. */
struct result *query_resolve_readable(const struct invocation *invocation);

/* The same as query_resolve(), with the secrets that the view shows. */
struct result *query_for_view(const struct invocation *invocation, const struct view *view);

/* Prints the problems on stderr, with the notes for `client` if given. False if one is an error. */
bool report_problems(const struct findings *findings, const char *client);

/* Prints these servers by their file, each group with its cure. It prints nothing for none. */
void print_outside(const struct result *result, const outside_list *outside);

/* Prints the settings that a review of this entry lets into the profile, but for the replaced. */
void tell_inherited_settings(const struct result *result, const struct entry *entry,
                             const struct table *replaced);

string_list server_names(const struct result *result);

/* Finds a server by its name. If there is none, it dies with a "did you mean". */
const struct server *server_named(const struct result *result, const char *name);
