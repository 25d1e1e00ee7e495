/* Waits for the end of a login: for the browser on loopback, and for its address on stdin. */
#pragma once

#include "core/oauth/callback.h"

struct listener;

/*
 * Binds the redirect URI's port, or a free one if it has none, until the arena ends. A URI that is
 * not plain http on loopback binds nothing, so its answer must be pasted. Returns why it failed, or
 * NULL.
 */
const char *listener_open(const char *redirect_uri, struct listener **opened);

/* With the port that was bound. */
const char *listener_uri(const struct listener *listener);
bool listener_is_bound(const struct listener *listener);

/* Gives a code or a failure. It gives neither for a pasted line that is no answer: call it again.
 */
struct callback listener_wait(struct listener *listener,
                              const struct callback_expectation *expected);
