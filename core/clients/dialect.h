/* How one client's config reads. Each client's file has one; a zeroed member asks for nothing. */
#pragma once

#include "core/config/workspace.h"
#include "core/config/server.h"
#include "core/parse/reference.h"

/* Makes a list of keys that ends with an empty one. */
#define KEYS(...) ((const struct dialect_key[]){__VA_ARGS__, {NULL}})

enum unit {
    UNIT_NONE,
    UNIT_SECONDS,
    UNIT_MILLISECONDS,
    UNIT_GUESSED, /* milliseconds from 1000 up, and seconds below */
    UNIT_SPACED,  /* a list, written as one string with spaces */
};

/* A key of an entry, and what it means. */
struct dialect_key {
    const char *path; /* "key", or "map/key" */
    enum role role;
    enum unit unit;
};

/* One source on its way to entries. */
struct source_reader {
    const struct source *source;
    const struct dialect *dialect;
    const struct workspace *workspace;
    struct files *files;
    struct findings *findings;
    entry_list entries;
};

/* One entry, while its dialect may still change it. */
struct entry_draft {
    struct entry entry;
    struct node *map; /* a copy of the entry's, to be put into the keys of mcp.json */
    bool is_no_server;
};

struct dialect {
    const char *const *file_names; /* how the paths of its files end */
    const char *const *places;     /* where its servers stand, like "settings/mcp/servers" */
    unsigned syntax;               /* of references */
    const struct dialect_key
        *keys;                   /* they come before the portable ones; the first of a role wins */
    const char *const *own_keys; /* what goes back to this client, and to no other */
    const char *const *login_keys; /* those of them, besides "oauth", that need a URL */
    bool expands_nothing;          /* to the client itself, ${...} is text */
    bool has_variable_lists;       /* env_vars and env_http_headers name variables to pass on */
    bool include_wins;             /* an include list cancels the exclude list */

    /* For a file with another name: whether its content is unmistakably this client's. */
    bool (*recognises)(const struct source *source, const struct node *servers);

    /* Instead of reader_add_all(), which takes a map of names to entries. `servers` may be NULL.
     */
    void (*gather)(struct source_reader *reader, const struct node *servers);

    void (*adapt)(const struct source_reader *reader, struct entry_draft *draft);

    /* The folder that a reference means in this file, or NULL. */
    const char *(*folder_for)(const struct source *source, struct files *files,
                              const struct token *reference);
};

/* That of mcp.json, and of any file that is no known client's. */
extern const struct dialect portable_dialect;

/* That of mcpconf.yaml. An entry keeps each client's own keys under "clients". */
extern const struct dialect own_dialect;

void reader_add(struct source_reader *reader, const struct member *member);
void reader_add_all(struct source_reader *reader, const struct node *servers);

/* Whether any entry in the map passes the test. Takes NULL. */
bool any_entry(const struct node *servers, bool (*test)(const struct node *entry));

/* The first of these keys with that role, or NULL. Takes NULL. */
const struct dialect_key *key_for_role(const struct dialect_key *keys, enum role role);
