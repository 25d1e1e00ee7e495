/*
 * What mcpconf has done to one file of a client's, for keeping it current and for `eject`. It holds
 * no secret. docs/moving-in.md has the format.
 */
#pragma once

#include "core/base/fault.h"
#include "core/system/environment.h"

enum entry_state {
    ENTRY_CALLS_EXEC,
    ENTRY_IS_DIRECT,    /* It has the server's URL. */
    ENTRY_IS_PARKED,    /* It is out of the file while its server is switched off. */
    ENTRY_WAS_CLEANED,  /* It is out of the file until `eject`. */
    ENTRY_IS_FORGOTTEN, /* It is not saved. */
};

enum entry_origin {
    FROM_CLIENT, /* The client had it. */
    FROM_LINK,   /* Linking added it, so `eject` takes it out again. */
    FROM_LATER,  /* The user added its server afterwards, or there was no record of it. */
};

struct recorded_entry {
    const char *const *path; /* as in edit.h */
    const char *server;
    const char *profile; /* that it was imported into, or NULL */
    const char *folder;  /* the project that it is for, or NULL */
    enum entry_state state;
    enum entry_origin origin;

    bool was_cleaned;        /* `original` is the whole entry, even if it has been linked since. */
    json_t *original;        /* the keys that gave way, as in original.h; or NULL */
    const char *original_of; /* the digest of the definition that those stood for */

    /* The offer at the last update. Only what has changed since is written to the file. */
    const char *definition, *name, *mark;
    bool is_on;
    json_t *settings;
    const char *direct_keys; /* their digest, to tell that the user has changed a direct entry */
};

struct link_record {
    const char *path; /* its own */
    const char *client, *file, *config_home;
    bool is_backup;
    bool is_linked;      /* The file is kept current. */
    bool made_file;      /* There was none. */
    const char *profile; /* of `link --user --profile`, or NULL */
    VECTOR(struct recorded_entry *) entries;
    struct table left_out; /* the servers that the file lacks by the user's choice */
    json_t *undo;          /* a profile and its patches for each pass, the oldest first */
    struct fault fault;    /* why it cannot be read */

    /* A write of the file was begun. `unfinished` replaces this record if that write was made. */
    struct link_record *unfinished;
    const char *mark_before; /* of an unfinished one: the file's entries before that write */
};

typedef VECTOR(struct link_record *) record_list;

const char *records_folder(const struct environment *environment);

/* Those of one home folder, and any that cannot be read. */
record_list records_load(const char *folder, const char *config_home);

struct link_record *record_new(const char *folder, const char *config_home, const char *client,
                               const char *file);

/* Whether there is nothing left to keep current or to undo. */
bool record_is_empty(const struct link_record *record);

/*
 * A client's file and its record cannot be replaced in one step. So the record is begun, then the
 * file is written, and then the record is committed or abandoned. Failure is a negative errno.
 */
int record_begin(const struct link_record *record, const char *mark_before);
int record_commit(const struct link_record *record);
void record_abandon(const struct link_record *record);

bool records_have_unfinished(const char *folder);

/* As it would be saved. */
const char *record_text(const struct link_record *record);
