/* A resolved server by what it means, whichever client's words its source used. */
#pragma once

#include "core/resolve/resolve.h"

enum transport { TRANSPORT_STDIO, TRANSPORT_HTTP, TRANSPORT_SSE, TRANSPORT_OTHER };

/* Members that are not given are NULL or 0. */
struct portable {
    const struct resolved *resolved;
    enum transport transport;

    json_t *command;
    json_t *args;
    json_t *env;
    json_t *cwd;      /* absolute; the workspace by default, if that exists */
    bool has_own_cwd; /* one that differs from the workspace */

    json_t *url;
    json_t *headers;

    json_t *only_tools;
    json_t *without_tools;
    double timeout_seconds;
    double connect_timeout_seconds;

    string_list other_keys; /* what has no meaning across clients */
};

struct portable portable_from(const struct result *result, const struct resolved *resolved);
