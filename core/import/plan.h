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

/* One server of mcpconf's own: there already, or to be written. */
struct planned_server {
    const char *name;
    const char *folder;
    json_t *identity;
    json_t *entry; /* NULL if it is there already */
    bool is_off;
    VECTOR(struct imported_entry) from;
};

struct import_plan {
    struct result comparison;
    struct secret_extractor extractor;
    bool keeps_names; /* for `add`: a name is neither changed nor merged into another */
    VECTOR(struct planned_server) servers;
};

/* Takes the result for the target profile. Servers that its sources have from these files do not
 * count as there. */
void plan_begin(struct import_plan *plan, const struct result *result, const found_list *found);

/* Whether any found server has a secret in plain text. */
bool plan_finds_literal_secret(const struct import_plan *plan, const found_list *found);

/* Gives each found server a home server, or a problem. */
void plan_place(struct import_plan *plan, found_list *found);

/* The key of a folder's rule: the one that the file has, or a new one. */
const char *rule_key_for(const struct node *root, const char *folder, const char *user_home);

/*
 * Writes the new servers into the texts of the two files, which may be one. Then it proves that
 * each resolves from there to what its client had. Returns the name of one that does not, or NULL.
 */
const char *plan_write(struct import_plan *plan, struct saved_file *profiles,
                       struct saved_file *homes);
