/* Keeps each generated file's latest render, and with it the promises Fresh and Quiet. */
#pragma once

#include "core/base/limits.h"
#include "fs/filesystem.h"

/* Past this, the files that were read longest ago are dropped, by the kernel too. */
enum { MOST_CACHED_BYTES = 32 * MEBIBYTE };

/*
 * Gives a reference to the file's current version, rendering only if an input has changed.
 * Broken inputs give a failed version; -ENOENT means that the subject is gone.
 */
int cache_current_version(struct filesystem *filesystem, struct session_dir *dir,
                          const struct view *view, struct guard *guard, struct version **version);

/* The same, but it fetches the secrets that are lacking, and so gives no pending version. */
int cache_fetch_version(struct filesystem *filesystem, struct session_dir *dir,
                        const struct view *view, struct guard *guard, struct version **version);

bool cache_still_holds(struct filesystem *filesystem, struct render *render, struct guard *guard);

/* Renders the same view anew. False if its content cannot be known without a fetch, or at all. */
bool cache_refresh(struct filesystem *filesystem, const struct render *render, struct guard *guard);
