/*
 * An editor empties a file, or renames it away, before it writes it. A render that meets such a
 * file is done again shortly. To tell a file that has just gone, the daemon remembers those it
 * read.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum { REMEMBERED_FILES = 65536 };

/* Any thread may use it. A zeroed one remembers nothing. Of two paths in one slot, the later stays.
 */
struct saves {
    atomic_uint_least32_t had_content[REMEMBERED_FILES];
};

void saves_remember(struct saves *saves, const char *path, bool has_content);
bool saves_had_content(struct saves *saves, const char *path);

/* Whether the file or folder has changed so lately that a save may be under way. */
bool saves_may_be_under_way(const struct stat *status);

/* Sleeps a moment, and returns true, until the patience for one request is used up. */
bool saves_wait(unsigned *tries);
