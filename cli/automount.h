/* Starting the mount when a command needs it. */
#pragma once

#include "cli/places.h"

/* The user's live mount of all sessions there, started if need be. NULL after a message. */
const struct mount *automount(const struct invocation *invocation, const char *folder);

/* The same, but where FUSE cannot mount it says so, and succeeds with NULL. False after a message.
 */
bool automount_if_possible(const struct invocation *invocation, const char *folder,
                           const struct mount **mount);

/* Quietly replaces a mount on MOUNT whose daemon is dead or outdated, if there is one. */
void automount_revive(const struct invocation *invocation);
