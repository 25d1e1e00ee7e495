/* Gets secrets from the cache, or else from their managers, in parallel and once each. */
#pragma once

#include "core/secrets/cache.h"
#include "core/secrets/call.h"

struct fetch_options {
    struct secret_cache *cache; /* NULL if there is no daemon */
    bool may_fetch;             /* Otherwise only the cache is asked. */
    bool has_terminal;
    bool is_daemon;
    double keep_seconds;     /* for a secret with no ttl of its own; 0 for the default */
    const char *lock_folder; /* where fetches of one secret take turns, or NULL */
};

/* Gives each secret its value or its failure, as far as the options allow. */
void secrets_fetch(const secret_list *secrets, const struct fetch_options *options,
                   const struct caller *caller, struct files *files);

/* The part of that which needs no program: file://. */
void secret_read_file(struct secret *secret, struct files *files);

/*
 * Waits for a fetch that is under way, which could otherwise cache an outdated value. No other
 * starts until the result is given to arena_close().
 */
int *secret_lock_fetch(const struct secret *secret, const char *lock_folder,
                       const struct caller *caller);
