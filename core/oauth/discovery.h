/* From an MCP server's URL to its authorization server's endpoints (RFC 9728, 8414). */
#pragma once

#include "core/oauth/record.h"

/*
 * The server chooses every address that discovery finds, so one could point into the user's own
 * network. This says why an address must not be requested or opened, as the end of a sentence, or
 * gives NULL if it may. The user has written the server's URL and any issuer, and so trusts those.
 */
const char *address_refusal(const struct login_request *request, const char *address);

/* The host and port, for a message. The rest may hold a secret. */
const char *address_label(const char *address);

/* Every endpoint has passed address_refusal(), and is NULL if the server does not state it. */
struct discovery {
    const struct login_request *request;
    string_list headers; /* the entry's own, which go to the MCP server's origin only */
    const char *failure; /* Once it is set, no more requests are made. */

    /*
     * The login so far: its endpoints, its resource and the scopes to ask for, but no client yet.
     */
    struct login_record record;
    const char *authorization_endpoint;
    const char *registration_endpoint;
    const json_t *metadata; /* the authorization server's */
};

struct discovery discover(const struct login_request *request,
                          const struct environment *environment, string_list headers);

/* Whether the authorization server's metadata has that item in a list. */
bool discovery_lists(const struct discovery *found, const char *key, const char *item);
