/* What `login`, `logout` and `token` share. */
#pragma once

#include "cli/query.h"
#include "core/secrets/call.h"
#include "core/state/access_log.h"

/* A remote server that a command names, with its secrets fetched. */
struct login_target {
    struct result *result;
    struct server_start start;
    struct caller caller;
    const struct server *server; /* NULL if there is none of that name */
};

/* Returns why the server can have no login, or NULL. */
const char *login_target_find(const struct invocation *invocation, struct result *result,
                              const char *name, struct login_target *target);

/* Adds a record to the access log. */
void log_login(const struct invocation *invocation, const struct result *result,
               enum access_event event, const char *name);

/* The logins of the result's home folder, in every profile. */
login_list logins_of_home(const struct result *result);

/* Revokes and removes a login, and says how that went. */
enum exit_status login_end(const struct caller *caller, const struct login_entry *entry);
