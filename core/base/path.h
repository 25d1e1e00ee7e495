/* Paths as text. Nothing here touches a filesystem. */
#pragma once

#include "core/base/text.h"

bool path_is_absolute(const char *path);
const char *path_join(const char *folder, const char *name);

/* The last segment, trailing slashes aside; "/" for the root. */
struct text path_basename(const char *path);
const char *path_parent(const char *path);

/*
 * Joins a relative path to the base, and leaves an absolute one as it is. A leading ".." removes a
 * segment of the base, which therefore must hold no symlinks.
 */
const char *path_from(const char *base, const char *path);

/* Replaces the ~ of "~" and "~/x". */
const char *path_expand_home(const char *path, const char *home);

/* Writes a path inside the home with a ~, and leaves any other as it is. */
const char *path_with_tilde(const char *path, const char *home);

/* True for the folder itself too. Both paths must be canonical. */
bool path_is_within(const char *path, const char *folder);

/* The path as one word for a shell, for commands that a message suggests. */
const char *path_quoted(const char *path);
const char *path_quoted_for_fish(const char *path);
