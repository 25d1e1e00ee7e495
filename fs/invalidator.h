/*
 * Makes the kernel drop stale versions, and tell their watchers.
 *
 * inotify on FUSE reports only what is done through the mount, so a short-lived child process does
 * it there. A thread of ours, or libfuse's invalidation calls, could block in the kernel on a
 * request to ourselves, and then not even kill -9 would end the daemon. The child opens nothing, so
 * it never makes an unmount fail with EBUSY.
 */
#pragma once

#include "core/views/views.h"
#include "fs/inodes.h"

/* Each item of a list holds a reference to its version. */
struct stale_version {
    STAILQ_ENTRY(stale_version) link;
    struct version *version;
};

STAILQ_HEAD(stale_versions, stale_version);

/* Without memory it adds nothing, and the kernel keeps that version a while longer. */
void stale_versions_add(struct stale_versions *list, struct version *version);
void stale_versions_release(struct inode_table *inodes, struct stale_versions *list);

struct invalidator {
    const char *mount_folder;
    bool is_per_session;  /* The mount's root is the folder of its only session. */
    _Atomic pid_t child;  /* It is 0 while there is none. */
    pthread_mutex_t lock; /* It guards the members below. */
    struct stale_versions announced;
    size_t announced_count;
    struct stale_version *expected; /* The child touches this one next. */
};

void invalidator_init(struct invalidator *invalidator, const char *mount_folder,
                      bool is_per_session);

/* Gives the view that a generated version shows. */
struct view version_view(const struct version *version);

/* Watchers are promised only for the listed files of stored sessions. */
bool version_can_be_watched(const struct version *version);

/* Queues a replaced version for invalidator_notify(). Any thread may call it. */
void invalidator_announce(struct invalidator *invalidator, struct version *replaced);

/* The next three wait for the child, and are for the maintenance thread. */

/* Shows the watchers of the announced versions a rename, and moves those versions to `notified`. */
void invalidator_notify(struct invalidator *invalidator, struct stale_versions *notified);

/* Makes the kernel drop the name of each version. No watcher hears of it. */
void invalidator_forget(struct invalidator *invalidator, const struct stale_versions *versions);

/* Looks at each folder, so that the kernel finds out if it is gone. */
void invalidator_look_at(struct invalidator *invalidator, const string_list *folders);

/* The last three are for the handlers, which answer the child as they answer nobody else. */

bool invalidator_is_child(const struct invalidator *invalidator, pid_t caller);

/* Gives a reference to the old version that the child's lookup must get, or NULL for ENOENT. */
struct version *invalidator_expected(struct invalidator *invalidator, const struct session_dir *dir,
                                     unsigned view_number);

/* The child has touched the expected version. */
void invalidator_advance(struct invalidator *invalidator);
