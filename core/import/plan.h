/* What an import or an `add` would write. Nothing here changes a file. */
#pragma once

#include "core/edit/saved.h"
#include "core/import/extract.h"
#include "core/import/found.h"
#include "core/resolve/resolve.h"

struct imported_entry {
    struct found_file *file;
    struct found_server *server;
};

/* A server of the profile: one that it has already, or one that the import adds. */
struct planned_server {
    const char *name;
    const char *folder; /* of its folder rule, or NULL */
    json_t *identity;   /* from server_identity() */
    json_t *entry;      /* what to write; NULL if the profile has it already */
    bool is_off;
    VECTOR(struct imported_entry) from;
};

struct import_plan {
    struct result comparison;
    struct secret_extractor extractor;
    bool keeps_names; /* for `add`: a name is neither changed nor merged into another */
    VECTOR(struct planned_server) servers;
};

/*
 * Starts a zeroed plan with the servers of the result's profile. A source of the profile that is
 * itself among the found files is left out, since its servers are about to move.
 */
void plan_begin(struct import_plan *plan, const struct result *result, const found_list *found);

/* Whether any found server has a secret in plain text. */
bool plan_finds_literal_secret(const struct import_plan *plan, const found_list *found);

/* Merges each found server into an equal one, or plans a new one, or sets its `problem`. */
void plan_place(struct import_plan *plan, found_list *found);

/*
 * Puts the new servers into the profile's mcpconf.yaml, or those of a folder into the main one; the
 * two may be the same. Then it checks that each resolves from there to what its client had, and
 * returns the name of one that does not, or NULL.
 */
const char *plan_write(struct import_plan *plan, struct saved_file *own_file,
                       struct saved_file *main_file);
