#pragma once

#include "cli/places.h"

/* The user's live mount of all sessions there, started if need be. NULL after a message. */
const struct mount *automount(const struct invocation *invocation, const char *folder);
