/*
 * How a session reaches the network: its proxies, and the certificate authorities that it adds to
 * the system's. Clients strip these variables from a server that they start, so they are read from
 * the session's environment, and libcurl is kept from reading this process's.
 */
#pragma once

#include "core/base/url.h"
#include "core/system/environment.h"
#include "http/curl.h"

struct network {
    const char *http_proxy; /* each of these three is "" if there is none */
    const char *https_proxy;
    const char *no_proxy;
    struct text certificates;        /* the system's and the added ones; empty if none are added */
    const char *certificate_folders; /* likewise, or NULL */
    const char *unreadable;          /* a variable that names a file which cannot be read */
};

/* Loads libcurl too. The network lasts as long as the arena. The fault has no cause on success. */
struct fault network_open(const struct environment *environment, struct network *network);

/* "" for a direct connection, which loopback always gets. libcurl applies no_proxy. */
const char *network_proxy_for(const struct network *network, const struct url *url);

/* Gives a handle the network's authorities and its exceptions from proxies. */
void network_configure(const struct network *network, CURL *handle);
