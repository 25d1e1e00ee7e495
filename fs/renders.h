/*
 * Holds each generated file's latest render. A lookup always gets what the inputs say now, and a
 * file gets a new version only if its bytes differ. Any thread may call.
 */
#pragma once

#include "core/base/limits.h"
#include "fs/filesystem.h"

/* Past this, the files that were read longest ago are dropped, by the kernel too. */
enum { MOST_CACHED_BYTES = 32 * MEBIBYTE };

/*
 * Gives a reference to the file's current version, rendering only if an input has changed.
 * Broken inputs give a failed version; -ENOENT means that the session or process is gone.
 */
int cache_current_version(struct filesystem *filesystem, struct session_dir *dir,
                          const struct view *view, struct guard *guard, struct version **version);

/* This always renders. It fetches the missing secrets, and so gives no pending version. */
int cache_fetch_version(struct filesystem *filesystem, struct session_dir *dir,
                        const struct view *view, struct guard *guard, struct version **version);

/* Returns whether rendering again would give the same bytes. Takes NULL. */
bool cache_is_fresh(struct filesystem *filesystem, struct render *render, struct guard *guard);

/* Renders the same view anew. Returns false if that fails, or would need a fetch. */
bool cache_refresh(struct filesystem *filesystem, const struct render *render, struct guard *guard);
