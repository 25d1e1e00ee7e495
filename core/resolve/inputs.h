/* The first stage of resolving: it chooses a request's files, reads them and parses them. */
#pragma once

#include "core/config/profile.h"

typedef VECTOR(struct variables) variables_list;

/* A line of the explanation's list of files. */
struct file_use {
    const char *role;
    const char *path;
    const char *unused_because; /* NULL if it is used */
};

struct inputs {
    struct workspace workspace;
    struct profile profile;
    source_list sources; /* A later source wins. */
    /* These are the profile's .env and then each --env-file. A later one wins. */
    variables_list scope;
    struct table secrets;  /* name -> struct secret; these beat the profile's .env */
    struct table bindings; /* name -> struct binding */
    struct table aliases;  /* name -> the name that a folder rule's `secrets` puts in its place */
    struct variables project_scope; /* the project's .env, which serves only its own servers */
    const char *last_env_path;      /* where to suggest adding a variable */
    bool names_store;               /* A `store` is set, so a cure says `secret set` instead. */
    VECTOR(struct file_use) files;
    bool is_lazy; /* It holds for each local server whose entry does not say. */
    bool is_isolated;
    /* What references and .env lines can read. An isolated profile has only a part of the whole. */
    struct environment environment;
    /* Import sets this to compare entries. An unset name then gets a value made from that name. */
    bool marks_unset;
};

/* Reads all that the request needs. A file that cannot be used gives an error finding. */
struct inputs inputs_gather(const struct request *request, struct files *files,
                            struct findings *findings);

/* Whether the name looks like a secret's, or the profile declares it as one. */
bool inputs_is_secret(const struct inputs *inputs, struct text name);

/* Parses a file as a source and adds it. */
void inputs_add_source(struct inputs *inputs, struct source source, struct text content,
                       struct findings *findings);
