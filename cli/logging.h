/* How commands write the access log. A failure is silent, and is left for `doctor` to report. */
#pragma once

#include "cli/options.h"
#include "core/start/start_record.h"
#include "core/start/access.h"

/*
 * Adds a record. If it has no client, that is the one that started this process, or else the one
 * that the `run` in MCPCONF_SESSION started.
 */
void log_access(const struct invocation *invocation, struct access_record record);

/*
 * Adds a record for `exec`. With ACCESS_REFUSED it lists no secrets. If `client` is NULL it is
 * found as above, but first from --session, since a client may strip the environment.
 */
void log_exec(const struct invocation *invocation, enum access_event event, const char *name,
              const struct server_start *start, const char *client);

/* Adds the record of a view that this process made for a session, if the view holds a secret. */
void log_view(const struct view *view, const struct result *result);
