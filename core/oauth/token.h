/*
 * A valid access token from a login that many processes share. One lock covers reading the record,
 * refreshing it and writing it back, because a server that sees a refresh token twice revokes it.
 */
#pragma once

#include "core/oauth/record.h"

struct token_result {
    const char *value;   /* NULL if there is none */
    const char *failure; /* why not; NULL too if there simply is no login */
    bool needs_login;    /* only a new login can help */
    struct token_lifetime lifetime;
};

struct token_wish {
    const char *rejected;    /* a token that the server has refused, whatever its lifetime says */
    double patience_seconds; /* for the lock, and then for a refresh */
};

enum { TOKEN_PATIENCE_SECONDS = 30 };

/* While the token endpoint is down, this is the old token for as long as that lasts. */
struct token_result token_get(const struct login_request *request, const struct caller *caller,
                              struct token_wish wish);

/* For a caller that got no value. It holds the words `mcpconf login SERVER` if that would help. */
const char *token_complaint(const struct login_request *request, const struct token_result *token);

/* Whether that moment of a lifetime has come. */
bool token_time_has_come(int64_t moment);
