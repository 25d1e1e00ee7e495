/* Waits for the end of a login: for the browser on loopback, and for its address on stdin. */
#pragma once

#include "core/base/text.h"

/* The callback is the address that the browser is sent back to. This is what it must say. */
struct callback_expectation {
    const char *state;
    const char *issuer;
    bool requires_issuer;
    const char *other_issuer; /* a second name that the server is known to send, or NULL */
};

/* With neither set, the address is not the answer to this login, which goes on waiting. */
struct callback {
    const char *code;
    const char *failure;
};

/* Takes any text: a URL, a path with its query, or a query alone, perhaps quoted. */
struct callback callback_parse(struct text address, const struct callback_expectation *expected);

/* The target of a request line such as "GET /path?query HTTP/1.1", or empty for another path. */
struct text callback_target(struct text request_line, struct text path);

struct listener {
    struct callback_expectation expected; /* The caller sets this, and zeroes the rest. */
    const char *uri;                      /* with the port that was bound */
    bool is_bound;
    double deadline;
    size_t accepted;
    struct listener_input *inputs;
};

/*
 * Binds the redirect URI's port, or a free one if it has none, until the arena ends. A URI that is
 * not plain http on loopback binds nothing, so its answer must be pasted. Returns why it failed, or
 * NULL.
 */
const char *listener_open(struct listener *listener, const char *redirect_uri);

/*
 * Gives a code or a failure. After a pasted line that is no answer it gives neither, and may be
 * called again.
 */
struct callback listener_wait(struct listener *listener);
