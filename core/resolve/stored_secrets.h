/* Where guarded secrets lie, so that ${file:} and envFile are no way round their rules. */
#pragma once

#include "core/resolve/lookup.h"

struct stored_secret {
    const char *path; /* the canonical path of a file, or with a final slash of a folder; or NULL */
    struct text value; /* to recognise a copy by; it may be empty */

    /* With no binding, it is something that an isolated profile may not read at all. */
    const struct binding *binding;
    const char *label;
};

typedef VECTOR(struct stored_secret) stored_secret_list;

/* It covers every profile of the home folder, and asks no manager. */
stored_secret_list stored_secrets(const struct scope *scope);

bool stored_secret_is_in(const struct stored_secret *stored, const struct file *file);
