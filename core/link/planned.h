/* The servers of a profile while an import is planned: those that it has, and those that it gets.
 */
#pragma once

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
    struct match_key match_key;
    const char *filter;                 /* from filter_of() */
    const struct import_record *record; /* if an earlier import took this very entry */
    json_t *converted;                  /* in the words of mcpconf.yaml */
    text_list literal_secrets;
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
    const char *like; /* the name of an earlier server with its name or its URL, or NULL */

    json_t *only;    /* its new `only`, or NULL */
    json_t *clients; /* what it gains under `clients`, or NULL */
};

/* What is to become of the entries in the clients' files. */
enum import_aim { AIM_COPY, AIM_CLEAN, AIM_LINK, AIM_LINK_AND_SHARE };

typedef VECTOR(size_t) position_list;

/* Set the members before `extractor`, and zero the rest. */
struct import_plan {
    enum import_aim aim;
    bool keeps_names; /* for `add`: a name is neither changed nor merged into another */
    bool replaces;    /* with that, a server takes the place of the one of its name */
    bool forgets;     /* It takes again what an earlier import took. */
    struct import_history history;

    struct secret_extractor extractor;
    VECTOR(struct planned_server) servers;
    struct result comparison;   /* in which the profile's entries are resolved */
    struct result clients_view; /* and the found ones */
    struct table by_name;       /* a folder and a name -> a position in `servers` */
    struct table by_identity;   /* a folder and an identity -> a position_list */
    struct table by_url;        /* a folder and a URL -> the first position with it */
    struct table rules;         /* a folder -> its rule's member in the main mcpconf.yaml */
};

bool plan_links(const struct import_plan *plan);

/* Adds the profile's servers, but not those of a source that is itself among the found files. */
void plan_add_profile(struct import_plan *plan, const found_list *found);

/* Any pointer to a planned server holds only until the next one is added. */
struct planned_server *plan_add_server(struct import_plan *plan, const char *folder,
                                       const char *name, struct match_key match_key);

/* The first two give NULL if there is none. */
struct planned_server *plan_server_named(const struct import_plan *plan, const char *folder,
                                         const char *name);
struct planned_server *plan_server_at(const struct import_plan *plan, const char *folder,
                                      const char *url);
const position_list *plan_servers_like(struct import_plan *plan, const char *folder,
                                       const char *identity);

bool planned_comes_from(const struct planned_server *server, const struct client *client);
bool planned_has_identity(const struct planned_server *server, const char *identity);

/* A project's folder with links resolved, and a rule's. The first takes NULL. */
const char *plan_real_folder(const struct import_plan *plan, const char *folder);
const char *plan_folder_of_rule(const struct import_plan *plan, const struct member *rule);

/* The entries under the `mcp_servers` of an mcpconf.yaml or of a folder rule. */
struct found_file plan_own_entries(const struct import_plan *plan, const char *path,
                                   const struct node *holder);
