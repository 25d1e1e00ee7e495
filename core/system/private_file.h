/* Files and folders that are ours alone, and how they are written. Failure is a negative errno. */
#pragma once

#include "core/base/text.h"

/* Makes the folder, or closes it to others. Fails with -EPERM if it is another user's. */
int private_folder(const char *path);

/* Waits for the lock on this file, and holds it until the arena ends. */
int private_lock(const char *path);

/* The same without waiting: fails with -EWOULDBLOCK. arena_close() lets go of the descriptor. */
int private_try_lock(const char *path, int *fd);

enum durability { SURVIVES_CRASH, SURVIVES_POWER_LOSS };

/* Writes `draft` and renames it to `path`. No two versions of a file get the same mtime. */
int private_replace(const char *path, const char *draft, struct text content,
                    enum durability durability);

/* Writes over the start of a file, in place: cheap, but a crash may tear it. */
int private_overwrite(const char *path, struct text content);

/*
 * Appends a line in one write(), so that writers never mix, and first ends a line that was torn.
 * Fails with -EOVERFLOW if the file would pass `most_bytes`, or is no regular file.
 */
int private_append_line(const char *path, struct text line, size_t most_bytes);
