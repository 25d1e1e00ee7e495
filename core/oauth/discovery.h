/* From an MCP server's URL to its authorization server's endpoints (RFC 9728, 8414). */
#pragma once

#include "core/secrets/login_request.h"

/* Every endpoint has passed address_refusal(). What the servers do not state is NULL or empty. */
struct discovery {
    const char *resource;         /* for the `resource` parameter */
    const char *challenged_scope; /* that the server asked of a request with no token */
    const char *supported_scope;  /* all that it lists */

    const char *issuer;
    const char *authorization_endpoint;
    const char *token_endpoint;
    const char *registration_endpoint;
    const char *revocation_endpoint;
    string_list auth_methods;
    bool has_pkce;
    bool has_offline_access;
    bool sends_issuer;         /* as `iss` in the callback (RFC 9207) */
    bool takes_client_id_urls; /* of client metadata documents */
};

/*
 * Returns why it failed, or NULL. `headers` are the entry's own "Name: value" lines, which go to
 * the MCP server's origin only.
 */
const char *discover(const struct login_request *request, const struct environment *environment,
                     string_list headers, struct discovery *found);
