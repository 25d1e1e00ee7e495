/*
 * What `trust` last showed for each project file: its path, and a fingerprint with no text in it.
 * It only serves `trust --show` and `--list`, and approves nothing.
 */
#pragma once

#include <jansson.h>

#include "core/state/approvals.h"

struct review_record {
    const char *path;
    json_t *fingerprint;
};

typedef VECTOR(struct review_record) review_list;

int review_save(const struct state *state, struct approval_key key, json_t *fingerprint);

/* That of this checkout, else that of the main one. NULL if there is neither. */
json_t *review_load(const struct state *state, struct approval_key key);

/* Those whose approvals stand. `unnamed` counts the approvals that have no review. */
review_list reviews_list(const struct state *state, size_t *unnamed);
