/*
 * The maintenance thread renders files anew when their inputs change, wakes their watchers, and
 * frees what the kernel would otherwise keep. No lookup depends on it for a fresh answer. Other
 * threads wake it with request_maintenance().
 */
#pragma once

#include "fs/filesystem.h"

/* All but `thread` belongs to the thread itself while it runs. */
struct maintenance {
    pthread_t thread;
    struct filesystem *filesystem;
    struct guard *guard;           /* It is that of the round under way. */
    bool has_input_event;          /* One has come since the last round. */
    uint64_t secrets_generation;   /* The last round saw this one. */
    size_t next_sweep_at;          /* The sweep runs at this number of session folders. */
    struct stale_versions dropped; /* They have left the cache, and no watcher is to hear of it. */
};

/* Fails with a negative errno, and then must not be stopped. */
int maintenance_start(struct maintenance *maintenance, struct filesystem *filesystem);

/* Call it after the unmount, which ends a child of the invalidator that waits for an answer. */
void maintenance_stop(struct maintenance *maintenance);
