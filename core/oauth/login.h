/*
 * A server's OAuth login, as a bridge uses it. It never opens a browser and never prompts.
 *
 * Each call works in an arena of its own and keeps a fixed amount of memory, so it suits a process
 * that runs for days. A call may block while it reads the store or refreshes the token, and makes
 * requests of its own, so it must not come from within a libcurl callback. An entry with its own
 * Authorization header has no use for this.
 */
#pragma once

#include "core/secrets/login_request.h"

struct login;

/* The strings hold until the next call for the same login. */
struct login_answer {
    const char *token;    /* for "Authorization: Bearer"; NULL to send the request without one */
    const char *error;    /* if set, answer the request with this sentence instead of sending it */
    unsigned long serial; /* names this token to login_rejected() */
};

/* A reply of 401 or 403. */
struct login_rejection {
    long status;
    const char *challenge; /* the WWW-Authenticate headers, joined by commas; may be NULL */
    unsigned long serial;  /* of the answer that the request was sent with */
    bool was_retry;        /* the request had been rejected once before */
};

/*
 * Touches nothing yet. The login ends with the caller's arena, and both arguments must last as
 * long. `environment` is the session's: it has the proxies, the CA and the keyring's bus.
 */
struct login *login_open(const struct login_request *request,
                         const struct environment *environment);

/*
 * Call it before each request. While nothing has changed it costs one stat(). It notices a new
 * login and a logout, and refreshes a token that is about to expire. With no login it gives neither
 * a token nor an error, since the server may need none.
 */
struct login_answer login_token(struct login *login);

/*
 * Whether there has been a login or a logout since the last call. A refresh is neither. While
 * nothing has changed it costs one stat(), and else it uses the caller's arena.
 */
bool login_is_another(struct login *login);

/*
 * Gives a newer token with which to send the request once more, or else an error. Where a login
 * would help, the error holds the words `mcpconf login SERVER`. It gives neither for a 403 that is
 * not about OAuth, which the caller reports as it does any other status.
 */
struct login_answer login_rejected(struct login *login, const struct login_rejection *rejection);
