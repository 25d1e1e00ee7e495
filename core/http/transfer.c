#include "core/http/transfer.h"

#include <limits.h>
#include <malloc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "core/base/limits.h"
#include "core/system/clock.h"

enum { CONNECT_SECONDS = 20, UNACKNOWLEDGED_MILLISECONDS = 60000, MOST_REDIRECTS = 5 };
enum { ERROR_BODY_SECONDS = 2, ERROR_BODY_BYTES = MEBIBYTE };
enum { IDLE_CONNECTIONS = 8, LASTING_STREAMS = 2, SAFE_IDLE_SECONDS = 3 };

struct fault http_pool_open(struct http_pool *pool, const struct environment *environment,
                            struct tls_files tls, const char *url)
{
    struct url parsed;
    if (!url_parse(text_of(url), &parsed) ||
        !(text_is_any_case(parsed.scheme, "http") || text_is_any_case(parsed.scheme, "https")))
        return (struct fault){"its url is no valid http or https address", "check the url"};
    const struct fault fault = network_open(&pool->network, environment, tls, &parsed);
    if (fault.cause)
        return fault;
    pool->has_plain_proxy = text_is_any_case(parsed.scheme, "http") && pool->network.proxy[0];
    pool->multi = libcurl.multi_init();
    pool->cookies = libcurl.share_init();
    if (!pool->multi || !pool->cookies)
        arena_exhausted();
    libcurl.multi_setopt(pool->multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS);
    libcurl.share_setopt(pool->cookies, CURLSHOPT_SHARE, CURL_LOCK_DATA_COOKIE);
    return fault;
}

void http_pool_close(struct http_pool *pool)
{
    if (pool->multi)
        libcurl.multi_cleanup(pool->multi);
    if (pool->cookies)
        libcurl.share_cleanup(pool->cookies);
    *pool = (struct http_pool){0};
}

void http_pool_wait(const struct http_pool *pool, struct pollfd *fds, size_t count, double deadline)
{
    struct curl_waitfd waited[MOST_POOL_FDS];
    for (size_t i = 0; i < count; i++)
        waited[i] = (struct curl_waitfd){fds[i].fd, fds[i].events == POLLOUT ? CURL_WAIT_POLLOUT
                                                                             : CURL_WAIT_POLLIN};
    const int milliseconds = deadline > 0 ? deadline_milliseconds(deadline) : INT_MAX;
    libcurl.multi_poll(pool->multi, waited, (unsigned)count, milliseconds, NULL);
    for (size_t i = 0; i < count; i++)
        fds[i].revents = (short)(waited[i].revents ? fds[i].events : 0);
}

void http_pool_perform(const struct http_pool *pool)
{
    int count = 0;
    libcurl.multi_perform(pool->multi, &count);
    for (const CURLMsg *done; (done = libcurl.multi_info_read(pool->multi, &count));) {
        struct transfer *transfer = NULL;
        libcurl.easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, (char **)&transfer);
        transfer->has_result = true;
        transfer->result = done->data.result;
    }
}

/* Without this, a call on a connection that died in a suspend would hang for a quarter hour. */
static int on_socket(void *context, curl_socket_t fd, curlsocktype purpose)
{
    (void)context, (void)purpose;
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(unsigned){UNACKNOWLEDGED_MILLISECONDS},
               sizeof(unsigned));
    return CURL_SOCKOPT_OK;
}

/* When a reused connection closes with no reply, libcurl sends the request again unasked. */
// NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's
static int before_sending(void *context, char *peer, char *own, int peer_port, int own_port)
{
    (void)peer, (void)own, (void)peer_port, (void)own_port;
    struct transfer *transfer = context;
    if (transfer->was_sent && !transfer->may_repeat)
        return CURL_PREREQFUNC_ABORT;
    transfer->was_sent = true;
    transfer->deadline = 0;
    return CURL_PREREQFUNC_OK;
}

/* Takes the status at the blank line that ends the headers, unless it is an interim 1xx. */
static size_t on_header(const char *data, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    long status = 0;
    if (size <= strlen("\r\n") && text_trim((struct text){data, one * size}).size == 0)
        libcurl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    if (status >= HTTP_OK) {
        transfer->status = status;
        transfer->deadline = status_is_success(status) ? 0 : clock_seconds() + ERROR_BODY_SECONDS;
    }
    return size;
}

static size_t on_body(const char *data, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    const size_t limit =
        status_is_success(transfer->status) ? transfer->pool->limit : ERROR_BODY_BYTES;
    const bool fits = transfer->body.size + size <= limit;
    return fits && bytes_add(&transfer->body, (struct text){data, one * size}) ? size : 0;
}

static void open_handle(struct transfer *transfer)
{
    CURL *handle = transfer->handle = libcurl.easy_init();
    if (!handle)
        arena_exhausted();
    libcurl.easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    libcurl.easy_setopt(handle, CURLOPT_USERAGENT, "mcpconf/" MCPCONF_VERSION);
    libcurl.easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
    libcurl.easy_setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    libcurl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise a time-out waits for getaddrinfo(), which hangs while a VPN is down. */
    libcurl.easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    /* The kernel then notices a peer that vanished, with no timer in this process. */
    libcurl.easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    libcurl.easy_setopt(handle, CURLOPT_SOCKOPTFUNCTION, on_socket);
    libcurl.easy_setopt(handle, CURLOPT_PREREQFUNCTION, before_sending);
    libcurl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    libcurl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    const CURLoption contexts[] = {CURLOPT_PRIVATE, CURLOPT_PREREQDATA, CURLOPT_HEADERDATA,
                                   CURLOPT_WRITEDATA};
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        libcurl.easy_setopt(handle, contexts[i], transfer);
}

static void set_headers(struct transfer *transfer, string_list lines)
{
    /* libcurl would wait a second for "100 Continue" before a large body. */
    string_list_add(&lines, "Expect:");
    FOR_EACH(line, &lines) {
        struct curl_slist *longer = libcurl.slist_append(transfer->headers, *line);
        if (!longer)
            arena_exhausted();
        transfer->headers = longer;
    }
    libcurl.easy_setopt(transfer->handle, CURLOPT_HTTPHEADER, transfer->headers);
    /* libcurl would send the request's own Cookie header as a second one. */
    if (has_header_like(&lines, "Cookie"))
        return;
    libcurl.easy_setopt(transfer->handle, CURLOPT_SHARE, transfer->pool->cookies);
    /* The empty name switches cookies on, and reads no file. */
    libcurl.easy_setopt(transfer->handle, CURLOPT_COOKIEFILE, "");
    if (transfer->pool->has_old_cookies)
        libcurl.easy_setopt(transfer->handle, CURLOPT_COOKIELIST, "ALL");
    transfer->pool->has_old_cookies = false;
}

/* Sends the request to that URL, for the first time or in place of the last attempt. */
static void attempt(struct transfer *transfer, const char *url)
{
    const struct http_pool *pool = transfer->pool;
    libcurl.multi_remove_handle(pool->multi, transfer->handle);
    network_configure(&pool->network, transfer->handle);
    bytes_set(&transfer->url, text_of(url));
    bytes_drop(&transfer->body, transfer->body.size);
    transfer->has_bundle = pool->network.needs_bundle;
    transfer->was_sent = transfer->has_result = false;
    transfer->status = 0;
    transfer->result = CURLE_OK;
    /* libcurl's own timer for this outlasts the connecting, and would wake an idle bridge. */
    transfer->deadline = clock_seconds() + CONNECT_SECONDS;
    if (libcurl.easy_setopt(transfer->handle, CURLOPT_URL, url) != CURLE_OK ||
        libcurl.multi_add_handle(pool->multi, transfer->handle) != CURLM_OK)
        arena_exhausted();
}

void transfer_start(struct transfer *transfer, struct http_pool *pool,
                    const struct http_request *request)
{
    *transfer = (struct transfer){.pool = pool, .may_repeat = request->may_repeat};
    open_handle(transfer);
    pool->open_count++;
    pool->most_open = pool->open_count > pool->most_open ? pool->open_count : pool->most_open;
    CURL *handle = transfer->handle;
    libcurl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    if (strcmp(request->method, "POST") == 0) {
        libcurl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        libcurl.easy_setopt(handle, CURLOPT_POSTFIELDS, request->body.data);
    }
    /*
     * A request that is sent on a connection just as the server closes it is lost, unless it may be
     * repeated. So other requests avoid connections that are about to close. Node.js, uvicorn and
     * Apache close one after five idle seconds, and tinyproxy unannounced after each reply.
     */
    if (!request->may_repeat) {
        libcurl.easy_setopt(handle, CURLOPT_MAXAGE_CONN, (long)SAFE_IDLE_SECONDS);
        libcurl.easy_setopt(handle, CURLOPT_FRESH_CONNECT, (long)pool->has_plain_proxy);
    }
    set_headers(transfer, request->headers);
    attempt(transfer, request->url);
}

void transfer_close(struct transfer *transfer)
{
    struct http_pool *pool = transfer->pool;
    if (!transfer->handle)
        return;
    libcurl.multi_remove_handle(pool->multi, transfer->handle);
    libcurl.easy_cleanup(transfer->handle);
    libcurl.slist_free_all(transfer->headers);
    BYTES_FREE_ALL(&transfer->url, &transfer->body);
    *transfer = (struct transfer){0};
    /* Unasked, glibc gives back only the top of its heap, so a burst would stay resident. */
    if (--pool->open_count <= LASTING_STREAMS && pool->most_open > IDLE_CONNECTIONS) {
        pool->most_open = 0;
        malloc_trim(0);
    }
}

const char *transfer_location(const struct transfer *transfer)
{
    const char *location = NULL, *method = NULL;
    libcurl.easy_getinfo(transfer->handle, CURLINFO_REDIRECT_URL, &location);
    libcurl.easy_getinfo(transfer->handle, CURLINFO_EFFECTIVE_METHOD, &method);
    /* A 303 says that the request was carried out, so a POST must not be sent again. */
    if (!location || (transfer->status == HTTP_SEE_OTHER && strcmp(method, "GET") != 0))
        return NULL;
    return text_string(text_of(location));
}

static struct fault refuse_redirect(const struct transfer *transfer, const char *location)
{
    const struct url source = url_split(bytes_text(&transfer->url));
    struct url target;
    if (!url_parse(text_of(location), &target))
        return (struct fault){"it redirects to an invalid address", "check the url"};
    if (!url_same_origin(&source, &target))
        return (struct fault){format("it redirects to %s://%s, where its headers may not follow",
                                     text_label(target.scheme),
                                     text_label(text_between(target.host.data, target.path.data))),
                              "if that is right, put the new address in its url"};
    if (transfer->redirects >= MOST_REDIRECTS)
        return (struct fault){"it redirects in a circle", "check the url"};
    return (struct fault){0};
}

struct fault fault_too_large(size_t limit)
{
    return (struct fault){
        format("its reply is too large: past the limit of %zu MiB", limit / MEBIBYTE),
        "ask it for less, or check that this is an MCP server"};
}

static struct fault fault_of_result(const struct transfer *transfer)
{
    const CURLcode result =
        transfer->result == CURLE_ABORTED_BY_CALLBACK ? CURLE_GOT_NOTHING : transfer->result;
    if (!transfer->has_result)
        return (struct fault){format("cannot connect within %d s", CONNECT_SECONDS),
                              "check the url and the network"};
    if (result == CURLE_OK && transfer->status != 0)
        return (struct fault){0};
    if (result == CURLE_WRITE_ERROR)
        return fault_too_large(transfer->pool->limit);
    if (!transfer->was_sent)
        return network_fault(&transfer->pool->network, transfer->handle, result);
    return (struct fault){format("the connection broke: %s", libcurl.easy_strerror(result)),
                          "check that the server is up"};
}

bool transfer_is_over(struct transfer *transfer, struct fault *fault)
{
    if (!transfer->has_result && !deadline_has_passed(transfer->deadline))
        return false;
    const char *next = NULL;
    if (transfer->status != 0 && !status_is_success(transfer->status)) {
        next = transfer_location(transfer);
        *fault = next ? refuse_redirect(transfer, next) : (struct fault){0};
        transfer->redirects++;
    } else if (transfer->result == CURLE_PEER_FAILED_VERIFICATION && !transfer->has_bundle &&
               !transfer->was_sent) {
        /* The authority may be in the system's bundle alone, which was left out for speed. */
        next = text_string(bytes_text(&transfer->url));
        transfer->pool->network.needs_bundle = true;
    } else {
        *fault = fault_of_result(transfer);
    }
    if (!next || fault->cause)
        return true;
    attempt(transfer, next);
    return false;
}

const char *transfer_header(const struct transfer *transfer, const char *name)
{
    string_list values = {0};
    struct curl_header *header;
    while (libcurl.easy_header(transfer->handle, name, values.count, CURLH_HEADER, -1, &header) ==
           CURLHE_OK)
        string_list_add(&values, text_string(text_of(header->value)));
    return values.count > 0 ? join(&values, ", ") : NULL;
}

size_t transfer_sent_bytes(const struct transfer *transfer)
{
    curl_off_t size = 0;
    libcurl.easy_getinfo(transfer->handle, CURLINFO_SIZE_UPLOAD_T, &size);
    return (size_t)size;
}
