/* Changing a file of the user's. Failure is a negative errno, and leaves the file as it was. */
#pragma once

#include <sys/types.h>

#include "core/base/text.h"

/* Fails with -EACCES or -EROFS if user_file_replace() would refuse. */
int user_file_check(const char *path);

/*
 * Replaces the content, and keeps the file's mode and owner and any links to it. Fails with -ESTALE
 * unless the file still holds `expected`, or is absent if that has no data. A new file gets `mode`.
 * The content comes in parts, so that most of a large file can be written from where it was read.
 */
int user_file_replace(const char *path, struct text expected, const text_list *parts, mode_t mode);

/* Whether some process has it open for writing, as far as the kernel tells. */
bool user_file_is_being_written(const char *path);

/*
 * Finishes a replacement that was killed halfway through a hard-linked file, and removes its
 * drafts.
 */
int user_file_repair(const char *path);

/* Fails with -ESTALE unless it still holds what is expected. */
int user_file_remove(const char *path, struct text expected);

/* Makes the folder, and waits until no other command edits in it. Holds until the arena ends. */
int user_folder_lock(const char *folder);
