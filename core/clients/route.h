/* How a client reaches a server: by itself, or through `mcpconf exec`. */
#pragma once

#include "core/clients/client.h"

enum entry_place {
    IN_LAUNCH_FILE, /* It is made for one session, and may use a header helper. */
    IN_USER_FILE,   /* It lasts, and serves every folder and profile. */
};

/* Why a client's entry calls `exec`. From ROUTE_ASKED on, that is the bridge to a remote server. */
enum route {
    ROUTE_DIRECT, /* It does not: the client connects to the URL. */
    ROUTE_LOCAL,
    ROUTE_ASKED,     /* by `bridge: true` */
    ROUTE_LOGIN,     /* The profile has one, or the bridge can get one by itself. */
    ROUTE_SECRET,    /* The client's file would hold one. */
    ROUTE_TRANSPORT, /* The client cannot speak it. */
    ROUTE_FILTER,    /* The client cannot express it. */
    ROUTE_VARIES,    /* In a user's file, the entry has a reference, or is not resolved here. */
};

enum route route_of(const struct client *client, const struct server *server,
                    enum entry_place place);

bool route_is_bridge(enum route route);

/* The client's key for a header helper, if a launch file can give it these headers by one. */
const struct dialect_key *route_header_helper(const struct client *client,
                                              const struct server *server);

bool client_speaks(const struct client *client, enum transport transport);

/* Whether the client's file has a place for this part. It has one for every common key. */
bool client_takes_part(const struct client *client, const struct part *part);

/* Whether it says how to reach or log in to a remote server, which the bridge would take over. */
bool part_is_for_connecting(const struct client *client, const struct part *part);

/* Whether the client's entry has this part's value in it, on that route. */
bool route_leaves_in_entry(enum route route, const struct client *client,
                           const struct server *server, const struct part *part);
