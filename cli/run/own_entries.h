/* A client may already get a server from its own user-level file. `run` must not add it again. */
#pragma once

#include "core/clients/launch.h"

/*
 * Takes out of the launch file each server that an entry there starts through `exec`, and each
 * remote one that it has just as we would give it. The client's rules, switches and logins then
 * apply, as they do with no shim.
 */
void own_entries_leave_out(struct launch *launch);
