/* What `login`, `logout` and `token` share. */
#pragma once

#include "cli/query.h"
#include "core/start/start.h"
#include "core/state/access_log.h"

/* A remote server that a command names, with its secrets fetched. */
struct login_target {
    struct result *result;
    struct server_start start;
    struct caller caller;
    const char *failure; /* why the server can have no login, or NULL */
};

/* Finds the one that the command's argument names. */
struct login_target login_target_find(const struct invocation *invocation);

/* Adds the event to the access log, or its refusal if there is a failure. */
void log_login(const struct invocation *invocation, const struct login_target *target,
               enum access_event event, const char *name, const char *failure);

/* The logins of the result's home folder, in every profile. */
login_list logins_of_home(const struct result *result);

/* Revokes and removes a login, and says how that went. */
enum exit_status login_end(const struct caller *caller, const struct login_entry *entry);
