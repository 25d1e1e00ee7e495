/* A client's user-level file while it is linked or ejected, together with its record. */
#pragma once

#include "core/clients/exec_call.h"
#include "core/link/link_record.h"
#include "core/link/template.h"

/* What the files of one command share. */
struct link_home {
    const struct request *request;
    const struct process_env *process; /* the request's */
    const char *program;               /* as an entry names it */
    const char *config_home;           /* with links resolved */
    const char *named_home;            /* what an entry must say MCPCONF_HOME is, or NULL */
    bool is_usual;         /* An entry that does not say so means this home folder too. */
    found_list located;    /* the clients' files, unread; also those that only a record leads to */
    string_list records;   /* the paths of the records */
    struct table recorded; /* the paths of the clients' files that have a record */
    struct fault fault;    /* about a record that cannot be read */
};

struct link_home link_home_open(const struct request *request, const char *program);

/* Whether the file has a record, or seems to call `exec`. It is not parsed. */
bool link_home_has_touched(const struct link_home *home, const struct found_file *file);

/* Whether the client has a file, a folder or a program here. */
bool client_is_installed(const struct link_home *home, const struct client *client);

/* Both of these change every record of the home folder, once mcpconf.yaml is saved. */
struct fault records_note_rename(const struct link_home *home, const char *name,
                                 const char *new_name);

/*
 * Notes an `rm` in that profile, or with a folder in that folder's rule. Nothing else makes a
 * record forget an original.
 */
struct fault records_note_removal(const struct link_home *home, const string_list *names,
                                  const char *profile, const char *folder);

/* Whether that would still change an original or a linked file. It changes nothing. */
bool records_await_removal(const struct link_home *home, const char *name, const char *profile,
                           const char *folder);

/* A pass is a batch of edits that are made together. `eject` undoes the layout pass by pass. */
struct linked_file {
    const struct link_home *home;
    const struct client *client;
    struct saved_file saved;
    struct link_record *record;
    struct table by_path;  /* a key path -> struct recorded_entry */
    key_path_list touched; /* the entries of this pass of edits whose layout is worth recording */
    bool is_layout_unsafe; /* The pass cuts text that may hold a secret, so none is recorded. */
    struct secret_finder secrets; /* the values that a layout must have by name only */
    bool has_lost_entries;        /* It lacks an entry that it had at the last update. */
    bool gets_new_entries; /* A server that none of the client's files has is added to this one. */
    bool is_to_be_removed; /* Linking made it, and nothing else is in it. */
    bool is_passed_over;   /* It cannot be read, but by its record it needs no change. */
    string_list remarks;   /* for the user */
};

typedef VECTOR(struct linked_file *) linked_file_list;

#define linked_file_remark(file, ...) string_list_add(&(file)->remarks, format(__VA_ARGS__))

/*
 * Opens a file with its record. It waits while the client is saving the file, and leaves any fault
 * in `saved`. An entry that calls `exec` but is in no record, as on a second machine, is added to
 * the record. The home is not changed, so the arena can be rewound after each file.
 */
struct linked_file *linked_file_open(const struct link_home *home, const struct found_file *found);

/* The second choice adds the files that `link --user` starts to link, or makes. */
enum file_choice { FILES_LINKED, FILES_TO_LINK };

/* Opens the client's user-level files, and settles which of them get new entries. */
linked_file_list linked_files_of(const struct link_home *home, const struct client *client,
                                 enum file_choice choice);

/* A copy of the entry at the path, as the edits so far leave it, or NULL. */
json_t *linked_file_keys(struct linked_file *file, const char *const *path);

/* Whether the entry at the path calls `exec --for` with this home folder. */
bool linked_file_calls(struct linked_file *file, const char *const *path, struct exec_call *call);

/* Sets or, with NULL, removes an entry. */
void linked_file_put(struct linked_file *file, const char *const *path, json_t *keys);

/* The record's entry at that path, or NULL. */
struct recorded_entry *linked_file_recorded(const struct linked_file *file,
                                            const char *const *path);

/* A new recorded entry, which takes the place of any at that path. */
struct recorded_entry *linked_file_record(struct linked_file *file, const char *const *path,
                                          const char *server, const char *folder);

/* Notes that the entry is at another path now. */
void linked_file_relocate(struct linked_file *file, struct recorded_entry *entry,
                          const char *const *path);

/*
 * Makes the waiting edits, and records how to undo their layout. `profile` has the file's
 * `secrets`, and is NULL for a pass that cuts none.
 */
void linked_file_end_pass(struct linked_file *file, const char *profile);

/* Writes the file and the record, as far as they have changed. */
struct fault linked_file_save(struct linked_file *file);
