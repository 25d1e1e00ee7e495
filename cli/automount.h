#pragma once

#include "cli/places.h"

/* This user's live mount of all sessions on the folder, started if need be. NULL after a message.
 */
const struct mount *automount(const struct invocation *invocation, const char *folder);
