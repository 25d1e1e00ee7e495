/*
 * In the stateless protocol (2026-07-28), a request over HTTP repeats its method and some of its
 * parameters in headers, for load balancers. A tool's schema says which parameters, by the
 * annotation x-mcp-header. A stdio client knows nothing of headers, so the bridge remembers those
 * schemas from tools/list and adds the headers itself.
 */
#pragma once

#include "core/relay/message.h"

/* The schemas of the tools that annotate a parameter with x-mcp-header. A zeroed one is empty. */
struct tool_schemas {
    void *tree; /* for tsearch(); each key is a name, with the schema after its NUL */
};

/* Adds "Name: value" lines for a message of the stateless protocol. */
void routing_add_headers(const struct tool_schemas *schemas, const struct message *message,
                         string_list *headers);

/* Learns from one tool of a list. Returns why its annotations are invalid, or NULL. */
const char *routing_learn(struct tool_schemas *schemas, struct text tool);

void routing_forget(struct tool_schemas *schemas);
