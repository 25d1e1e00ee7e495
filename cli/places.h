/* Which mount and which store a command works with. */
#pragma once

#include "cli/messages.h"
#include "cli/options.h"
#include "core/state/sessions.h"
#include "core/system/mountpoint.h"

/* MOUNT where no argument names it. */
const char *default_mount_folder(const struct invocation *invocation);

/* For a command whose optional argument is MOUNT. */
const char *chosen_mount_folder(const struct invocation *invocation);

const char *session_folder(const char *mount_folder, const char *id);

/* With no XDG_RUNTIME_DIR: outside the home, where no backup walks into it; and the link to that.
 */
const char *fallback_mount_folder(const struct invocation *invocation);
const char *former_mount_folder(const struct invocation *invocation);

/* The store that the environment names. */
const char *state_folder(const struct invocation *invocation);

/* The PROTOCOL_VERSION of the daemon behind a mount of all sessions, or 0 if it does not answer. */
int mount_protocol(const struct mount *mount);

/* A later daemon is not outdated: two versions must not keep replacing each other. */
bool mount_is_outdated(const struct mount *mount);

/*
 * Whether it is our own live mount of that state folder. Takes NULL. The daemon of another version
 * does not count, since it would not apply this version's rules.
 */
bool mount_serves(const struct mount *mount, const struct state *state);

/* MOUNT if it is live, else any other mount of the same sessions, else NULL. */
const struct mount *live_mount(const struct invocation *invocation, const struct state *state);

/* False after a message. */
bool open_state(const char *folder, struct state *state);

/* Words an error from the store about one session. Returns STATUS_FAILED. */
enum exit_status complain_of_session(const struct state *state, const char *id, int error);

/*
 * Fills in what a new session takes from the one that this process is in, if any. False, after a
 * message, if that one is gone and the settings name no profile: it may have had another.
 */
bool inherit_settings(const struct invocation *invocation, const struct state *state,
                      struct settings *settings);

/* Looks at an ended session's folder, which makes the kernel and the daemon drop its files. */
void let_mount_forget(const char *mount_folder, const char *id);
