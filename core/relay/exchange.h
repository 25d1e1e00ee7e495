/*
 * The state of the talk with one remote server: its session, and the queue of exchanges. An
 * exchange is one message on its way, or one stream that the bridge keeps open.
 *
 * remote.c starts exchanges and replies.c reads what comes back. Ending an exchange only marks it,
 * so that its buffers and the queue stay valid until remote.c sweeps them.
 */
#pragma once

#include "core/relay/routing.h"
#include "core/relay/sse.h"
#include "core/http/transfer.h"

enum purpose {
    FOR_CLIENT,
    FOR_RENEWAL,   /* the client's handshake again, for a server that lost its session */
    FOR_SCHEMAS,   /* a tools/list of our own, after a header mismatch */
    FOR_LISTENING, /* streamable HTTP: the GET stream, for what the server says unasked */
    FOR_EVENTS,    /* the older SSE: the GET stream that carries every answer */
    FOR_DELETING,  /* the session, at the end */
};

enum stage {
    STAGE_QUEUED,
    STAGE_RUNNING,
    STAGE_AWAITING, /* the older SSE: it is posted, and its answer will come on the stream */
    STAGE_DONE,
};

struct exchange {
    TAILQ_ENTRY(exchange) link;
    enum purpose purpose;
    enum stage stage;
    struct bytes bytes;
    struct message message; /* in those bytes; empty for GET and DELETE */
    bool is_stateless;      /* of the protocol of 2026-07-28 */
    bool is_barrier;        /* later messages wait until it is settled */
    bool is_settled;        /* nothing more is owed to it, though its reply may still be ending */
    bool was_retried;       /* which happens only once */
    int pages;              /* that FOR_SCHEMAS has read before this one */
    double deadline;

    /* Of its latest request. */
    struct transfer *transfer;
    unsigned generation; /* of the session that it was sent in */
    bool has_session;
    bool is_accepted; /* a 2xx reply has begun */
    bool is_stream;
    bool had_garbage;
    double accepted_at;

    /* For taking up a stream that broke off. */
    struct sse_parser events;
    bool is_resuming;
    bool has_news;     /* the latest stream has brought an event */
    bool has_had_news; /* any has */
    int vain_attempts; /* in a row */
    double not_before;
};

struct conversation {
    const struct server_start *start;
    size_t limit;
    struct upstream *upstream;
    struct transfer_pool *pool;
    TAILQ_HEAD(exchange_queue, exchange) queue;
    struct tool_schemas schemas;
    unsigned long own_ids;
    bool is_closing;

    bool uses_events;      /* the older SSE transport */
    bool may_fall_back;    /* to that, as no POST has succeeded yet */
    struct bytes endpoint; /* that its stream has named for POST */

    struct bytes handshake; /* the params of the client's initialize, once that has succeeded */
    bool was_initialized;   /* the client's notifications/initialized has arrived */
    struct bytes session_id;
    struct bytes version;
    unsigned generation; /* counts the sessions that have ended */
    bool needs_renewal;
    bool has_no_listening;   /* the server offers no GET stream in this session */
    double calls_wait_until; /* for that stream to open; 0 if they need not wait */
};

#define FOR_EACH_EXCHANGE(exchange, conversation)                                                  \
    for (struct exchange * (exchange) = TAILQ_FIRST(&(conversation)->queue); (exchange);           \
         (exchange) = TAILQ_NEXT(exchange, link))

/* Queues a copy of the message, or a request with no body for NULL, before `next` or else last. */
struct exchange *conversation_add(struct conversation *conversation, enum purpose purpose,
                                  const struct message *message, struct exchange *next);

/* The same for a request of the bridge's own, under an id that no client uses. */
struct exchange *conversation_ask(struct conversation *conversation, enum purpose purpose,
                                  const char *method, struct text params, struct exchange *next);

/* The first for that purpose that is not done, or NULL. */
struct exchange *conversation_find(const struct conversation *conversation, enum purpose purpose);

/* The open request with that id, or NULL. */
struct exchange *conversation_find_request(const struct conversation *conversation, struct text id);

void conversation_warn(const struct conversation *conversation, const char *sentence);

/* Ends the exchange, and tells whoever waits for it why. */
void conversation_fail(struct conversation *conversation, struct exchange *exchange,
                       struct failure failure);

/* Forgets the session and closes its GET stream. The next message renews it. */
void conversation_lose_session(struct conversation *conversation, struct failure failure);

/* Frees the exchanges that are done, and closes the transfers that are no longer running. */
void conversation_sweep(struct conversation *conversation);
void conversation_free(struct conversation *conversation);

/* Gives the exchange its full time, from now. */
void conversation_start_timer(const struct conversation *conversation, struct exchange *exchange);

bool exchange_is_open(const struct exchange *exchange);
void exchange_settle(struct exchange *exchange);

/* Whether it does no harm if the server gets it twice. */
bool exchange_may_repeat(const struct exchange *exchange);

/* Queues it again from its start, unless that was done before. */
bool exchange_retry(struct exchange *exchange);
