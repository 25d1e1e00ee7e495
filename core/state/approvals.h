/* Which project files the user trusts. Only digests are stored: a file may hold a secret. */
#pragma once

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
