/*
 * The daemon's one inotify instance. It watches the inputs of renders and the folders above them,
 * and has two uses:
 *
 * - The maintenance thread sleeps on it, to learn of a change that it should pass on to watchers.
 * - A handler asks it whether any name has come or gone, and if not, checks only the stamps of
 *   files. Those are always checked, because inotify does not report a write through mmap().
 *
 * The kernel queues an event before the changing call returns, and a handler looks at that queue.
 * So an event that is late to be read, or never read, makes a lookup slower and never stale.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "core/base/text.h"
#include "core/state/guard.h"

enum { NAME_FILTER_BITS = 65536 };

struct input_watch {
    pthread_mutex_t lock; /* It makes reading the events and advancing the epoch one step. */
    uint64_t epoch;
    atomic_int inotify; /* Only the maintenance thread sets it. It is -1 while none can be had. */
    int mounts;         /* poll() on this /proc/self/mountinfo reports each mount and unmount. */
    atomic_bool has_logged_limit;
    atomic_uchar names[NAME_FILTER_BITS / 8]; /* A bit is set for the hash of each watched name. */
};

void input_watch_init(struct input_watch *watch);
void input_watch_close(struct input_watch *watch);

enum watch_purpose {
    WATCH_FOR_WAKEUPS, /* This leaves out shared folders such as /tmp, which change all the time. */
    WATCH_FOR_LOOKUPS, /* This includes them until their next event. */
};

/*
 * Watches each stamped file, and each folder from / to each stamped path. With WATCH_FOR_LOOKUPS,
 * it returns whether the epoch now covers all of those names. Any thread may call it.
 */
bool input_watch_add(struct input_watch *watch, struct text stamps, enum watch_purpose purpose,
                     struct guard *guard);

/*
 * Gives a number that stays the same only while there is no event and no mount, or 0 while an event
 * is waiting. Any thread may call it.
 */
uint64_t input_watch_epoch(struct input_watch *watch);

/* Reads the events, and returns whether one concerns an input. It is for the maintenance thread. */
bool input_watch_drain(struct input_watch *watch);
