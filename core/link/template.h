/*
 * Text with the names of secrets in place of their values, so that it can be stored. It has ${NAME}
 * for a value as it is, ${NAME|SPELLING} for one with a format's escapes, and $$ for a dollar sign.
 */
#pragma once

#include "core/resolve/inputs.h"

/* The values to take out. A zeroed one has none, and looks for them only as they are. */
struct secret_finder {
    bool finds_escaped;          /* for a file's bytes */
    struct table by_text;        /* a spelled value -> what stands for it */
    struct table sizes_by_start; /* the first bytes of those -> their sizes, the largest first */
};

void finder_add(struct secret_finder *finder, const char *name, struct text value);

/* Whether the text has the value in a spelling that a finder of escaped values knows. */
bool is_spelled_in(struct text value, struct text text);

struct text template_of(const struct secret_finder *finder, struct text text);

/* Gives no data if the profile lacks one of the secrets. Takes NULL for no profile. */
struct text template_filled(struct text template, const struct inputs *inputs);

/* Puts the names in every string of the value into the table. */
void template_add_names(const json_t *value, struct table *names);
