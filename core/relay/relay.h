/*
 * Stands between a client and an upstream. It applies the tool filter, and gives each request that
 * is not cancelled exactly one answer or failure, under the very id that the client wrote.
 */
#pragma once

#include "core/relay/filter.h"
#include "core/relay/upstream.h"

struct relay;

/* It ends with the arena, and its arguments must last as long. */
struct relay *relay_open(struct upstream *upstream, const struct tool_filter *filter,
                         struct receiver *client);

/* The client may get its answer before this returns. */
void relay_send(struct relay *relay, const struct message *message);

/* One turn of the loop, in an arena of its own. False if that ran out of memory. */
bool relay_step(struct relay *relay, struct wait wait);

/* The client has no more to say. A server that lingers after its last answer is stopped. */
void relay_end_input(struct relay *relay);
