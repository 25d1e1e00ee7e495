/*
 * libcurl, as every request uses it: loaded on demand, with the session's proxies and authorities.
 *
 * It is loaded only when a remote server is reached. Linking it would add some thirty libraries to
 * every start, a local `exec` and the daemon included.
 */
#pragma once

#include <curl/curl.h>

#include "core/base/fault.h"
#include "core/base/url.h"
#include "core/config/server.h"
#include "core/system/environment.h"

// clang-format off
#define EACH_CURL_FUNCTION(row) \
    row(easy_cleanup) row(easy_getinfo) row(easy_header) row(easy_init)  \
    row(easy_setopt) row(easy_strerror) row(multi_add_handle) row(multi_cleanup) \
    row(multi_info_read) row(multi_init) row(multi_perform) row(multi_poll) \
    row(multi_remove_handle) row(multi_setopt) row(share_cleanup) row(share_init) \
    row(share_setopt) row(slist_append) row(slist_free_all)
// clang-format on

#define DECLARE_CURL_FUNCTION(name) __typeof__(curl_##name) *(name);
struct curl {
    EACH_CURL_FUNCTION(DECLARE_CURL_FUNCTION)
};

/* curl_easy_init() is libcurl.easy_init(), and so on, once network_open() has succeeded. */
extern struct curl libcurl;

/*
 * How a session reaches a server: its proxy, and the certificate authorities that it adds to
 * the system's. Clients strip these variables from a server that they start, so they are read from
 * the session's environment, and libcurl is kept from reading this process's.
 */
struct network {
    const char *proxy; /* each of these two is "" if there is none */
    const char *no_proxy;
    const char *system_bundle; /* the file of the system's authorities, or NULL */
    /* the session's certificates followed by the bundle's; empty if it adds none */
    struct buffer certificates;
    size_t added_size; /* how many of those bytes are the session's */
    /* the session's folders of certificates and the system's, or NULL */
    const char *certificate_folders;
    const char *unreadable; /* a variable that names a file which cannot be read */
    struct tls_files tls;   /* one server's own; `certificates` has its authority */

    /*
     * Parsing the system's bundle takes OpenSSL 3 tens of milliseconds for each connection, while
     * its folder is read only for the one authority that is needed. So the bundle is left out until
     * this is set: where there is no such folder, or after a failure, since an authority may have
     * been appended to the bundle by hand.
     */
    bool needs_bundle;
};

/*
 * Loads libcurl, and reads the settings for the origin of that URL. The network lasts as long as
 * the arena. The fault has no cause on success.
 */
struct fault network_open(struct network *network, const struct environment *environment,
                          struct tls_files tls, const struct url *url);

/* Gives a handle the network's proxy, authorities and client certificate. */
void network_configure(const struct network *network, CURL *handle);

/* Why a request could not be sent. libcurl's own detailed message would quote the URL. */
struct fault network_fault(const struct network *network, CURL *handle, CURLcode result);

enum {
    HTTP_OK = 200,
    HTTP_SEE_OTHER = 303,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_CONFLICT = 409,
    HTTP_GONE = 410,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_SERVER_ERROR = 500,
};

bool status_is_success(long status);
