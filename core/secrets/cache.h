/* Where fetched values are kept: the daemon's memory, which commands reach through the mount. */
#pragma once

#include "core/system/process.h"

enum { CACHE_PART_DIGITS = 16, CACHE_KEY_DIGITS = 3 * CACHE_PART_DIGITS };

/* What a fetch gave. */
struct cached_secret {
    bool has_failed;
    struct text text; /* the value, or why there is none */
    double seconds;   /* to keep it for */
    bool lasts_for_run;
};

/* A key is the digests of the profile's folder, of the name, and of how the value is had. */
struct secret_cache {
    /* The holder is the run that needs the value, if there is one. */
    bool (*get)(struct secret_cache *cache, const char *key, struct process_id run,
                struct cached_secret *cached);
    void (*put)(struct secret_cache *cache, const char *key, struct process_id run,
                const struct cached_secret *cached);
};

/* How the keys of one name start, or with NULL those of the whole profile. */
const char *cache_key_prefix(const char *profile_folder, const char *name);

struct text cached_secret_encode(const struct cached_secret *cached);
bool cached_secret_decode(struct text encoded, struct cached_secret *cached);
