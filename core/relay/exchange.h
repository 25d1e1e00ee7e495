/*
 * The state of one remote server: its session, and the queue of exchanges. An exchange is one
 * message on its way, or one stream that the bridge keeps open.
 *
 * An exchange is queued, runs as an HTTP transfer, and is done. It goes back to the queue to be
 * retried, or to resume a stream that broke off. It is settled once its answer has come, or if it
 * needs none, once it is accepted. Until it is settled or done it is open.
 *
 * remote.c starts exchanges and replies.c reads what comes back. Ending an exchange only sets its
 * stage, so that its buffers and the queue stay valid until exchanges_sweep() frees it.
 */
#pragma once

#include "core/relay/credentials.h"
#include "core/relay/framing.h"
#include "core/relay/routing.h"

enum purpose {
    FOR_CLIENT,
    FOR_RENEWAL,   /* repeats the client's handshake to a server that lost its session */
    FOR_SCHEMAS,   /* our own tools/list, to learn the headers that a call needs (routing.h) */
    FOR_PINGING,   /* our own ping, to learn whether the session is still known */
    FOR_LISTENING, /* streamable HTTP: the GET stream, for what the server says unasked */
    FOR_EVENTS,    /* the older SSE: the GET stream that carries every answer */
    FOR_DELETING,  /* the DELETE that ends the session */
};

enum stage {
    STAGE_QUEUED,
    STAGE_RUNNING,
    STAGE_AWAITING, /* It waits for its answer on the older SSE's stream, or for a login. */
    STAGE_DONE,
};

struct exchange {
    TAILQ_ENTRY(exchange) link;
    struct remote *remote;
    enum purpose purpose;
    enum stage stage;
    struct bytes bytes;
    struct message message; /* It points into `bytes`, and is empty for GET and DELETE. */
    bool is_stateless;      /* It is of the protocol of 2026-07-28, which has no session. */
    bool is_barrier;        /* Later messages wait until it is settled, as after a handshake. */
    bool is_harmless;       /* It does no harm if the server gets it twice. */
    bool is_settled;        /* It needs nothing more, though its HTTP reply may still be ending. */
    bool was_retried;       /* An exchange is retried only once. */
    int pages;              /* how many pages of tools FOR_SCHEMAS has read before this one */
    double deadline;

    /* These describe its latest HTTP request. */
    struct transfer transfer;
    struct presented presented;
    unsigned generation; /* the remote's generation when it was sent */
    bool has_session;
    bool is_accepted; /* a 2xx reply has begun */
    bool is_stream;
    bool had_garbage;
    double accepted_at;

    /* These serve to resume a stream that broke off. */
    struct sse_parser events;
    bool is_resuming;
    bool has_events;     /* the latest stream has brought an event */
    bool has_had_events; /* one of its streams has, so the server does offer one */
    int vain_attempts;   /* how many attempts in a row have brought nothing */
    double not_before;
};

struct remote {
    struct upstream upstream;
    struct http_pool pool;
    struct credentials credentials;
    TAILQ_HEAD(exchange_queue, exchange) queue;
    struct tool_schemas schemas;
    unsigned long own_ids;
    bool has_new_work; /* Something may be ready to start, so the next step must not wait. */
    bool was_stopped;

    bool uses_events; /* It uses the older SSE transport. */
    /* It may still change to the older SSE, as no handshake has succeeded yet. */
    bool may_fall_back;
    struct bytes endpoint; /* the address for POST that the older transport's stream has named */

    struct bytes handshake; /* the params of the client's initialize, once that has succeeded */
    bool was_initialized;   /* the client's notifications/initialized has arrived */
    struct bytes session_id;
    struct bytes version;
    unsigned generation; /* It counts the sessions that have ended, to tell an old one's replies. */
    bool needs_renewal;
    bool has_stood_in; /* The bridge has answered in the place of a server that needs a login. */
    /* It has done so in the stateless protocol, which the server has not yet been seen to speak. */
    bool has_promised_stateless;
    bool has_no_listening; /* the server offers no GET stream in this session */
    /* Calls wait until then for the GET stream to open; 0 if they need not. */
    double calls_wait_until;
};

#define FOR_EACH_EXCHANGE(exchange, remote)                                                        \
    for (struct exchange * (exchange) = TAILQ_FIRST(&(remote)->queue); (exchange);                 \
         (exchange) = TAILQ_NEXT(exchange, link))

/* Queues a copy of the message, or no_message for GET and DELETE, before `next` or else last. */
struct exchange *exchange_add(struct remote *remote, enum purpose purpose, struct message message,
                              struct exchange *next);

/* The same for a request of the bridge's own, under an id that no client uses. */
struct exchange *exchange_ask(struct remote *remote, enum purpose purpose, const char *method,
                              struct text params, struct exchange *next);

/* Frees the exchanges that are done, and closes the transfers that are no longer running. */
void exchanges_sweep(struct remote *remote);

/* The first for that purpose that is not done, or NULL. */
struct exchange *exchange_for(const struct remote *remote, enum purpose purpose);

/* The open request with that id, or NULL. */
struct exchange *exchange_with_id(const struct remote *remote, struct text id);

bool exchange_is_open(const struct exchange *exchange);

/* Starts the exchange's time limit, or starts it anew. */
void exchange_start_timer(struct exchange *exchange);

/* Ends the exchange, and tells whoever waits for it why. */
void exchange_fail(struct exchange *exchange, struct failure failure);

/* Keeps the params of an `initialize`, with which to renew the session. */
void session_keep_handshake(struct remote *remote, struct text params);

/* Forgets the session and closes its GET stream. The next message renews it. */
void session_lose(struct remote *remote, struct failure failure);

#define NOT_SENT_AGAIN "the request may have run, so it was not sent again"
extern const struct failure session_lost;

/* replies.c */

/* Acts on whatever has arrived for a running exchange. */
void replies_attend(struct exchange *exchange);

/* Acts on the end of its request, which has either a whole reply or a failure. */
void replies_end(struct exchange *exchange, struct failure failure);
