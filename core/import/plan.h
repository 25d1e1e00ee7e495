/* What an import or an `add` would write. Nothing here changes a file. */
#pragma once

#include "core/edit/saved.h"
#include "core/import/extract.h"
#include "core/import/found.h"
#include "core/resolve/resolve.h"
#include "core/state/import_history.h"

struct imported_entry {
    struct found_file *file;
    struct found_server *server;
};

/* A server of the profile: one that it has already, or one that the import adds. */
struct planned_server {
    const char *name;
    const char *folder;   /* that of its folder rule, with links resolved; or NULL */
    const char *identity; /* from server_identity() */
    json_t *entry;        /* what to write; NULL if the profile has it already */
    bool is_off;
    VECTOR(struct imported_entry) from;
};

/* Set the members before `servers`, and zero the rest. */
struct import_plan {
    bool keeps_names; /* for `add`: a name is neither changed nor merged into another */
    bool replaces;    /* with that, a server takes the place of the one of its name */
    struct import_history history;
    struct secret_extractor extractor;
    VECTOR(struct planned_server) servers;

    struct result comparison;   /* in which the profile's entries are resolved */
    struct result clients_view; /* and the found ones */
    struct table by_name;       /* a folder and a name -> a position in `servers` */
    struct table by_identity;   /* a folder and an identity -> a list of such positions */
    struct table rules;         /* a folder -> its rule's member in the main mcpconf.yaml */
};

/*
 * Merges each found server into an equal one of the result's profile, or plans a new one, or sets
 * its `problem`. A source of the profile that is itself among the found files does not count, since
 * its servers are about to move.
 */
void plan_make(struct import_plan *plan, const struct result *result, found_list *found);

/*
 * Puts the new servers into the profile's mcpconf.yaml, or those of a folder into the main one; the
 * two may be the same. Then it checks that each resolves from there to what its client had, and
 * returns the name of one that does not, or NULL.
 */
const char *plan_write(struct import_plan *plan, struct saved_file *own_file,
                       struct saved_file *main_file);
