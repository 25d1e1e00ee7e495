/*
 * How a session reaches the network: its proxies, and the certificate authorities that it adds to
 * the system's. Clients strip these variables from a server that they start, so they are read from
 * the session's environment, and libcurl is kept from reading this process's.
 */
#pragma once

#include "core/base/url.h"
#include "core/system/environment.h"
#include "core/http/curl.h"

struct network {
    const char *http_proxy; /* each of these three is "" if there is none */
    const char *https_proxy;
    const char *no_proxy;
    const char *system_bundle; /* the file of the system's authorities, or NULL */
    struct text certificates;  /* the added ones and then that file's; empty if none are added */
    size_t added_size;         /* of the former */
    const char *certificate_folders; /* the added ones and the system's, or NULL */
    bool has_system_folder;
    const char *unreadable; /* a variable that names a file which cannot be read */
};

/* Loads libcurl too. The network lasts as long as the arena. The fault has no cause on success. */
struct fault network_open(const struct environment *environment, struct network *network);

/* "" for a direct connection, which loopback always gets. libcurl applies no_proxy. */
const char *network_proxy_for(const struct network *network, const struct url *url);

/* Gives a handle the network's authorities and its exceptions from proxies. */
void network_configure(const struct network *network, CURL *handle);

/*
 * Parsing the system's bundle takes OpenSSL 3 tens of milliseconds for each connection, while its
 * folder is read only for the one authority that is needed. So this takes the bundle from a handle
 * again, unless there is no such folder. An authority that was appended to the bundle by hand is
 * then missing: after CURLE_PEER_FAILED_VERIFICATION, call network_configure() and try once more.
 */
bool network_skip_bundle(const struct network *network, CURL *handle);
