/* Changing a file that is the user's. Failure is a negative errno, and leaves the file as it was.
 */
#pragma once

#include <sys/types.h>

#include "core/base/text.h"

/* Fails with -EACCES or -EROFS if user_file_replace() would refuse. */
int user_file_check(const char *path);

/*
 * Keeps the file's mode and owner, and any links to it. `expected` is what it must still hold, or
 * with no data, that it must be absent; else the answer is -ESTALE. A new file gets `mode`.
 */
int user_file_replace(const char *path, struct text expected, struct text content, mode_t mode);

/* Finishes a replacement that was killed halfway through a hard-linked file, and removes its
 * drafts. */
int user_file_repair(const char *path);

/* Fails with -ESTALE unless it still holds what is expected. */
int user_file_remove(const char *path, struct text expected);

/* Makes the folder, and waits until no other command edits in it. Holds until the arena ends. */
int user_folder_lock(const char *folder);
