/*
 * HTTP requests to one origin, which run side by side on libcurl's multi interface. A transfer
 * sends the server's cookies back and follows redirects within the origin, with the same method,
 * headers and body. No fault quotes more of a URL than its origin, as the rest may hold a secret.
 */
#pragma once

#include <poll.h>

#include "core/http/bytes.h"
#include "core/http/curl.h"
#include "core/http/headers.h"

/* What the transfers to one origin share. */
struct http_pool {
    struct network network;
    size_t limit; /* on the bytes in a transfer's body */
    CURLM *multi;
    /* The server's cookies, in memory only. No transfer leaves its origin, so no cookie does. */
    CURLSH *cookies;
    bool has_old_cookies; /* The caller sets it to have the next transfer drop them all. */
    /* The URL is http, so the proxy gets each request itself, with no tunnel. */
    bool has_plain_proxy;
    /* how many transfers are open, and the most since memory was last given back */
    size_t open_count, most_open;
};

/* Takes a zeroed pool with its limit set. The fault has no cause on success. */
struct fault http_pool_open(struct http_pool *pool, const struct environment *environment,
                            struct tls_files tls, const char *url);

/* Its transfers must be closed first. It may be closed twice, or without having been opened. */
void http_pool_close(struct http_pool *pool);

enum { MOST_POOL_FDS = 8 };

/* Waits until a transfer has work, one of the descriptors is ready, or the deadline passes. */
void http_pool_wait(const struct http_pool *pool, struct pollfd *fds, size_t count,
                    double deadline);

/* Sends and receives what it can without blocking. */
void http_pool_perform(const struct http_pool *pool);

struct http_request {
    const char *method;
    const char *url;
    string_list headers;
    struct text body; /* of a POST; it must last as long as the transfer */
    bool may_repeat;  /* It does no harm if the server gets it twice. */
};

/* A zeroed one is closed. It must not move while it is open. */
struct transfer {
    /* The caller may read these, which describe the latest redirect's request. */
    struct bytes url;
    bool was_sent;     /* The server may have acted on it. */
    long status;       /* 0 until the reply's headers have come */
    struct bytes body; /* The caller may take bytes off it. */
    double deadline;   /* when transfer_is_over() must be called although nothing has come, or 0 */
    CURLcode result;   /* CURLE_WRITE_ERROR if the body has passed the limit */

    struct http_pool *pool;
    CURL *handle;
    struct curl_slist *headers;
    bool may_repeat;
    /* It was sent with the system's bundle of authorities: see struct network. */
    bool has_bundle;
    int redirects;
    bool has_result;
};

void transfer_start(struct transfer *transfer, struct http_pool *pool,
                    const struct http_request *request);
void transfer_close(struct transfer *transfer);

/*
 * Call it after each http_pool_perform(), with a zeroed fault, until it returns true. The fault
 * then has a cause unless there is a whole reply, of any status.
 */
bool transfer_is_over(struct transfer *transfer, struct fault *fault);

/* The reply's headers of that name, joined by commas, or NULL. */
const char *transfer_header(const struct transfer *transfer, const char *name);

/* Where the reply redirects to, or NULL. */
const char *transfer_location(const struct transfer *transfer);

/* How much of the request's body has been sent. */
size_t transfer_sent_bytes(const struct transfer *transfer);

/* Says that a reply has passed a limit, which is in bytes. */
struct fault fault_too_large(size_t limit);
