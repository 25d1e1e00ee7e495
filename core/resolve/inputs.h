/* The first stage: chooses a request's files, reads them and parses them. */
#pragma once

#include "core/config/profile.h"
#include "core/config/workspace.h"
#include "core/config/entry.h"
#include "core/parse/dotenv.h"

/* A line of the explanation's list of files. */
struct file_use {
    const char *role;
    const char *path;
    const char *unused_because; /* NULL if it is used */
};

struct inputs {
    struct workspace workspace;
    struct profile profile;
    source_list sources;            /* later ones win */
    VECTOR(struct variables) scope; /* likewise */
    struct table secrets;           /* name -> struct secret; they beat the first of the scope */
    struct table bindings;          /* name -> struct binding */
    struct variables project_scope; /* below those, for the project file's servers only */
    const char *last_env_path;      /* where to suggest adding a variable */
    bool names_store;               /* Then `secret set` is suggested instead. */
    VECTOR(struct file_use) files;
    bool is_isolated;                      /* The profile takes no secret from the environment. */
    struct environment isolated_variables; /* what it does take */
    bool marks_unset; /* for comparing entries: a name that is not set gets a value that stands for
                         it */
};

/* What cannot be used is an error among the findings. */
struct inputs inputs_gather(const struct request *request, struct files *files,
                            struct findings *findings);

/* Whether the name looks like a secret's, or the profile declares it as one. */
bool inputs_is_secret(const struct inputs *inputs, struct text name);

/* The variables that references and .env lines can read. */
const struct environment *inputs_environment(const struct inputs *inputs,
                                             const struct request *request);

/* Parses a file as a source and adds it. */
void inputs_add_source(struct inputs *inputs, struct source source, struct text content,
                       struct findings *findings);
