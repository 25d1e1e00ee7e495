/* All that a bridge or `login` must know of a remote server to find, use or make its login. */
#pragma once

#include <jansson.h>

#include "core/config/server.h"
#include "core/secrets/login_index.h"

/* An entry's `oauth` keys, revealed. Each string is NULL where the entry has none. */
struct oauth_settings {
    const char *client_id;
    const char *client_secret;
    const char *scope; /* with spaces between the scopes */
    const char *redirect_uri;
    const char *grant;
    const char *issuer;
    const char *resource; /* "false" sends none */
    bool assumes_pkce;
};

struct login_request {
    const char *folder; /* logins_folder() of the session */
    const char *id;     /* login_id() */
    const char *profile;
    const char *server;
    const char *url;
    struct oauth_settings settings;
};

bool client_credentials_are_used(const struct oauth_settings *settings);

/* For a served remote server of this profile. `environment` is the session's. */
struct login_request login_request_for(const struct server *server, const char *config_home,
                                       const char *profile, const struct environment *environment,
                                       struct files *files);

/* For the start record. The JSON holds secrets, and is never stored. */
json_t *login_request_encode(const struct login_request *request);
bool login_request_decode(json_t *encoded, struct login_request *request);
