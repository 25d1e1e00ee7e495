/* Who we are to an authorization server. Each function that can fail returns why, or NULL. */
#pragma once

#include "core/oauth/discovery.h"
#include "core/oauth/record.h"

/* A record with the server's endpoints, and no client yet. */
struct login_record client_record_for(const struct discovery *found);

/* Takes the entry's own client: one that the user registered, or a metadata document's URL. */
void client_take_stated(const struct oauth_settings *settings, const struct discovery *found,
                        struct login_record *record);
bool client_is_stated(const struct oauth_settings *settings, const struct discovery *found);
bool client_id_is_url(const char *client_id);

/* Dynamic registration (RFC 7591), for the record's scope. */
const char *client_register(const struct environment *environment, const struct discovery *found,
                            const char *redirect_uri, struct login_record *record);

/* The whole of a login by `oauth.grant: client_credentials`, which needs no user. */
const char *client_credentials_login(const struct login_request *request,
                                     const struct environment *environment, string_list headers,
                                     struct login_record *record);
