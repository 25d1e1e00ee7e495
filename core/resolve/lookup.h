/* Finds the value of one reference for one server, and where that value came from. */
#pragma once

#include "core/clients/dialect.h"
#include "core/resolve/inputs.h"
#include "core/secrets/declaration.h"

/* The outcome for one reference. */
struct lookup {
    enum origin origin;
    struct text name; /* the one that was found, or looked for last */
    struct text value;
    struct position at; /* for a value from a file */
    struct fault fault; /* why a file or a manager has not given it */

    /* At most one of these three says which way the value came. */
    const struct variable *variable; /* a line of a .env */
    const struct secret *secret;     /* an env:// address */
    const struct file *file;         /* a whole file */
};

/* All that a reference in one entry is looked up in. */
struct scope {
    const struct request *request;
    const struct inputs *inputs;
    struct files *files;
    const struct entry *entry;
    const struct variables *env_file; /* the entry's own, once that is loaded */
    struct findings *findings;        /* for hints and the rules of identity; a lookup adds none */
};

struct lookup lookup_reference(const struct scope *scope, const struct token *reference);

/* The absolute path that a file reference names. */
const char *scope_file_path(const struct scope *scope, struct text written);

/* A source that a sandbox can rewrite must not name a file that the sandbox cannot read. */
bool scope_forbids_file(const struct scope *scope, const char *path);

/*
 * Finds a name that has a value in this scope, and is one typo away. `compared` counts the names
 * that a render has tried, and the search gives up when those are too many.
 */
struct text scope_name_near(const struct scope *scope, struct text typed, size_t *compared);

const char *scope_user_home(const struct scope *scope);
