/*
 * What earlier imports took into one profile. With it a later import can tell a new entry from one
 * that the user has since removed or edited. It holds names and digests of entries, and no values.
 */
#pragma once

#include "core/state/state.h"

/* A zeroed one is empty. */
struct import_history {
    json_t *entries; /* an entry's key -> the digest of each version -> its record */
    bool is_changed;
};

/* One version of one client's entry. */
struct import_record {
    const char *digest;
    const char *server;  /* its name in mcpconf.yaml */
    string_list secrets; /* the names of its literal secrets, in the order of the entry */
    const char *file;    /* the user-level file that it stood in, or NULL */
};

typedef VECTOR(struct import_record) import_record_list;

/* A history that is missing, damaged or of an unknown version is empty. */
struct import_history import_history_load(const struct state *state, const char *profile_folder);

/* Writes nothing unless a record has changed. */
int import_history_save(const struct state *state, const char *profile_folder,
                        const struct import_history *history);

/* Gives a record for each version of the entry that has been imported. */
import_record_list import_history_find(const struct import_history *history, const char *key);
void import_history_add(struct import_history *history, const char *key,
                        struct import_record record);
