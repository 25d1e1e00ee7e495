/* A small MCP client, which greets one server and lists its tools. */
#pragma once

#include "core/relay/upstream.h"

struct probe {
    const struct redactor *redactor; /* for quoting the server */
    struct failure failure;          /* has a cause once something has failed */
    string_list tools;
    double seconds_to_greet;
    struct bytes warning; /* the first that the upstream gave */
    struct bytes errors;  /* the end of a local server's stderr */

    struct upstream *upstream;
    double deadline; /* for all of its requests */
    bool is_stateless, is_waiting;
    unsigned requests, questions;
    /* The upstream calls back in an arena that does not last, so these are on the heap. */
    struct bytes answer, cause, cure;
};

/* Starts or reaches a local or remote server, and leaves it running until probe_close(). */
struct probe *probe_run(const struct server_start *start, double seconds);

/* Keeps the first failure. */
void probe_fail(struct probe *probe, const char *cause, const char *cure);

/* Ends the server as a client would: by closing its stdin, then with SIGTERM, then SIGKILL. */
void probe_close(struct probe *probe);
