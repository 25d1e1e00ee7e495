/* The address that the browser is sent back to, whether it calls it or the user pastes it. */
#pragma once

#include "core/base/text.h"

struct callback_expectation {
    const char *state;
    const char *issuer;
    bool requires_issuer;
};

/* With neither set, the address is not the answer to this login, which goes on waiting. */
struct callback {
    const char *code;
    const char *failure;
};

/* Takes any text: a URL, a path with its query, or a query alone, perhaps quoted. */
struct callback callback_parse(struct text address, const struct callback_expectation *expected);

/* The target of a request line such as "GET /path?query HTTP/1.1", if it has this path. */
bool callback_target(struct text request_line, struct text path, struct text *target);
