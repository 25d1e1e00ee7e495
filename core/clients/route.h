/* How a client reaches a server: by itself, or through `mcpconf exec`. */
#pragma once

#include "core/clients/client.h"

enum entry_place {
    IN_LAUNCH_FILE, /* It is made for one session. */
    IN_USER_FILE,   /* It lasts, and serves every folder and profile. */
};

/* Why a client's entry calls `exec`. From ROUTE_ASKED on, that is the bridge to a remote server. */
enum route {
    ROUTE_DIRECT, /* It does not: the client connects to the URL. */
    ROUTE_LOCAL,
    ROUTE_ASKED,     /* by `bridge: true` */
    ROUTE_LOGIN,     /* The profile has a login, or the bridge can get one by itself. */
    ROUTE_FOLDER,    /* The client's own login would be the same in every folder. */
    ROUTE_SECRET,    /* The client's file would hold a secret. */
    ROUTE_TRANSPORT, /* The client cannot speak the server's transport. */
    ROUTE_FILTER,    /* The client cannot express the server's tool filter. */
    ROUTE_VARIES,    /* It has a reference that this file cannot resolve once and for all. */
};

enum route route_of(const struct client *client, const struct server *server,
                    enum entry_place place);

bool route_is_bridge(enum route route);

/* Whether the file that is generated for the client has a key for this role, such as ROLE_CWD. */
bool client_expresses(const struct client *client, enum role role);

bool client_speaks(const struct client *client, enum transport transport);

/* Whether the client's file has a place for this part. It has one for every common key. */
bool client_takes_part(const struct client *client, const struct part *part);

/* Whether the part says how to reach or log in to a remote server. The bridge takes those over. */
bool part_is_for_connecting(const struct client *client, const struct part *part);

/* Whether the client's entry has this part's value in it, on that route. */
bool route_leaves_in_entry(enum route route, const struct client *client,
                           const struct server *server, const struct part *part);
