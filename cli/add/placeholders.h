/*
 * A README leaves some text for its reader to replace, such as <YOUR_TOKEN>. `add` finds that by
 * guessing, asks for the settings, and makes references of the secrets.
 */
#pragma once

#include "core/link/extract.h"
#include "core/link/found.h"

struct questions {
    const struct result *result; /* the profile before the addition */
    bool may_ask;
    struct secret_extractor extractor; /* The names that the profile's servers use are reserved. */
    struct table secrets;              /* a name with no value yet -> its purpose */
    string_list unanswered;            /* a sentence for each placeholder that stays */
};

/* Mends the server's command line, and leaves no placeholder for a secret in its entry. */
void questions_settle(struct questions *questions, struct found_server *server);
