#include "core/http/request.h"

#include "core/system/child.h"
#include "core/http/bytes.h"

struct call {
    const struct http_request *request;
    struct network network;
    double deadline;
    CURL *handle;
    struct curl_slist *headers;
    struct bytes body;
};

static void release_call(void *resource)
{
    struct call *call = resource;
    if (call->handle) {
        libcurl.easy_cleanup(call->handle);
        libcurl.slist_free_all(call->headers);
    }
    call->handle = NULL;
    bytes_free(&call->body);
}

static size_t take_body(const char *data, size_t one, size_t size, void *context)
{
    struct call *call = context;
    const bool is_wanted =
        !call->request->skips_body && size <= call->request->limit - call->body.size;
    return is_wanted && bytes_add(&call->body, (struct text){data, one * size}) ? size : 0;
}

static struct fault perform(struct call *call)
{
    const long milliseconds = (long)((call->deadline - clock_seconds()) * 1000);
    libcurl.easy_setopt(call->handle, CURLOPT_TIMEOUT_MS, milliseconds > 0 ? milliseconds : 1);
    bytes_free(&call->body);
    const CURLcode result = libcurl.easy_perform(call->handle);
    if (result == CURLE_OK || (result == CURLE_WRITE_ERROR && call->request->skips_body))
        return (struct fault){0};
    if (result == CURLE_WRITE_ERROR)
        return (struct fault){format("its reply is too large: past the limit of %zu KiB",
                                     call->request->limit / 1024),
                              "check the url"};
    if (result == CURLE_OPERATION_TIMEDOUT)
        return (struct fault){"timed out with no answer",
                              "check the network, and that the server is up"};
    return handle_fault(call->handle, &call->network, result);
}

static struct http_reply send_to(struct call *call, const char *url, int redirects)
{
    struct http_reply reply = {handle_set_url(call->handle, &call->network, url), .body = {""}};
    if (reply.fault.cause)
        return reply;
    reply.fault = perform(call);
    reply.was_sent = handle_has_sent(call->handle);
    if (reply.fault.cause)
        return reply;
    const struct redirect redirect = handle_redirect(call->handle, url, redirects);
    if (redirect.url && !redirect.fault.cause)
        return send_to(call, redirect.url, redirects + 1);
    reply.fault = redirect.fault;
    reply.location = redirect.url;
    reply.status = handle_status(call->handle);
    reply.body = (struct text){text_string(bytes_text(&call->body)), call->body.size};
    reply.challenge = handle_header(call->handle, "WWW-Authenticate");
    return reply;
}

struct http_reply http_send(const struct environment *environment,
                            const struct http_request *request)
{
    struct call *call = arena_resource(sizeof *call, release_call);
    *call = (struct call){request, .deadline = clock_seconds() + request->seconds};
    const struct fault fault = network_open(environment, &call->network);
    if (fault.cause)
        return (struct http_reply){fault, .body = {""}};
    call->handle = handle_new(&call->network);
    handle_set_method(call->handle, request->method, request->body);
    handle_set_headers(call->handle, &request->headers, &call->headers);
    libcurl.easy_setopt(call->handle, CURLOPT_WRITEFUNCTION, take_body);
    libcurl.easy_setopt(call->handle, CURLOPT_WRITEDATA, call);
    const struct http_reply reply = send_to(call, request->url, 0);
    release_call(call);
    return reply;
}
