/*
 * A bridge whose server is started later than the bridge, and may be replaced while the client
 * stays. Requests are held until there is a server, which first gets the client's handshake again.
 * There are two reasons to wait, and both may hold at once.
 *
 * The folder is not known yet. A client may be asked for its roots only after the handshake, so we
 * answer that ourselves. When the roots change, a server for the new folders takes over. A client
 * that offers no roots talks to the server from its first message.
 *
 * The server is lazy. While it sleeps, greetings and lists are answered from what it said last, and
 * any other request starts it. It is then asked for those lists again, and the client is told of a
 * change. When it dies or is unused, it sleeps again.
 */
#pragma once

#include "core/relay/bridge.h"

struct deferral {
    /*
     * Runs in an arena that lasts as long as that server. The list is empty if there are no roots
     * to be had. With `may_sleep`, a lazy server's start says that it sleeps. If the server cannot
     * be started, the waiting requests get that error, and the next request tries again.
     */
    struct server_start (*find)(const string_list *folders, bool may_sleep, void *context);
    void *context;
    const struct state *state;

    const struct server_start *sleeper; /* the lazy server, if the folder is known already */
    /* Otherwise the client is asked, and these two are for kept_instructions(). */
    const char *entry;
    const char *only_profile;
};

/* As bridge_run(). `wait_status` is that of the last server. */
int deferred_run(const struct deferral *deferral, const char *server, warning_printer *warn,
                 int *wait_status);
