/*
 * The kernel drops a file, or tells its watchers, only for what is done through the mount. A child
 * process does that. A thread of ours, or libfuse's invalidation calls, could block in the kernel
 * on a request of our own, and then not even kill -9 would end the daemon. For the tender only.
 */
#pragma once

#include "fs/filesystem.h"

/* Looks at each path, which is then answered as for anyone. */
void invalidate_paths(struct filesystem *filesystem, const string_list *paths);

/* Touches each replaced version under its old name. It holds none open, so an unmount is never
 * busy. */
void invalidate_and_notify(struct filesystem *filesystem, const struct stale_versions *replaced);

/* Looks each one up, to be told that it is gone. */
void invalidate_versions(struct filesystem *filesystem, const struct stale_versions *evicted);

/* For the handlers. */
bool is_from_invalidator(fuse_req_t request);
void answer_invalidator_lookup(fuse_req_t request, struct session_dir *dir,
                               const struct view *view);
void answer_invalidator_touch(fuse_req_t request, struct inode *inode);
