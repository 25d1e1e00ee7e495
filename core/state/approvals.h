/* Which project files the user trusts. Only digests are stored: a file may hold a secret. */
#pragma once

#include "core/state/state.h"

struct approval_key {
    const char *path; /* the project file's canonical path */
    /* the same file's path in the main checkout, which all worktrees share */
    const char *shared_path;
    const char *family_path; /* its path under the checkout's `family` (see checkout.h), or NULL */
};

/* Takes a key's shared_path or its family_path. */
const char *approval_record_path(const struct state *state, const char *shared_path);

/* Whether a record, as read from that path, approves these bytes. */
bool approval_covers(struct text record, struct text content);

/*
 * Approves these bytes. Earlier approvals stay, so that switching branches asks nothing: the last
 * 64 of this checkout, and those of every other.
 */
int approval_grant(const struct state *state, struct approval_key key, struct text content);

/* Withdraws the approvals of every worktree. Fails with -ENOENT if there was none. */
int approval_revoke(const struct state *state, struct approval_key key);

/*
 * What `trust` last showed for a project file: its path, and its review_fingerprint(). It
 * serves `trust --show`, `--list` and linking, and approves nothing.
 */
struct review_record {
    struct approval_key file;
    json_t *fingerprint;
};

typedef VECTOR(struct review_record) review_list;

int review_save(const struct state *state, struct approval_key key, json_t *fingerprint);

/* Gives the fingerprint of this checkout's review, else that of the main one's, else NULL. */
json_t *review_load(const struct state *state, struct approval_key key);

/*
 * Lists the reviews whose approvals still stand. `unnamed` counts the approvals that have no
 * review, whose paths are unknown.
 */
review_list reviews_list(const struct state *state, size_t *unnamed);
