/* A relay whose client is on this process's stdin and stdout. */
#pragma once

#include "core/base/limits.h"
#include "core/relay/relay.h"

enum { LIMIT_MESSAGE_BYTES = 64 * MEBIBYTE };

struct bridge_settings {
    const char *server; /* its name, for errors */
    const struct tool_filter *filter;
    void (*warn)(const char *sentence); /* called a limited number of times */
};

/*
 * Relays until the upstream has ended. It is ended when stdin closes, when stdout has no reader,
 * when the parent process dies, and by SIGTERM, SIGINT or SIGHUP. Those signals stay blocked, so
 * none cuts off the refresh of a login, and SIGPIPE stays ignored.
 *
 * Returns the signal that ended it, 0 if none did, or a negative errno.
 */
int bridge_run(struct upstream *upstream, const struct bridge_settings *settings);

/* The parts of that, for a caller with work of its own between steps. Failure is a negative errno.
 */
struct bridge;
int bridge_open(struct upstream *upstream, const struct bridge_settings *settings,
                struct bridge **opened);
bool bridge_has_work(const struct bridge *bridge);
int bridge_step(struct bridge *bridge);
int bridge_signal(const struct bridge *bridge);
