/*
 * A login is made in three steps: authorization_begin() gives an address, the user's browser goes
 * there while listener_wait() waits for the code, and authorization_finish() trades that for
 * tokens. Each function that can fail returns why, or NULL.
 */
#pragma once

#include "core/oauth/discovery.h"
#include "core/oauth/listener.h"

/* A login that is being made. Until the arena ends, no other can start for that server. */
struct authorization {
    /* The caller sets these. */
    const struct login_request *request;
    const struct caller *caller;
    string_list headers;         /* the entry's own, as "Name: value" */
    const struct manager *store; /* NULL for a file */
    login_list logins;           /* all that the home folder has, in every profile */

    const char *address;         /* for the browser; NULL if the grant needs no user */
    bool may_take_other_account; /* The user has several, and the server cannot be made to ask. */
    struct listener listener;
    const char *verifier;
    struct discovery found; /* Its record is the login. */
};

/* Does all that comes before the browser: discovery, binding the port, and registration. */
const char *authorization_begin(struct authorization *pending);

/* Redeems the code, which is NULL if there was no address, and saves the login. */
const char *authorization_finish(struct authorization *pending, const char *code);
