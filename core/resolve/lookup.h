/* What a reference is worth for one server, and where that came from. */
#pragma once

#include "core/clients/dialect.h"
#include "core/resolve/inputs.h"
#include "core/secrets/declaration.h"

struct lookup {
    enum origin origin;
    struct text name; /* the one that was found, or looked for last */
    struct text value;
    struct position at; /* for a value from a file */
    struct fault fault; /* why a file or a manager has not given it */

    /* Each is NULL unless the value comes that way. */
    const struct variable *variable; /* a line of a .env */
    const struct secret *secret;     /* an env:// address */
    const struct file *file;         /* a whole file */
};

struct scope {
    const struct request *request;
    const struct inputs *inputs;
    struct files *files;
    const struct entry *entry;
    const struct variables *env_file; /* the entry's own, once that is loaded */
};

struct lookup lookup_reference(const struct scope *scope, const struct token *reference);

/* The absolute path that a file reference names. */
const char *scope_file_path(const struct scope *scope, struct text written);

/* A source that a sandbox can rewrite must not name a file that the sandbox cannot read. */
bool scope_forbids_file(const struct scope *scope, const char *path);

/* Calls visit() with each name that has a value in this scope, until it returns true. */
bool scope_find_name(const struct scope *scope, bool (*visit)(struct text name, void *context),
                     void *context);
