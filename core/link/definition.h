/* Whether two entries start or reach the same server. */
#pragma once

#include "core/clients/client.h"
#include "core/resolve/resolve.h"

/*
 * A context to resolve entries in for comparing them. It has the result's stored secrets, but no
 * environment and no workspace, since those differ between clients.
 */
struct result comparison_context(const struct result *result);

/* What is compared of a server. Equal servers have equal text, which holds their secrets. */
struct match_key {
    const char *identity; /* how it is started or reached; NULL if it does not resolve */
    const char *url;      /* that it reaches, by itself or through mcp-remote; or NULL */
    enum { NO_PROXY, BARE_PROXY, PROXY_WITH_OPTIONS } proxy; /* whether it runs mcp-remote */
    bool has_yes_flag; /* npx -y, which is not in the identity: with no terminal npx assumes it */
};

/* Takes a server from resolve_alone() in such a context. */
struct match_key match_key_of(const struct result *comparison, const struct server *server);

/* The tool filter that this client gets, or with NULL that all get. It is "" if there is none. */
const char *filter_of(const struct server *server, const struct client *client);

/* The keys in which two identities differ, as in "args, env". */
const char *identity_differences(const char *one, const char *other);
