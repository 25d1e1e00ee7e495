/*
 * The plan of an import: which server of mcpconf.yaml each entry that was found becomes. It is made
 * and proved in memory, so that it can be shown, and refused, before anything is written.
 */
#pragma once

#include "core/edit/profile_edit.h"
#include "core/link/definition.h"
#include "core/link/extract.h"
#include "core/link/found.h"
#include "core/state/import_history.h"

/* A found entry, with what planning has learnt of it. */
struct imported_entry {
    struct found_file *file;
    struct found_server *server;
    const struct client *client; /* whose user-level entry it is, or NULL */
    const char *folder;          /* its project, with links resolved; or NULL */
    const char *digest;          /* from entry_digest() */
    struct match_key match_key;
    const char *filter;                 /* from filter_of() */
    const struct import_record *record; /* if an earlier import took this very entry */
    json_t *converted;                  /* in the words of mcpconf.yaml */
    text_list literal_secrets;
    bool needs_its_client; /* It has a value that only that client can give. */
};

struct planned_server {
    const char *name;
    const char *folder; /* that of its folder rule, with links resolved; or NULL */
    struct match_key match_key;
    bool is_off;
    VECTOR(struct imported_entry) from;

    /* A new one has `entry`. One that the profile has already is `existing`, if it resolves. */
    json_t *entry;
    const struct server *existing;
    const struct planned_server *like; /* an earlier server with its name or its URL, or NULL */
    json_t *gains;                     /* its new `only`, and what it gains under `clients` */
};

/* What is to become of the entries in the clients' files. */
enum import_aim { AIM_COPY, AIM_CLEAN, AIM_LINK, AIM_LINK_AND_SHARE };

/* Set the members before `extractor`, and zero the rest. */
struct import_plan {
    enum import_aim aim;
    bool keeps_names;     /* for `add`: a name is neither changed nor merged into another */
    bool replaces;        /* with that, a server takes the place of the one of its name */
    bool forgets;         /* for --again: the history is not consulted */
    bool is_for_projects; /* All its entries are of projects that a rule gives to this profile. */
    const struct manager *store; /* for the new secrets; NULL stands for the .env */
    struct import_history history;

    struct secret_extractor extractor;
    found_list found;                      /* as given to plan_make() */
    VECTOR(struct planned_server) servers; /* It has room for all from the start, so none moves. */
    struct result comparison;              /* the context for resolving the profile's entries */
    struct result clients_view; /* the same for found entries, as their clients read them */
    struct table by_name;       /* a folder and a name -> struct planned_server */
    struct table by_identity;   /* a folder and an identity -> a list of those */
    struct table by_url;        /* a folder and a URL -> the first with it */
    struct table rules;         /* a folder -> its rule's member in the main mcpconf.yaml */
    struct table present;       /* the digests of the found entries */
};

static inline bool plan_links(const struct import_plan *plan)
{
    return plan->aim == AIM_LINK || plan->aim == AIM_LINK_AND_SHARE;
}

/*
 * Merges each found server into an equal one of the result's profile, or plans a new one. It sets
 * that server's `own_name`, or its `problem`, or says in `stays_because` why it is not taken.
 */
void plan_make(struct import_plan *plan, const struct result *result, found_list *found);

/* Whether the file is in a client's second config folder, and is imported into a named profile. */
bool found_is_one_account(const struct found_file *file, const struct result *result);

/*
 * The profile that a rule gives the entry's project to, unless that is the result's. Its secrets
 * must go there, so each such profile needs a plan of its own.
 */
const char *other_profile_of(const struct result *result, const struct found_file *file,
                             const struct found_server *server);

/*
 * What the plan puts into mcpconf.yaml: import_write.c. With `only` and `clients.X`, each client
 * keeps the name, the switch, the tools and the settings that it had for a server.
 */

/* The server of that name in the folder's rule, or with NULL in the profile. NULL if none is. */
struct planned_server *plan_server_named(const struct import_plan *plan, const char *folder,
                                         const char *name);

bool planned_comes_from(const struct planned_server *server, const struct client *client);

/* Whether `only`, and what the profile has written already, let the client have the server. */
bool planned_reaches(const struct planned_server *server, const struct client *client);

/* Switches the server off for a client that has its own in its place. Takes NULL for the client. */
void planned_withhold(struct planned_server *server, const struct client *client);

/* Completes each server's `entry` and `gains`, once all found entries are placed. */
void plan_settle_clients(struct import_plan *plan);

/*
 * Puts the servers into the profile's mcpconf.yaml, those of a folder into the main one, and their
 * secrets into the .env or as links to the store, all in memory. It checks that each new server
 * resolves to what its clients had. Returns the message for one that does not, or NULL.
 */
const char *plan_write(const struct import_plan *plan, struct config_edit *config);
