/* How commands write the access log. A failure is silent, and is left for `doctor` to report. */
#pragma once

#include "cli/options.h"
#include "core/start/access.h"
#include "core/start/start.h"

/*
 * Adds a record. If it has no client, that is the one that started this process, or else the one
 * that the `run` of its session started.
 */
void log_access(const struct invocation *invocation, struct access_record record);

/* Adds the record of a start or its refusal. If `client` is NULL it is found as above. */
void log_start(const struct invocation *invocation, const char *name,
               const struct server_start *start, const struct client *client);

/* Adds the record of a view that this process made for a session, if the view holds a secret. */
void log_view(const struct view *view, const struct result *result);
