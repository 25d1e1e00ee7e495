/*
 * The servers of every profile and every folder rule of a home folder. A client's user-level file
 * serves them all, since `exec --for` chooses between them at each start.
 */
#pragma once

#include "core/clients/client.h"
#include "core/resolve/resolve.h"

struct definition {
    struct server server;         /* resolved with no shell and no workspace, be it on or off */
    const struct result *context; /* that it was resolved in */
    const char *folder;           /* of its rule, or NULL */
    bool is_on;
    json_t *start;      /* its keys that say how to start or reach it, as they are written */
    const char *digest; /* of those */
};

typedef VECTOR(const struct definition *) definition_list;

struct catalog {
    const char *config_home;
    VECTOR(struct result *) profiles; /* the default first */
    struct table by_name;             /* name -> definition_list */
    struct table by_digest;           /* digest -> string_list of names */
    struct table switched_on;         /* the names that some folder rule enables */
    const struct finding *error;      /* If this is set, the rest is incomplete. */
};

/* Of the request, only the state and the process count. No manager is asked. */
struct catalog catalog_load(const struct request *request);

/* NULL if there is no such profile. */
struct result *catalog_profile(const struct catalog *catalog, const char *name);

/* Whether the user has a file of servers at all. */
bool catalog_has_sources(const struct catalog *catalog);

/*
 * What an entry of that name stands for: the definitions of its folder if there are any, and else
 * the profiles'. With no folder it is all of them.
 */
definition_list catalog_find(const struct catalog *catalog, const char *name, const char *folder);

/* The one that suits the profile best. The list must not be empty. */
const struct definition *definition_for(const definition_list *definitions, const char *profile);

const char *definition_profile(const struct definition *definition);

/* What one client's entry for a server should be. */
struct offer {
    const char *server;
    definition_list definitions; /* those that the client gets; empty if it gets none */
    const struct definition *first;
    const char *name;          /* that the user asks for in this client */
    const char *accepted_name; /* for a new entry: that, or one near it that the client takes */
    bool is_on;                /* in any profile or folder */
    bool is_direct;            /* The client can connect by itself, to the same URL everywhere. */
    unsigned routes;           /* a bit for each enum route of the definitions */
    const char *mark;          /* It changes with whatever a direct entry holds. */
};

struct offer catalog_offer(const struct catalog *catalog, const struct client *client,
                           const char *name, const char *folder);

/* The client's key for a filter or a time-out, or NULL. */
const struct dialect_key *setting_key(const struct client *client, enum role role);
