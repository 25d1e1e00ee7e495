/* Checking one server, and wording the verdict. */
#pragma once

#include "core/start/start_record.h"
#include "core/resolve/resolve.h"

struct examination {
    const struct result *result;
    const struct server *server; /* NULL for a command that is in no config */
    struct server_start start;
    const struct client *client; /* whose time limit holds; may be NULL */
    double seconds;              /* for the whole of it; 0 for as long as a client would wait */
};

/* An object with "name", "status", "tools", "tool_names" and "detail". It holds no secret. */
json_t *examine(const struct examination *examination);

json_t *verdict_of_failure(const struct examination *examination, const char *detail);
bool verdict_is(const json_t *verdict, const char *status);
