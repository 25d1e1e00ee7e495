/* The second stage: finds the entries in each source, layers them, and gives them one shape. */
#pragma once

#include "core/input/inputs.h"
#include "core/parse/reference.h"

enum server_status { SERVER_SERVED, SERVER_DISABLED, SERVER_MALFORMED };

struct server {
    struct text name;
    const char *label; /* the name, for messages */
    struct position at;
    const struct source *source;
    enum dialect dialect;
    bool timeout_is_seconds; /* whatever its size, as under Hermes's mcp_servers */
    enum server_status status;
    const struct node *entry; /* if served, in the shape of mcp.json but unresolved */
};

typedef VECTOR(struct server) server_list;

server_list servers_collect(const struct inputs *inputs, struct findings *findings);

/* Whether this value of this key, as text, switches a server off. */
bool server_is_switched_off(const char *key, struct text value);

/* A finding about one server. A line of 0 means the server's own. */
struct finding server_finding(const struct server *server, unsigned line, const char *code,
                              const char *message, const char *cure);
