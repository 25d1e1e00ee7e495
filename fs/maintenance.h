/*
 * The one thread that works for no request. It follows the inputs of the files that were read,
 * wakes their watchers, and keeps the cache within its bound. Freshness never depends on it.
 */
#pragma once

#include "fs/inodes.h"

/* A version that has been replaced, or is to be forgotten. */
struct stale_version {
    STAILQ_ENTRY(stale_version) link;
    struct version *version;
};

STAILQ_HEAD(stale_versions, stale_version);

struct maintenance_thread {
    pthread_t thread;
    int wake_fd; /* an eventfd */
    pthread_mutex_t lock;
    struct stale_versions replaced;
    size_t replaced_count;
    atomic_bool is_due, is_urgent, must_stop;
    atomic_bool has_lost_secret; /* by a command, and not by its age */
};

struct filesystem;

int maintenance_start(struct filesystem *filesystem);
void maintenance_stop(struct filesystem *filesystem);

/* Any thread may call these. */
void announce_stale(struct maintenance_thread *maintenance, struct version *replaced);
void maintenance_wake(struct maintenance_thread *maintenance, bool is_urgent);
