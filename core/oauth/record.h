/*
 * A login as it is stored: one record with all that a refresh needs, in one store. docs/formats.md
 * has the format. Each function that can fail returns why, or NULL.
 */
#pragma once

#include "core/oauth/protocol.h"
#include "core/secrets/call.h"
#include "core/secrets/login_index.h"

/* Each string is NULL where the login has none. */
struct login_record {
    const char *issuer;
    const char *token_endpoint;
    const char *revocation_endpoint;
    const char *resource;
    const char *client_id;
    const char *client_secret;
    const char *auth_method;
    const char *registered_redirect; /* only if we registered the client ourselves */
    const char *scope;               /* all that was asked for */
    const char *account;             /* what the server calls the user, for showing only */
    const char *access_token;
    const char *refresh_token;
    struct network_settings via; /* Of this, only `tls` is stored. */
    struct token_lifetime lifetime;
    bool uses_client_credentials;
};

bool record_can_renew(const struct login_record *record);

/* A login whose lock this process holds. */
struct locked_login {
    const struct login_request *request;
    const struct caller *caller;
    int *lock; /* arena_close() lets go of it */
    bool exists;
    struct login_entry entry;
};

/* Waits that long for the lock, and then reads the entry. A damaged one counts as none. */
const char *record_lock(const struct login_request *request, const struct caller *caller,
                        double seconds, struct locked_login *login);

const char *record_load(const struct locked_login *login, struct login_record *record);

/* Replaces the tokens of an existing login. */
const char *record_update(struct locked_login *login, const struct login_record *record);

/* Makes a new login in that store, or with NULL in a file, and removes any old one. */
const char *record_create(struct locked_login *login, const struct manager *store,
                          const struct login_record *record);

/* The login is gone even after a failure, which means that its store may still hold the record. */
const char *record_remove(struct locked_login *login);

/* Tries a manager with a throw-away item, so that a login fails before the browser opens. */
const char *record_try_store(const struct locked_login *login, const struct manager *store);

/* The scopes that the server has asked bridges for since the last login, for the next one. */
const char *scope_wanted(const struct login_request *request);
void scope_add_wanted(const struct login_request *request, const char *scope);
