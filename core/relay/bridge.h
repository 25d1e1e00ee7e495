/*
 * The bridge is a relay whose client is on this process's stdin and stdout. It runs the one poll()
 * loop, a turn at a time, and each turn has an arena of its own. A message passes like this, and
 * its answer the other way:
 *
 * stdin -> bridge (lines, batches) -> upstream (filter, ids) -> a local or remote server
 */
#pragma once

#include "core/relay/upstream.h"

/* Tells the user, on stderr. The bridge calls it a limited number of times. */
typedef void warning_printer(const char *sentence);

/*
 * Relays until the upstream has ended. It is ended when stdin closes, when stdout has no reader,
 * when the parent process dies, and by SIGTERM, SIGINT or SIGHUP. Those signals stay blocked, so
 * none cuts off the refresh of a login, and SIGPIPE stays ignored.
 *
 * `server` is the name for errors. Returns the signal that ended it, 0 if none did, or a negative
 * errno.
 */
int bridge_run(struct upstream *upstream, const char *server, warning_printer *warn);

/* These are the parts of bridge_run(), for a caller that has work of its own between the turns. */
struct bridge *bridge_open(struct upstream *upstream, const char *server, warning_printer *warn);
bool bridge_has_work(const struct bridge *bridge);
void bridge_step(struct bridge *bridge);
int bridge_ending(const struct bridge *bridge);
