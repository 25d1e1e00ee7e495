/* Whole files and folders. Failure is a negative errno. */
#pragma once

#include "core/base/text.h"

/* Fails with -EFBIG past `limit` bytes. The content is NUL-terminated. */
int io_read_fd(int fd, size_t limit, struct text *content);
int io_read_file(const char *path, size_t limit, struct text *content);
int io_write_fd(int fd, struct text content);

/* Makes a folder and its parents, for their owner alone. */
int io_make_folders(const char *path);

/* The names in a folder that do not start with a dot, sorted. */
int io_list_folder(const char *path, string_list *names);

/* The first file of that name on the PATH, or NULL. */
const char *io_find_program(const char *name);
