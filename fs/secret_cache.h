/*
 * The fetched secrets, in locked memory. Any thread may call. A thread of its own wipes them as
 * they expire, because the maintenance thread can get stuck on a dead filesystem.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/queue.h>

#include "core/secrets/cache.h"

struct daemon_secret_cache {
    struct secret_cache interface;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t wiper;
    bool has_wiper;
    bool must_stop;
    LIST_HEAD(, cache_entry) all;
    atomic_uint_fast64_t generation;  /* It rises with every change. */
    _Atomic double first_expiry;      /* It is by clock_seconds(), and 0 if there is none. */
    void (*on_change)(void *context); /* It is called without the lock. */
    void *context;
};

void secret_cache_init(struct daemon_secret_cache *cache, void (*on_change)(void *context),
                       void *context);

/* Wipes each value whose key has this prefix. */
void secret_cache_forget(struct daemon_secret_cache *cache, const char *key_prefix);

/* Wipes what has expired, and gives the generation after that. */
uint64_t secret_cache_generation(struct daemon_secret_cache *cache);

void secret_cache_destroy(struct daemon_secret_cache *cache);
