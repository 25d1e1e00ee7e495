/* Which mount and which state folder a command works with. */
#pragma once

#include "cli/messages.h"
#include "cli/options.h"
#include "core/state/sessions.h"
#include "core/system/mounts.h"

/* MOUNT where no argument names it. */
const char *default_mount_folder(const struct invocation *invocation);

/* For a command whose optional argument is MOUNT. */
const char *chosen_mount_folder(const struct invocation *invocation);

const char *session_folder(const char *mount_folder, const char *id);

/* MOUNT where XDG_RUNTIME_DIR is unset. It is outside the home, so that no backup walks into it. */
const char *fallback_mount_folder(const struct invocation *invocation);

/* Where version 0.1 mounted in that case. It is now a link to the fallback. */
const char *former_mount_folder(const struct invocation *invocation);

/* Links aside. It never enters a mount, which may be dead. */
bool is_same_folder(const char *one, const char *other);

/* The state folder that the environment names. */
const char *state_folder(const struct invocation *invocation);

/*
 * Whether it is our own live mount of that state folder. Takes NULL. The daemon of another version
 * does not count, since it would not apply this version's rules.
 */
bool mount_serves(const struct mount *mount, const struct state *state);

/* MOUNT if it is live, else any other mount of the same sessions, else NULL. */
const struct mount *live_mount(const struct invocation *invocation, const struct state *state);

/* False after a message. */
bool open_state(const char *folder, struct state *state);

/* Words an error from core/state about one session. Returns STATUS_FAILED. */
enum exit_status complain_of_session(const struct state *state, const char *id, int error);

/*
 * Fills in what a new session takes from the one that this process is in, if any. False, after a
 * message, if that one is gone and the settings name no profile: it may have had another.
 */
bool inherit_settings(const struct invocation *invocation, const struct state *state,
                      struct settings *settings);

/* Looks at an ended session's folder, which makes the kernel and the daemon drop its files. */
void let_mount_forget(const char *mount_folder, const char *id);
