/* A client's user-level file while it is linked or ejected, together with its record. */
#pragma once

#include "core/clients/exec_call.h"
#include "core/edit/document_edit.h"
#include "core/link/found.h"
#include "core/link/catalog.h"
#include "core/link/link_record.h"
#include "core/link/layout.h"

/* What the files of one command share. */
struct link_home {
    const struct request *request;
    const char *program;     /* as an entry names it */
    const char *config_home; /* with links resolved */
    const char *named_home;  /* what an entry must say MCPCONF_HOME is, or NULL */
    const char *usual_home;  /* what it is for an entry that does not say */
    const char *search_path; /* from carried_path(), for whoever writes entries */
    found_list located;      /* the clients' files, unread */
    record_list records;
    struct catalog catalog; /* Whoever needs it loads it. */
};

/* `located` also has the recorded files that this environment does not lead to. */
struct link_home link_home_open(const struct request *request, const char *program);

/* After saving. */
void link_home_reload(struct link_home *home);

/* Neither parses the file. The second also counts one that has only been cleaned. */
bool link_home_may_have_linked(const struct link_home *home, const struct found_file *file);
bool link_home_has_touched(const struct link_home *home, const struct found_file *file);

/* Settles the writes that a kill has interrupted. Only for the holder of the home's lock. */
void link_home_recover(struct link_home *home);

struct client_config {
    const struct link_home *home;
    const struct client *client;
    const struct user_place *place; /* may be NULL */
    struct saved_file file;
    struct link_record *record;
    bool gets_new_entries;
    string_list remarks; /* for the user */

    const char *record_before, *mark_before;
    struct table by_path; /* of the recorded entries */
    bool removes_file;
};

/*
 * A fault is left in `file`. Linked entries that the record lacks, as on a second machine, are
 * added to it. The home is not changed, so the arena can be rewound after each file.
 */
struct client_config *client_config_open(const struct link_home *home,
                                         const struct found_file *file);

/* The entry as the edits so far leave it, or NULL. The caller may change it. */
json_t *client_config_entry(struct client_config *config, const char *const *path);

/* Sets or, with NULL, removes an entry. */
void client_config_put(struct client_config *config, const char *const *path, json_t *entry);

/* The key under which the client's entries have their variables. */
const char *env_key_of(const struct client *client);

/* Whether the entry at the path calls `exec --for` with this home folder. */
bool client_config_call(struct client_config *config, const char *const *path,
                        struct exec_call *call);

/* NULL if there is none. */
struct recorded_entry *client_config_recorded(const struct client_config *config,
                                              const char *const *path);

/* A new one, which takes the place of any at that path. */
struct recorded_entry *client_config_record(struct client_config *config, const char *const *path,
                                            const char *server);

/* The path of a new user-level entry. */
const char *const *client_config_path_for(struct client_config *config, const char *name);

/* Makes the waiting edits, which are at these entries, and records how to undo them. */
void client_config_end_pass(struct client_config *config, const path_list *entries,
                            const struct secret_finder *finder, const char *profile);

/* Writes the file and the record, as far as they have changed. */
struct fault client_config_save(struct client_config *config);

/* A copy of the path with another last key, or with NULL without it. */
const char *const *path_with_last(const char *const *path, const char *key);
const char *path_last(const char *const *path);
