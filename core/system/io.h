/* Whole files and folders. Failure is a negative errno. */
#pragma once

#include "core/base/text.h"

/* A place for a descriptor, -1 at first. It is closed by arena_close() or with the arena. */
int *arena_fd(void);
void arena_close(int *fd);

/* Fails with -EFBIG past `limit` bytes. The content is NUL-terminated. */
int io_read_fd(int fd, size_t limit, struct text *content);
int io_read_file(const char *path, size_t limit, struct text *content);
int io_write_fd(int fd, struct text content);

enum refused_links { NO_LINK_AT_THE_END, NO_LINK_ON_THE_WAY };

/* io_read_file() for a path that should be canonical. Fails with -ELOOP at a refused link. */
int io_read_canonical(const char *path, enum refused_links refused, size_t limit,
                      struct text *content);

int io_read_link(const char *path, const char **target);
int io_remove(const char *path);
int io_rename(const char *path, const char *new_path);

/* Makes the link and its folders, replacing any file there in one step. */
int io_replace_link(const char *path, const char *target);

/* Makes a folder and its parents, for their owner alone. */
int io_make_folders(const char *path);

/* The names in a folder that do not start with a dot, sorted. */
int io_list_folder(const char *path, string_list *names);

/* The paths in a folder that match a shell's pattern, braces and all. */
string_list io_glob(const char *folder, const char *pattern);
