/*
 * Which mount and which state folder a command works with. MOUNT is the mount's folder, as the
 * manual calls it.
 */
#pragma once

#include "cli/messages.h"
#include "cli/options.h"
#include "core/state/sessions.h"
#include "core/system/mounts.h"

/*
 * Gives MOUNT for a command that does not name it. If the usual folder has a mount that serves
 * another home or state folder, it is a folder beside that one.
 */
const char *default_mount_folder(const struct invocation *invocation);

const char *session_folder(const char *mount_folder, const char *id);

/* MOUNT where XDG_RUNTIME_DIR is unset. It is outside the home, so that no backup walks into it. */
const char *fallback_mount_folder(const struct invocation *invocation);

/* The state folder that the environment names. */
const char *state_folder(const struct invocation *invocation);

/*
 * Gives MOUNT if a daemon of this version serves that state folder there, else any other such
 * mount, else NULL.
 */
const struct mount *live_mount(const struct invocation *invocation, const struct state *state);

/* Opens the state folder that the environment names, or dies. */
const struct state *require_state(const struct invocation *invocation);

/* Words an error from core/state about one session. Returns STATUS_FAILED. */
enum exit_status complain_of_session(const struct state *state, const char *id, int error);

/*
 * Fills in what a new session takes from the one that this process is in, if any. It dies if
 * that one is gone and the settings name no profile: it may have had another.
 */
void inherit_settings(const struct invocation *invocation, const struct state *state,
                      struct settings *settings);

/* Looks at an ended session's folder, which makes the kernel and the daemon drop its files. */
void let_mount_forget(const char *mount_folder, const char *id);
