/*
 * Tells with one system call that no name has changed on the way to a busy file's inputs, so that
 * only the input files themselves need a look. Those always get it: inotify misses a write through
 * mmap(). Nobody waits on the sentry, so it wakes nothing.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "core/base/text.h"
#include "core/files/guard.h"

struct sentry {
    pthread_mutex_t lock;
    int folders; /* inotify; negative until the first post */
    int mounts;  /* /proc/self/mountinfo, which poll() reports a change of */
    uint64_t epoch;
};

#define SENTRY_INITIALIZER                                                                         \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, -1, -1, 1                                                       \
    }

/* Never 0. It moves on at any event in a watched folder, an overflow too, and at any mount. */
uint64_t sentry_epoch(struct sentry *sentry);

/*
 * Watches each folder from / to each stamped path, and gives the epoch from before. 0 if one cannot
 * be watched, or is on a filesystem that can change unheard.
 */
uint64_t sentry_post(struct sentry *sentry, struct text stamps, struct guard *guard);

void sentry_close(struct sentry *sentry);
