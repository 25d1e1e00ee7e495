/* Where fetched values are kept: the daemon's memory, which commands reach through the mount. */
#pragma once

#include "core/system/process.h"

enum { VAULT_PART_DIGITS = 16, VAULT_KEY_DIGITS = 3 * VAULT_PART_DIGITS };

/* What a fetch gave. */
struct outcome {
    bool has_failed;
    struct text text; /* the value, or why there is none */
    double seconds;   /* to keep it for */
    bool stays_while_held;
};

/* A key is the digests of the profile's folder, of the name, and of how the value is had. */
struct vault {
    /* The holder is the run that needs the value, if there is one. */
    bool (*get)(struct vault *vault, const char *key, struct process_id holder,
                struct outcome *outcome);
    void (*put)(struct vault *vault, const char *key, struct process_id holder,
                const struct outcome *outcome);
};

/* How the keys of one name start, or with NULL those of the whole profile. */
const char *vault_key_start(const char *profile_folder, const char *name);

struct text outcome_encode(const struct outcome *outcome);
bool outcome_decode(struct text encoded, struct outcome *outcome);
