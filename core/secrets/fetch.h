/*
 * Getting secrets from the cache, or else from their managers, and writing them to a store.
 *
 * The managers' programs run in parallel, one call for all the secrets that have the same command.
 * A client starts all its servers at once, so each call takes a lock in the state folder. A process
 * that finds it taken waits, and then finds the value in the cache.
 */
#pragma once

#include "core/secrets/cache.h"
#include "core/secrets/call.h"

struct fetch_options {
    struct secret_cache *cache; /* NULL if there is no daemon */
    bool may_fetch;             /* Otherwise only the cache is asked. */
    bool has_terminal;
    bool is_daemon;
    double keep_seconds; /* for a secret with no ttl of its own; 0 for the default */
};

/* Gives each secret its value or its failure, as far as the options allow. */
void secrets_fetch(const secret_list *secrets, const struct fetch_options *options,
                   const struct caller *caller, struct files *files);

/* Reads a file:// secret, which needs no program and no cache. It leaves any other alone. */
void secret_read_file(struct secret *secret, struct files *files);

/*
 * Waits for a fetch of this secret that is under way. No other starts until the result is given to
 * arena_close(), so none reads an item that is half written.
 */
int *secret_lock_fetch(const struct secret *secret, const struct state *state,
                       const struct caller *caller);

/*
 * Writing to the managers that are stores too: the keyring and pass. Each function returns why it
 * failed, or NULL. The item needs a manager, an address and at.file.
 */

/* Stores the value, and reads it back. */
const char *secret_store_write(const struct caller *caller, const struct secret *item,
                               struct text value);

const char *secret_store_remove(const struct caller *caller, const struct secret *item);

/* Reads what the store holds now, and asks no cache. */
const char *secret_store_read(const struct caller *caller, const struct secret *item,
                              struct text *value);
