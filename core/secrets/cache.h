/*
 * Where fetched values are kept: the daemon's memory, which commands reach through the mount.
 *
 * Any number of daemons may hold a value, and a command that changes it tells none of them. It
 * raises that item's revision in the file `revisions` of the state folder. The revision is part of
 * a value's key, so the old value is never found again, even if a slow fetch stores it afterwards.
 * A render stamps that file like any other input, so every mount notices at its next open.
 */
#pragma once

#include "core/secrets/declaration.h"
#include "core/state/state.h"

/* A key is the digest of the item, its revision, and the digest of who asked for it and how. */
enum { ITEM_DIGITS = 16, REVISION_DIGITS = 8, CACHE_KEY_DIGITS = 56 };

/* What a fetch gave. */
struct cached_secret {
    bool has_failed;
    struct text text;   /* the value, or why there is none */
    double seconds;     /* to keep it for */
    bool lasts_for_run; /* It is kept longer than that, while a run that uses it goes on. */
};

/*
 * The daemon implements this on its memory, and a command on the mount. `run` is the process of the
 * `mcpconf run` that needs the value, if there is one.
 */
struct secret_cache {
    bool (*get)(struct secret_cache *cache, const char *key, struct process_id run,
                struct cached_secret *cached);
    void (*put)(struct secret_cache *cache, const char *key, struct process_id run,
                const struct cached_secret *cached);
    const struct state *state;
};

/* Gives the content of the revisions' file. After a failure, no cached value can be trusted. */
int cache_read_revisions(const struct state *state, struct files *files, struct text *revisions);

/* `request` is any text that tells apart the fetches of one item that may give different values. */
const char *cache_key(const struct secret *secret, struct text revisions, const char *request);

/* Whether the key's item still has that revision. It does not allocate. */
bool cache_key_is_current(const char *key, struct text revisions);

/* Makes every daemon fetch the secret anew. Does nothing for NULL, or one that is never cached. */
int cache_outdate(const struct state *state, const struct secret *secret);

/* The form in which an outcome passes between a command and the daemon. */
struct text cached_secret_encode(const struct cached_secret *cached);
bool cached_secret_decode(struct text encoded, struct cached_secret *cached);
