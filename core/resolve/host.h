/* Where a server's secrets are sent. */
#pragma once

#include "core/servers/servers.h"

/* The host of its URL as written, references and all; NULL for a local server. */
const char *server_remote_host(const struct server *server);
