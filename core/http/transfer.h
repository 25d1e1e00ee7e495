/*
 * HTTP requests to one server that run side by side, on libcurl's multi interface. A transfer adds
 * the entry's headers and the login's token, follows redirects within the origin, and tries once
 * more with a newer token. Its caller sees only the final reply.
 */
#pragma once

#include "core/config/redactor.h"
#include "core/start/start_record.h"
#include "core/http/bytes.h"
#include "core/http/handle.h"
#include "core/relay/upstream.h"

/* What the transfers to one server share. It ends with the arena. */
struct transfer_pool;

/* NULL with the fault set, if the entry cannot be used. Its arguments must last as long as it. */
struct transfer_pool *transfer_pool_open(const struct remote_server *server, size_t limit,
                                         const struct redactor *redactor, struct fault *fault);

/* Whether there has been a login or a logout since the last call. */
bool transfer_pool_has_another_login(struct transfer_pool *pool);

/* Waits until a transfer or the caller has something to do. */
void transfer_pool_wait(struct transfer_pool *pool, struct wait wait);

/* Sends and receives what it can without blocking. */
void transfer_pool_perform(struct transfer_pool *pool);

struct transfer_plan {
    const char *method; /* a constant */
    const char *url;
    string_list headers; /* "Name: value"; these win over the entry's */
    struct text body;    /* must last as long as the transfer */
    bool may_repeat;     /* it does no harm if the server gets it twice */
};

struct transfer;

/* It is on the heap, and a failure to start is reported by transfer_news(). */
struct transfer *transfer_start(struct transfer_pool *pool, const struct transfer_plan *plan);
void transfer_close(struct transfer *transfer);

struct transfer_news {
    long status; /* 0 until the final reply's headers have come */
    bool is_over;
    struct failure failure; /* has a cause if it is over with no whole reply */
    bool may_have_run;      /* the server may have acted on it, despite that failure */
};

/* Call it after each transfer_pool_perform(), until it is over. It may block to refresh a login. */
struct transfer_news transfer_news(struct transfer *transfer);

/* When transfer_news() must be called although nothing has arrived, or 0. */
double transfer_deadline(const struct transfer *transfer);

/* Where it has been redirected to, or else the plan's. */
const char *transfer_url(const struct transfer *transfer);

/* The body so far. The caller may take bytes off it. */
struct bytes *transfer_body(struct transfer *transfer);

/* NULL if the reply has none. */
const char *transfer_header(const struct transfer *transfer, const char *name);

/* What the server said, short and with secrets masked, the token included. */
const char *transfer_quote(const struct transfer *transfer, struct text said);

bool status_is_success(long status);
