/* One connection to an MCP server. Each is used by one process, which blocks on it. */
#pragma once

#include "core/adapter/portable.h"
#include "core/base/fault.h"
#include "core/base/limits.h"
#include "core/model/redactor.h"

enum { LIMIT_REPLY_BYTES = 16 * MEBIBYTE };

struct wire {
    /* False, and NULL, with the fault set. */
    bool (*send)(struct wire *wire, const json_t *message);
    json_t *(*receive)(struct wire *wire);
    void (*close)(struct wire *wire);

    const struct redactor *redactor; /* for quoting the server */
    double deadline;                 /* by clock_seconds() */
    const char *version;             /* of the protocol, once that is agreed */
    struct fault fault;
    bool was_refused; /* the fault is only a "no" to the last request, and another may be tried */
    bool wants_login;
};

/* Both take a wire with its echoes and deadline. Failure is the returned wire's fault. */
struct wire *wire_to_process(const struct printed_server *server, struct wire base);
struct wire *wire_to_url(const struct printed_server *server, struct wire base);

bool wire_fail(struct wire *wire, const char *cause, const char *cure);
bool wire_fail_late(struct wire *wire);
bool wire_fail_large(struct wire *wire);
