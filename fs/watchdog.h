/*
 * A system call on a filesystem that has stopped answering cannot be interrupted, and a reader
 * that waits for us cannot even be killed. So the watchdog gives the request to another thread,
 * and until the stuck call returns, calls on that path fail at once with -ETIMEDOUT.
 */
#pragma once

#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "core/state/guard.h"

/* One request, on its handler's stack. */
struct guarded_work {
    struct guard guard;
    struct watchdog *watchdog;
    LIST_ENTRY(guarded_work) link;
    /* The watchdog calls it, unless NULL. It returns whether another thread will now answer. */
    bool (*hand_over)(void *context);
    void *context;
    bool is_in_call;
    bool is_handed_over;
    unsigned ticks; /* So many have passed in the current call. */
    char path[PATH_MAX];
};

struct watchdog {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_t thread;
    LIST_HEAD(, guarded_work) under_way;
    unsigned stuck_count;
    bool is_asleep;
    bool must_stop;
    /* It is called at each tick while a call is stuck, since nothing can wait for that thread. */
    void (*while_stuck)(void *context);
    void *context;
};

int watchdog_start(struct watchdog *watchdog, void (*while_stuck)(void *context), void *context);
void watchdog_stop(struct watchdog *watchdog);

void watchdog_begin(struct guarded_work *work, struct watchdog *watchdog,
                    bool (*hand_over)(void *context), void *context);

/* Returns whether the request is still the caller's to answer. */
bool watchdog_end(struct guarded_work *work);
