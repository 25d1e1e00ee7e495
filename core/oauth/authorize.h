/* Making and ending a login. Each function that can fail returns why, or NULL. */
#pragma once

#include "core/oauth/listener.h"
#include "core/oauth/record.h"

struct login_plan {
    const struct login_request *request;
    const struct caller *caller;
    string_list headers;         /* the entry's own, as "Name: value" */
    const struct manager *store; /* NULL for a file */
};

/* A login that waits for the user. Until the arena ends, no other can start for that server. */
struct authorization {
    const char *address; /* for the browser; NULL if the grant needs no user */
    struct listener *listener;
    struct callback_expectation expected;
    const char *verifier;
    struct login_record record;
};

/* Does all that comes before the browser: discovery, binding the port, and registration. */
const char *authorization_begin(const struct login_plan *plan, struct authorization *pending);

/* Redeems the code, which is NULL if there was no address, and saves the login. */
const char *authorization_finish(const struct login_plan *plan, struct authorization *pending,
                                 const char *code);

struct logout {
    const char *failure;
    const char *why_unrevoked; /* NULL if the server has revoked the tokens */
};

struct logout authorization_end(const struct login_request *request, const struct caller *caller);
