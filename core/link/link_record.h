/*
 * What mcpconf keeps about one file of a client's. For each entry that is two things: the original,
 * which never changes and is all that `eject` needs, and what mcpconf last wanted there, which an
 * update compares with what it wants now. A record holds no secret. docs/formats.md has the
 * format.
 */
#pragma once

#include "core/link/found.h"

/* An entry as its client had it before the import. */
struct original {
    const char *const *path; /* where it stood */
    const char *profile;     /* that got its secrets; may be NULL if it had none */
    const char *definition;  /* the digest of the server that it became, to tell a later edit */
    json_t *keys;            /* as in template.h; NULL if they hold a secret that is not stored */
    bool was_cleaned;        /* by `import --clean`, so the file has not kept its own keys */
};

/* What mcpconf last wanted of an entry, and last saw of it. It is the base of the next merge. */
struct entry_state {
    const char *const *path; /* the entry's keys in the file, as in document_edit.h */
    const char *server;      /* in mcpconf.yaml; NULL before the first update */
    const char *name;        /* in the client */
    bool is_on;
    json_t *settings;       /* the client's own keys, as far as mcpconf.yaml gives them */
    json_t *url_keys;       /* how the client connects by itself; NULL if the entry calls `exec` */
    const char *definition; /* its server's digest, by which a rename by hand is followed */
    bool is_in_file;
};

struct recorded_entry {
    const char *server;
    const char *folder;              /* the project that it is for, or NULL */
    const struct original *original; /* NULL if the client did not have it */
    bool was_added_by_link; /* `link --user` or `trust` added it, so `eject` takes it out. */
    bool was_removed;       /* `rm` has named its server. */
    json_t *users_keys;     /* as last seen, for when the entry comes back; or NULL */
    struct entry_state last;
    struct entry_state saved; /* the same, as the record on disk has it */
};

struct link_record {
    const char *path; /* of the record itself */
    const char *client, *file, *config_home;
    bool is_backup;
    bool is_linked;            /* The file is kept current. */
    bool made_file;            /* The client had no such file before linking. */
    const char *profile;       /* of `link --user --profile`, or NULL */
    const char *fixed_profile; /* for every folder, if the file is a second account's */
    VECTOR(struct recorded_entry *) entries;
    json_t *made_containers; /* Its keys name the maps and lists that were made to hold entries. */
    json_t *layout; /* a profile and its patches, as in layout.c, for each pass; oldest first */
    /*
     * Each server's former names lead to its present one. They outlast `eject`, since a client may
     * write back an old copy of its file at any time.
     */
    json_t *renames;
    struct fault fault; /* why it cannot be read */
};

/* The paths of all records of the process's home folder. */
string_list link_record_paths(const struct process_env *process);

/*
 * A record of version 1 is converted. If there is no file, the record is empty and has no client.
 */
struct link_record *link_record_load(const char *path);

/* The home folder's record for a client's file. */
struct link_record *link_record_of(const struct process_env *process,
                                   const struct found_file *file);

/* Gives the entry's server its new name. */
void link_record_rename(struct link_record *record, struct recorded_entry *entry, const char *name);

/* Whether there is nothing left to keep current or to give back. */
bool link_record_is_empty(const struct link_record *record);

/*
 * A file and its record cannot be replaced in one step, so the record is saved twice. Before the
 * file is written it gains the originals, but keeps the old base. If a kill comes in between, the
 * next merge then makes the same changes again, or finds them made.
 */
enum record_moment { BEFORE_THE_FILE, AFTER_THE_FILE };

/* Writes nothing if the record is unchanged, and removes one that has nothing left. */
struct fault link_record_save(const struct link_record *record, enum record_moment moment);
