/*
 * What every request does with a libcurl handle, whether it blocks or not. These allocate in the
 * arena, so none may be called from a libcurl callback, apart from handle_status(). No fault quotes
 * more of a URL than its scheme, host and port, as the rest may hold a secret.
 */
#pragma once

#include "core/http/network.h"

enum {
    HTTP_OK = 200,
    HTTP_ACCEPTED = 202,
    HTTP_MULTIPLE_CHOICES = 300,
    HTTP_SEE_OTHER = 303,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_SERVER_ERROR = 500,
};

/* The fault has a cause unless it is an http or https URL. */
struct fault http_url_parse(const char *url, struct url *parsed);

/* The caller ends it with libcurl.easy_cleanup(), before the network ends. */
CURL *handle_new(const struct network *network);

/* Sets the URL, and the proxy for it. The fault has a cause if the URL cannot be used. */
struct fault handle_set_url(CURL *handle, const struct network *network, const char *url);

/* Sets the method. The body is sent with POST only, and must last as long as the transfer. */
void handle_set_method(CURL *handle, const char *method, struct text body);

/* Replaces *list, which the caller frees after the transfer, by these "Name: value" lines. */
void handle_set_headers(CURL *handle, const string_list *lines, struct curl_slist **list);

/* 0 until the reply's first line has come. */
long handle_status(CURL *handle);

/* The reply's headers of that name, joined by commas, or NULL. */
const char *handle_header(CURL *handle, const char *name);

/* Whether any of the request was sent, so that the server may have acted on it. */
bool handle_has_sent(CURL *handle);

struct redirect {
    const char *url;    /* NULL if the reply is no redirect */
    struct fault fault; /* has a cause if the request must not be sent there */
};

/* Where a finished request to `url` is sent next, after `count` earlier redirects. */
struct redirect handle_redirect(CURL *handle, const char *url, int count);

/* Why a transfer ended with a result other than CURLE_OK. */
struct fault handle_fault(CURL *handle, const struct network *network, CURLcode result);

/* The same, for a transfer that is known to have sent its request. */
struct fault handle_fault_of_break(CURLcode result);
