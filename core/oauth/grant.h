/* Requests to the token and revocation endpoints, as the record's client. */
#pragma once

#include "core/oauth/record.h"

/* Giving up on a refresh can lose a token that the server has already rotated, so it is long. */
enum { GRANT_SECONDS = 60 };

struct grant_outcome {
    const char *failure; /* NULL if the record has new tokens now; else it is unchanged */
    bool is_refusal;     /* the server says that the grant or the client is no longer valid */
};

struct authorization_code {
    const char *code;
    const char *verifier;
    const char *redirect_uri;
};

struct grant_outcome grant_redeem_code(const struct environment *environment,
                                       const struct authorization_code *code,
                                       struct login_record *record);

/* By the refresh token, or by the client's own credentials. */
struct grant_outcome grant_renew(const struct environment *environment, double seconds,
                                 struct login_record *record);

/* Returns why the tokens may still be valid, or NULL. */
const char *grant_revoke(const struct environment *environment, const struct login_record *record);
