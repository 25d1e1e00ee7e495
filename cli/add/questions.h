/* What `add` does about placeholders: it asks for settings, and makes references of secrets. */
#pragma once

#include "core/link/extract.h"
#include "core/resolve/resolve.h"

/* A secret that the user has yet to give. */
struct wanted_secret {
    const char *name;
    const char *purpose; /* such as: env.API_KEY of "maps" */
};

struct questions {
    const struct result *result; /* the profile before the addition */
    bool may_ask;
    struct secret_extractor extractor;
    VECTOR(struct wanted_secret) secrets;
    string_list unanswered; /* a sentence for each placeholder that stays */
};

struct questions questions_begin(const struct result *result, bool may_ask);

/* A copy of a well-formed entry, in which no placeholder stands for a secret. */
const struct entry *questions_settle(struct questions *questions, const struct entry *entry);
