/* Starting a server the way that one client would. */
#pragma once

#include "core/clients/client.h"
#include "core/start/start_record.h"

/* The names in our environment that the client would keep from a server. Takes NULL. */
string_list variables_withheld_by(const struct client *client);

struct start_limit {
    double seconds;   /* 0 if none is known */
    const char *name; /* such as "its connect_timeout of 5 s" */
    const char *cure;
};

/* How long the client waits for the handshake. With NULL, the entry's own connect_timeout. */
struct start_limit start_limit_of(const struct client *client, const struct server_start *start);
