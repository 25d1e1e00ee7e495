/* What the access log needs to know: which client is asking, and which secrets it is given. */
#pragma once

#include "core/resolve/resolve.h"
#include "core/state/access_log.h"
#include "core/views/views.h"

/* The program behind a process. */
struct calling_program {
    pid_t pid;
    const char *name;            /* of the program or its script; it is empty if unknown */
    const struct client *client; /* NULL unless that is a known client's name */
    string_list argv;
};

/* This looks through `sh -c` to the parent, since that is how many clients run their servers. */
struct calling_program program_of_process(pid_t pid);

/* The name of that program's client, or NULL. */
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
