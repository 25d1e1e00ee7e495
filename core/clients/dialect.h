/* How one client's config is read. Each client has a dialect, most of which is optional. */
#pragma once

#include "core/config/request.h"
#include "core/config/server.h"
#include "core/parse/node.h"
#include "core/parse/reference.h"

/* Makes a list of keys that ends with an empty one. */
#define KEYS(...) ((const struct dialect_key[]){__VA_ARGS__, {NULL}})

/* The keys by which most clients start or reach a server. */
// clang-format off
#define TYPE_KEY {"type", ROLE_TYPE}
#define CWD_KEY {"cwd", ROLE_CWD}
#define LOCAL_KEYS {"command", ROLE_COMMAND}, {"args", ROLE_ARGS}, {"env", ROLE_ENV}
#define REMOTE_KEYS {"url", ROLE_URL}, {"headers", ROLE_HEADERS}
// clang-format on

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

/* The state while one source's entries are read. */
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
    struct findings *findings;
    struct node *map; /* a copy of the entry's, to be put into the keys of mcp.json */
    bool is_no_server;
};

struct dialect {
    const char *const *file_names; /* how the paths of its files end */
    const char *const *places;     /* where its servers stand, like "a/b"; the first is written */
    unsigned syntax;
    /*
     * The client's keys, in the order in which an entry is written. Of several with one role, the
     * first is written. An entry is read by these, and then by the portable ones.
     */
    const struct dialect_key *keys;
    const char *types[TRANSPORT_OTHER + 1]; /* its word for each transport, where it wants one */
    const char *const *own_keys;   /* These keys go back to this client, and to no other. */
    const char *const *login_keys; /* Like "oauth", these own keys make sense only with a URL. */
    bool expands_nothing;          /* to the client itself, ${...} is text */
    bool empties_unset; /* the client puts nothing in the place of a variable that is not set */
    bool has_variable_lists; /* env_vars and env_http_headers name variables to pass on */
    bool include_wins;       /* an include list cancels the exclude list */

    /* Whether a file with another name is unmistakably this client's, by its content. */
    bool (*recognises)(const struct source *source, const struct node *servers);

    /* If given, this adds the entries in the place of reader_add_all(). `servers` may be NULL. */
    void (*gather)(struct source_reader *reader, const struct node *servers);

    void (*adapt)(struct entry_draft *draft);

    /* The folder that a reference means in this file, or NULL. */
    const char *(*folder_for)(const struct source *source, struct files *files,
                              const struct token *reference);
};

/* The dialect of mcp.json, and of any file that is no known client's. */
extern const struct dialect portable_dialect;

/* The dialect of mcpconf.yaml. An entry keeps each client's own keys under "clients". */
extern const struct dialect own_dialect;

void reader_add(struct source_reader *reader, const struct member *member);
void reader_add_all(struct source_reader *reader, const struct node *servers);

/* This is `recognises` for a client that is told by its `places` alone. */
bool recognises_by_place(const struct source *source, const struct node *servers);

/* Whether any entry in the map passes the test. Takes NULL. */
bool any_entry(const struct node *servers, bool (*test)(const struct node *entry));

/* The first of these keys with that role, or NULL. Takes NULL. */
const struct dialect_key *key_for_role(const struct dialect_key *keys, enum role role);

/* The client's key for a role that every client has, such as ROLE_COMMAND. */
const char *key_name(const struct dialect *dialect, enum role role);

/* The map that the part stands in: the entry, or one in that, which is made if need be. */
json_t *part_holder(json_t *entry, const struct part *part);

/* A dialect rewrites its entries into the keys of mcp.json by these edits. */

/* A copy that may be changed, with the same members. Takes NULL. */
struct node *map_copy(const struct node *map);

void map_put(struct node *map, struct text key, const struct node *value);
void map_put_text(struct node *map, const char *key, const char *text);

/* Removes the member, and gives its value or NULL. */
const struct node *map_take(struct node *map, const char *key);

/* Does nothing if the new key is there already. */
void map_rename(struct node *map, const char *key, const char *new_key);

/* If the member is a map, puts its members in its place. */
void map_hoist(struct node *map, const char *key);

/* Adds to the map under `key`, making that if need be, unless it has the name already. */
void map_add_under(struct node *map, const char *key, struct text name, const struct node *value);

/* For a client that takes a url with no type to be SSE. */
void map_take_bare_url_for_sse(struct node *map);

/* For a client to which an empty list of allowed tools means all. */
void map_drop_if_empty(struct node *map, const char *key);

/* The string PREFIX${env:NAME}, on the line of the name. */
struct node *reference_to(const char *prefix, const struct node *name);

/* Adds a header with the token in the variable that this key names, if it is given. */
void map_add_bearer_variable(struct node *map, const char *key);

/*
 * Adds the variables that "env_vars" and "env_http_headers" name, which count only if they are set.
 */
void adapt_optional_variables(struct entry_draft *draft);
