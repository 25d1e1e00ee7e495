/*
 * The headers by which a request of the stateless protocol (2026-07-28) repeats parts of its body
 * for load balancers. A stdio client knows nothing of them, so they fall to the bridge.
 */
#pragma once

#include <sys/queue.h>

#include "core/relay/message.h"

/* The schemas of the tools that mark a parameter with x-mcp-header. A zeroed one is empty. */
struct tool_schemas {
    LIST_HEAD(, tool_schema) list;
};

/* The version that the message itself carries. Empty unless it is of the stateless protocol. */
struct text routing_version(const struct message *message);

/* Adds "Name: value" lines for a message of the stateless protocol. */
void routing_add_headers(const struct tool_schemas *schemas, const struct message *message,
                         string_list *headers);

/*
 * Learns from an answer to tools/list, and gives it back without the tools whose marks are invalid.
 * `warnings` gets a sentence for each of those.
 */
struct message routing_learn(struct tool_schemas *schemas, const struct message *answer,
                             string_list *warnings);

void routing_forget(struct tool_schemas *schemas);
