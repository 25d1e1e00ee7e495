/* Starting the mount when a command needs it. */
#pragma once

#include "cli/places.h"

/* The user's live mount of all sessions there, started if need be. NULL after a message. */
const struct mount *automount(const struct invocation *invocation, const char *folder);

/*
 * For `run`, which can do without. Where no mount of this version can be had, it says why, and
 * gives NULL. It returns false, after a message, only if the folder has a per-session mount.
 */
bool automount_if_possible(const struct invocation *invocation, const char *folder,
                           const struct mount **mount);

/* For the sake of its secret cache alone, so a failure goes unsaid. */
void automount_quietly(const struct invocation *invocation, const struct state *state);

/* Quietly replaces a mount on MOUNT whose daemon is dead or outdated, if there is one. */
void automount_revive(const struct invocation *invocation);
