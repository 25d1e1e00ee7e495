/* One HTTP request that blocks until its whole reply has come. Not for a libcurl callback. */
#pragma once

#include "core/http/handle.h"

struct http_request {
    const char *method;
    const char *url;
    string_list headers; /* "Name: value" */
    struct text body;    /* of a POST */
    double seconds;      /* for the whole of it, redirects included */
    size_t limit;        /* on the reply's body, past which the request fails */
    bool skips_body;     /* stop at the body's first byte, as it may be an endless stream */
};

/* All of it lives in the arena. Each header is NULL if the reply lacks it. */
struct http_reply {
    struct fault fault; /* has a cause if there is no whole reply; any status counts as a reply */
    bool was_sent;      /* the server may have acted on the request, even with a fault */
    long status;
    struct text body;      /* NUL-terminated */
    const char *challenge; /* the WWW-Authenticate headers, joined by commas */
    const char *location;  /* of a redirect that was refused, which comes with a fault */
};

/* Follows redirects within the URL's origin only, with the same method, headers and body. */
struct http_reply http_send(const struct environment *environment,
                            const struct http_request *request);
