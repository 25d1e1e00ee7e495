/* A small MCP client of the relay, which blocks until each request has its answer. */
#pragma once

#include "core/config/redactor.h"
#include "core/http/bytes.h"
#include "core/relay/relay.h"

struct probe {
    struct receiver receiver;
    struct upstream *upstream;
    struct relay *relay;
    const struct redactor *redactor; /* for quoting the server */
    double began;
    double deadline;        /* for all of its requests */
    struct failure failure; /* has a cause once something has failed */
    struct bytes warning;   /* the first that the relay gave */
    struct bytes errors;    /* the end of a local server's stderr */

    /* The relay calls back in an arena that does not last, so these are on the heap. */
    bool is_waiting;
    struct bytes answer, cause, cure;
    enum failure_kind kind;
    unsigned requests, questions;
};

/* Starts or reaches a local or remote server. On failure the probe has its cause. */
struct probe *probe_open(const struct server_start *start, const struct redactor *redactor,
                         double seconds);

/* The span of the result, until the next request. Empty after a failure. */
struct text probe_ask(struct probe *probe, const char *method, const json_t *params);
void probe_notify(struct probe *probe, const char *method);

/* Keeps the first failure. Returns false. */
bool probe_fail(struct probe *probe, const char *cause, const char *cure);

/* Ends the server as a client would: by closing its stdin, then with SIGTERM, then SIGKILL. */
void probe_close(struct probe *probe);
