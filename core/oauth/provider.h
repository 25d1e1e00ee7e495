/* What well-known services do otherwise than the standards say, or than their metadata tells. */
#pragma once

#include <stdbool.h>

struct provider {
    const char *host; /* as for url_host_matches() */

    /* If it is listed at that host, its metadata may name exactly this issuer instead. */
    const char *other_issuer;

    /* These go by the host of the authorization endpoint. */
    bool has_chooser; /* It takes prompt=select_account. */
    bool has_pkce;
    bool refuses_resource;
    enum { CONSENT_FOR_OFFLINE_ACCESS, CONSENT_ALWAYS, CONSENT_NEVER } prompts_for;
    const char *offline_parameter; /* It gives a refresh token only if this is "offline". */
};

/* The provider at an https address. Any other has a zeroed one. */
const struct provider *provider_at(const char *address);

/* Whether the authorization server that is listed under one name is known to go by the other. */
bool provider_has_issuer(const char *listed, const char *issuer);

/* The `iss` that this issuer is known to give the browser in place of its name, or NULL. */
const char *provider_callback_issuer(const char *issuer);
