/*
 * Which servers one client gets, and under which names. An entry's `only` and `clients` are read as
 * written, with no reference resolved, so they are known for a server that is off too.
 */
#pragma once

#include "core/clients/client.h"

struct audience {
    const struct entry *only;     /* the entry or change whose `only` leaves the client out */
    const struct entry *disabler; /* the one whose clients.X.enabled switches it off there */
    struct text name;             /* clients.X.name; it is empty if none is given */
};

struct audience audience_of(const struct entry *entry, const struct client *client);

/* Whether neither key keeps the server from the client. NULL, for no client, gets every server. */
bool client_gets(const struct client *client, const struct entry *entry);

/* The names in this one layer's `only`, which may be a lone name. Empty if it has none. */
string_list only_names(const struct entry *layer);

struct client_server {
    const struct server *server;
    struct text name; /* that it has in this client */
    enum { NAME_AS_ASKED, NAME_WAS_REFUSED, NAME_WAS_TAKEN } naming;
    bool is_off; /* by clients.X.enabled; the server's status may say so for all clients too */
};

typedef VECTOR(struct client_server) client_server_list;

/*
 * Every server that `only` does not keep from the client, whatever its status, in their order. No
 * two have one name. This works for a client whose files are only read, too.
 */
client_server_list client_servers(const struct client *client, const server_list *servers);
