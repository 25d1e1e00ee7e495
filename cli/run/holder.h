/*
 * The session holder of a `run`.
 *
 * `run` becomes its command, so it cannot clear up afterwards. It leaves a second process behind,
 * which only waits for the command to end and then removes the run's session and links. Meanwhile
 * /proc shows that process with the run's environment, whatever the command does to its own, and
 * with the run's files, which it keeps open in memory. So neither is ever stored, and both outlive
 * the daemon.
 */
#pragma once

#include "cli/places.h"
#include "core/clients/launch.h"

/*
 * Names one run, here and on any machine that shares the home. A command that execs `run` again
 * keeps its pid, but not its `depth`, which counts nested runs.
 */
const char *run_tag(const struct state *state, struct process_id run, long depth);

/* Gives the run's folder. It holds only links, to the holder's files in /proc. */
const char *run_folder(const struct state *state, const char *tag);

/* Removes the folders and links of runs that ended without clearing up, as in a power cut. */
void remove_ended_runs(const struct state *state, const struct process_env *process);

struct held_session {
    const struct state *state;
    const char *mount_folder;
    const char *id; /* The holder removes this session only if it ends with this process. */
    struct process_id holder;
};

/*
 * Starts the holder, and makes the links to the launch's files and the link that the client needs,
 * or dies. The message is for stderr, once the command has given the terminal back.
 */
void holder_start(struct held_session *session, const struct launch *launch,
                  struct text exit_message);

/*
 * The holder is this program started anew, as `mcpconf hold`, since a plain fork would keep every
 * secret that `run` has fetched. Its stdin has the exit message, and its stdout reports its pid.
 */
enum { HOLD_STATE, HOLD_MOUNT, HOLD_SESSION, HOLD_TAG, HOLD_LINK, HOLD_ARGUMENT_COUNT };
enum exit_status holder_main(const struct invocation *invocation);
