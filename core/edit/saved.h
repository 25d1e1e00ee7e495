/* A user's file while it is edited in memory. It keeps the bytes that its editor saved. */
#pragma once

#include "core/parse/decode.h"

struct saved_file {
    const char *path;
    struct text original; /* as it is on disk; no data if there is no such file */
    struct text bytes;    /* with the edits so far */
    struct text plain;    /* `bytes` after decode(); the spans of nodes point into this */
    struct fault fault;   /* the first failure, after which edits and writes do nothing */
};

/* Reads the file. One that does not exist counts as empty. */
struct saved_file saved_open(const char *path);
struct saved_file saved_from(const char *path, struct text bytes);

/* Replaces a part of `plain`, keeping the file's byte order mark and its kind of line end. */
void saved_splice(struct saved_file *file, struct text part, const char *replacement);

/* Widens a part of `plain` to whole lines, unless it shares them with other text. */
struct text saved_whole_lines(const struct saved_file *file, struct text part);

bool saved_is_changed(const struct saved_file *file);

/* Why saved_write() would fail, as far as that can be told beforehand. */
struct fault saved_check(const struct saved_file *file);

/* Writes any edits, unless another program has changed the file. A new file has mode 0600. */
struct fault saved_write(struct saved_file *file);
