/*
 * Finds the folder and the session of `exec --for`. An entry in a client's own file names neither,
 * so both are found anew at each start.
 */
#pragma once

#include "core/clients/client.h"
#include "core/config/request.h"

struct linked_start {
    struct request request;       /* with the session, or else the settings, that it has found */
    const struct client *starter; /* It may be another than --for names, as mcporter is. */
    string_list folders;          /* that the client has named in a variable */
    bool needs_roots;             /* Only the client's roots can tell its folder. */
    /* These count if the client names no root. */
    const char *fallback_profile; /* --profile */
    const char *fallback_folder;
    bool may_be_anywhere;     /* The client may then work in a folder with any other profile. */
    const char *only_profile; /* the profile's folder, if every workspace has the same one */
};

/* With no client, the request stays as it is. */
struct linked_start linked_start_locate(const struct request *given, const struct client *client);

/* The settings for the first of the client's folders. The list is empty if it names none. */
struct settings linked_start_settings(const struct linked_start *start, const string_list *folders);

/* Returns a sentence if these folders have different profiles, and else NULL. */
const char *linked_start_clash(const struct linked_start *start, const string_list *folders);
