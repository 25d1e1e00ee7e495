/*
 * What we ask of an authorization server as its client: a registration, tokens, and their
 * revocation. Each function that can fail returns why, or NULL.
 */
#pragma once

#include "core/oauth/discovery.h"

/*
 * The time limit of a token request is long, since giving up on a refresh can lose a token that the
 * server has already rotated.
 */
enum { GRANT_SECONDS = 60 };

struct grant_outcome {
    /* If it is NULL the record has new tokens, and otherwise it is unchanged. */
    const char *failure;
    bool is_refusal; /* the server says that the grant or the client is no longer valid */
};

/* Asks for tokens. The fields of the grant are a list of names, each followed by its value. */
struct grant_outcome grant_request(struct login_record *record, const char *const *fields,
                                   double seconds);

/* Gets new tokens by the refresh token, or by the client's own credentials. */
struct grant_outcome grant_renew(struct login_record *record, double seconds);

/* Returns why the tokens may still be valid, or NULL. */
const char *grant_revoke(struct login_record record);

/*
 * To an authorization server we are a client, with an id and perhaps a secret. These two put one
 * into the discovered record. The first takes the entry's own, and the second registers a new one
 * (RFC 7591).
 */
void client_take_stated(struct discovery *found);
const char *client_register(struct discovery *found, const char *redirect_uri);

/* The whole of a login by `oauth.grant: client_credentials`, which needs no user. */
struct discovery client_credentials_login(const struct login_request *request,
                                          const struct environment *environment,
                                          string_list headers);
