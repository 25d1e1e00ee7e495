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

enum { TOKEN_PATIENCE_SECONDS = 30 };

/*
 * Gives the login's access token, refreshed if it is due. While the token endpoint is down, that is
 * the old token for as long as it lasts. `rejected` is NULL, or a token that the server has refused
 * whatever its lifetime says. It waits so many seconds for the lock, and again for a refresh.
 */
struct token_result token_get(const struct login_request *request, const struct caller *caller,
                              const char *rejected, double seconds);

/* Says why a login is needed, with the command that makes one. The cause may be NULL. */
const char *login_complaint(const struct login_request *request, const char *cause);

/* Whether that moment of a lifetime has come. */
bool token_time_has_come(int64_t moment);
