/* Daemons of other versions, which commands meet after an upgrade. */
#pragma once

#include "core/start/start_record.h"
#include "core/state/mount_record.h"
#include "core/system/mounts.h"

/* The PROTOCOL_VERSION of the daemon behind a mount of all sessions, or 0 if it does not answer. */
int mount_protocol(const struct mount *mount);

/* A later daemon is not outdated: two versions must not keep replacing each other. */
bool mount_is_outdated(const struct mount *mount);

/*
 * Records an outdated daemon's flags for its successor; its sessions are in the state folder
 * already. Returns false if that fails, and then the daemon must stay.
 */
bool mount_prepare_takeover(const struct state *state, const struct mount *mount,
                            const char *user_home);
