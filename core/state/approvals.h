/* Which project files the user trusts. Only digests are stored: a file may hold a secret. */
#pragma once

#include <jansson.h>

#include "core/state/state.h"

struct approval_key {
    const char *path;        /* canonical */
    const char *shared_path; /* the same file's, in the main checkout */
    const char *family_path; /* a second name that approvals are kept under, or NULL */
};

/* Takes either of a key's shared names. */
const char *approval_record_path(const struct state *state, const char *shared_path);

/* Whether a record, as read from that path, approves these bytes. */
bool approval_covers(struct text record, struct text content);

/* Earlier approvals stay: the last 64 of this checkout, and those of every other. */
int approval_grant(const struct state *state, struct approval_key key, struct text content);

/* For every worktree. Fails with -ENOENT if there was none. */
int approval_revoke(const struct state *state, struct approval_key key);

/*
 * What `trust` last showed for a project file: its path, and its review_fingerprint(). It
 * only serves `trust --show` and `--list`, and approves nothing.
 */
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
