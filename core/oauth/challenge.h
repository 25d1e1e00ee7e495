/* What a server says in WWW-Authenticate when it refuses a request (RFC 9110, 6750 and 9728). */
#pragma once

#include "core/base/text.h"

/* The parameters of the first Bearer challenge. Each is NULL if it is missing or empty. */
struct challenge {
    const char *error;
    const char *scope;
    const char *resource_metadata;
};

/* Takes any text, and NULL. Challenges of other schemes are passed over. */
struct challenge challenge_parse(const char *header);
