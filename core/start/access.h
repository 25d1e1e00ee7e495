/* What the access log needs to know: which client is asking, and which secrets it is given. */
#pragma once

#include "core/views/views.h"
#include "core/resolve/resolve.h"
#include "core/state/access_log.h"

/*
 * Gives the name of the client that this process is, or NULL. It goes by the program's name, and
 * looks through `sh -c` to the parent, since clients run helpers and their agents' commands so.
 */
const char *client_of_process(pid_t pid);

/* Gives a record of the result's folder and profile, with no client and no secrets. */
struct access_record access_record_for(const struct result *result, enum access_event event);

/*
 * Fills in the record of a view that was made, and returns whether the view holds a secret. Text
 * that only looks like a secret counts too, but has no name to list. The client is that of the view
 * or else of the session, and may be NULL.
 */
bool access_record_of_view(const struct view *view, const struct result *result,
                           struct access_record *record);
