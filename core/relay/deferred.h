/*
 * A bridge whose server is started only once the client has said which folders it works in.
 *
 * A client may be asked for its roots only after the handshake. So we answer that ourselves, hold
 * its requests, and repeat its handshake to the server. When the roots change, requests are held
 * again, and a server for the new folders takes over. A client that offers no roots talks to the
 * server from its first message.
 */
#pragma once

#include "core/relay/bridge.h"

struct opened_server {
    struct upstream *upstream; /* NULL if there is a fault */
    const struct tool_filter *filter;
    struct fault fault;
};

/*
 * Runs in an arena that lasts as long as that server. The list is empty if there are no roots to be
 * had. After a fault, which the waiting requests get as their error, the next request tries again.
 */
typedef struct opened_server server_opener(const string_list *folders, void *context);

/* As bridge_run(). `wait_status` is that of the last server. */
int deferred_run(const struct bridge_settings *settings, server_opener *open, void *context,
                 int *wait_status);
