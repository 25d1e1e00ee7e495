/*
 * Working out `only` and `clients.X`, so that each client keeps the name, the switch, the tools and
 * the settings that it had for a server.
 */
#pragma once

#include "core/link/planned.h"

/* Completes each server's `entry`, `only` and `clients`, once all found entries are placed. */
void per_client_settle(struct import_plan *plan);

/* Switches the server off for a client that has its own in its place. Takes NULL for the client. */
void per_client_withhold(struct planned_server *server, const struct client *client);

/* Whether `only`, and what the profile has written already, let the client have the server. */
bool per_client_reaches(const struct planned_server *server, const struct client *client);
