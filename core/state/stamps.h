/*
 * A stamp is the statx() of one path that a render looked at, be it a file, a link, a folder or
 * absent. While all of a render's stamps hold, rendering again would give the same bytes.
 */
#pragma once

#include <sys/stat.h>

#include "core/state/guard.h"
#include "core/system/process.h"

struct stamps {
    struct buffer paths;       /* It has no pointers in it, so the daemon can copy the bytes. */
    struct process_id process; /* If it is set, this process must still be running. */
    bool is_volatile;          /* A change could go unseen, so the render must not be reused. */
    bool expects_own_times;    /* The next files have unique mtimes, from state_replace(). */
};

/* This is lstat() under the guard, but never wakes a FUSE filesystem for its root. */
int stamps_look(struct guard *guard, const char *path, struct stat *status);

/* Records what stamps_look() gave, error or not. Call it before reading the file. */
void stamps_add(struct stamps *stamps, const char *path, int error, const struct stat *status);

/* Takes the next path from the bytes of `paths`, and tells whether a regular file was there. */
const char *stamps_take_path(struct text *paths, bool *is_file);

enum stamps_scope {
    STAMPS_ALL,
    STAMPS_OF_FILES, /* The caller knows that no name has come or gone since they all held. */
};

/* Looks at the paths again. It does not allocate. */
bool stamps_hold(struct text paths, enum stamps_scope scope, struct guard *guard);
