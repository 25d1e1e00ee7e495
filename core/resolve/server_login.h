/*
 * A remote server's OAuth login, as far as generated files show it. Its access token is a secret
 * like any other, and `mcpconf token` is its manager. So the daemon never loads libcurl, and never
 * holds a refresh token.
 */
#pragma once

#include "core/resolve/lookup.h"

/* Whether the entry has an Authorization header or a user in its URL, and so uses no login. */
bool server_has_own_authorization(const struct server *server);

/* Sets the server's `token` if it has a login. `tokens` keeps those from an earlier resolving. */
enum login_state login_find(const struct scope *scope, struct table *tokens, struct server *server);

/*
 * Gives a copy in which each server with a login has an Authorization header, or is left out if its
 * token cannot be had. That, and a login that seems to be missing, give findings.
 */
server_list servers_with_tokens(const server_list *servers, const char *profile,
                                struct findings *findings);

/* Whether the server has no login, though its entry suggests that it should have one. */
bool server_seems_to_need_login(const struct server *server);
