/*
 * Evidence of everything that a render looked at, absent files and symlinks included. While it
 * holds, rendering again would give the same bytes.
 */
#pragma once

#include <sys/stat.h>

#include "core/files/guard.h"
#include "core/system/process.h"

struct stamps {
    struct buffer files;       /* flat, so that a copy of the bytes is a copy of the stamps */
    struct process_id process; /* must still be running, if set */
    bool is_volatile;          /* something was too new, or of a kind, to vouch for */
    bool expects_own_times;    /* of the files stamped next, as state_replace() gives them */
};

/* lstat() under the guard, giving a negative errno. Never wakes a FUSE filesystem for its root. */
int stamps_look(struct guard *guard, const char *path, struct stat *status);

/* Records what stamps_look() said. Call it before reading the file. */
void stamps_add(struct stamps *stamps, const char *path, int error, const struct stat *status);

/* For a folder, or a name that is absent. While `voucher`, its parent, is unchanged, so is it. */
void stamps_add_entry(struct stamps *stamps, const char *path, bool is_folder,
                      const struct stat *voucher);

/* Takes the next path from flat stamps, and tells whether a regular file is there. */
const char *stamps_take_path(struct text *files, bool *is_file);

/* The second is for a caller who knows that no name has come or gone. */
enum stamps_doubt { DOUBT_ALL, DOUBT_FILES_ONLY };

/* Does not allocate. */
bool stamps_hold(struct text files, enum stamps_doubt doubt, struct process_id process,
                 struct guard *guard);
