/* Which servers one client gets, and under which names. */
#pragma once

#include "core/clients/audience.h"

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
