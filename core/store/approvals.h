/* Which project files the user trusts. Only digests are stored: a file may hold a secret. */
#pragma once

#include "core/store/store.h"

/* A project file's canonical path, and the same file's path in the main checkout. */
struct approval_key {
    const char *path;
    const char *shared_path;
};

const char *approval_record_path(const struct store *store, struct approval_key key);

/* Whether a record, as read from that path, approves these bytes. */
bool approval_covers(struct text record, struct text content);

/* Replaces the approval last given in this checkout, and keeps those of its other worktrees. */
int approval_grant(const struct store *store, struct approval_key key, struct text content);

/* For every worktree. Fails with -ENOENT if there was none. */
int approval_revoke(const struct store *store, struct approval_key key);
