#include "core/http/transfer.h"

#include <limits.h>
#include <malloc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>

#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/config/secret_name.h"
#include "core/system/child.h"
#include "core/http/headers.h"
#include "core/oauth/login.h"

enum {
    CONNECT_SECONDS = 20,
    ERROR_BODY_SECONDS = 2,
    ERROR_BODY_BYTES = MEBIBYTE,
    UNACKNOWLEDGED_MILLISECONDS = 60000,
    IDLE_CONNECTIONS = 8,
    LASTING_STREAMS = 2,
    SAFE_IDLE_SECONDS = 3,
};

struct transfer_pool {
    const struct remote_server *server;
    const struct redactor *redactor;
    size_t limit;
    struct network network;
    CURLM *multi;
    size_t open_count, most_open; /* of transfers; the latter since memory was last given back */
    string_list headers;          /* the entry's */
    bool has_secret_header;       /* among them, by its name */
    bool has_plain_proxy;         /* which gets each request itself, with no tunnel */
    bool needs_bundle;            /* of the system's authorities, as its folder was not enough */
    struct login *login;          /* NULL if the entry authorizes itself */
};

struct transfer {
    struct transfer_pool *pool;
    CURL *handle;
    struct curl_slist *header_list;
    struct bytes url;
    struct bytes headers; /* the plan's, each with a newline */
    struct bytes token;
    unsigned long token_serial;
    bool may_repeat;
    bool was_rejected;
    bool skips_bundle;
    int redirects;

    /* Of the present attempt. libcurl's callbacks set these. */
    bool was_sent;
    long status;
    struct bytes body;
    double deadline; /* for the connection, and later for the body of an error */
    bool is_over;
    CURLcode result;

    struct bytes obstacle; /* a login's error, which kept it from being sent */
};

bool status_is_success(long status)
{
    return status >= HTTP_OK && status < HTTP_MULTIPLE_CHOICES;
}

static void add_entry_header(struct transfer_pool *pool, const char *name, struct text value)
{
    const bool is_authorization = text_is_any_case(text_of(name), "Authorization");
    /* An empty one is what ${TOKEN:-} leaves, and would stand in the way of a login. */
    if (is_authorization && value.size == 0)
        return;
    if (is_authorization)
        pool->login = NULL;
    pool->has_secret_header |= value.size > 0 && name_is_secret(text_of(name), SUSPECT_SURELY);
    string_list_add(&pool->headers, header_line(name, text_string(value)));
}

static struct fault read_entry(struct transfer_pool *pool)
{
    const struct remote_server *server = pool->server;
    struct url url;
    struct fault fault = http_url_parse(server->url, &url);
    if (url.userinfo.size == 0)
        pool->login = login_open(&server->login, &server->variables);
    const char *name;
    json_t *value;
    json_object_foreach(server->headers, name, value) {
        fault = fault.cause ? fault : header_fault(name, text_trim(json_text(value)));
        add_entry_header(pool, name, text_trim(json_text(value)));
    }
    return fault;
}

static void release_pool(void *resource)
{
    const struct transfer_pool *pool = resource;
    if (pool->multi)
        libcurl.multi_cleanup(pool->multi);
}

struct transfer_pool *transfer_pool_open(const struct remote_server *server, size_t limit,
                                         const struct redactor *redactor, struct fault *fault)
{
    struct transfer_pool *pool = arena_resource(sizeof *pool, release_pool);
    *pool = (struct transfer_pool){server, redactor, limit};
    *fault = read_entry(pool);
    if (!fault->cause)
        *fault = network_open(&server->variables, &pool->network);
    if (fault->cause)
        return NULL;
    const struct url url = url_split(text_of(server->url));
    pool->has_plain_proxy =
        text_is_any_case(url.scheme, "http") && network_proxy_for(&pool->network, &url)[0];
    pool->multi = libcurl.multi_init();
    if (!pool->multi)
        arena_exhausted();
    libcurl.multi_setopt(pool->multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS);
    return pool;
}

bool transfer_pool_has_another_login(struct transfer_pool *pool)
{
    return pool->login && login_is_another(pool->login);
}

void transfer_pool_wait(struct transfer_pool *pool, struct wait wait)
{
    struct curl_waitfd fds[MOST_WAITED_FDS];
    for (size_t i = 0; i < wait.count; i++)
        fds[i] = (struct curl_waitfd){
            wait.fds[i].fd, wait.fds[i].events == POLLOUT ? CURL_WAIT_POLLOUT : CURL_WAIT_POLLIN};
    const int milliseconds = deadline_milliseconds(wait.deadline);
    libcurl.multi_poll(pool->multi, fds, (unsigned)wait.count,
                       milliseconds < 0 ? INT_MAX : milliseconds, NULL);
    for (size_t i = 0; i < wait.count; i++)
        wait.fds[i].revents = (short)(fds[i].revents ? wait.fds[i].events : 0);
}

void transfer_pool_perform(struct transfer_pool *pool)
{
    int count = 0;
    libcurl.multi_perform(pool->multi, &count);
    for (const CURLMsg *done; (done = libcurl.multi_info_read(pool->multi, &count));) {
        struct transfer *transfer = NULL;
        libcurl.easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, (char **)&transfer);
        transfer->is_over = true;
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

static size_t on_header(const char *data, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    if (text_trim((struct text){data, one * size}).size > 0 ||
        handle_status(transfer->handle) < HTTP_OK)
        return size;
    transfer->status = handle_status(transfer->handle);
    if (!status_is_success(transfer->status))
        transfer->deadline = clock_seconds() + ERROR_BODY_SECONDS;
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

static CURL *new_handle(const struct transfer_pool *pool)
{
    CURL *handle = handle_new(&pool->network);
    /* libcurl's timer for this outlasts the connecting, and would wake an idle bridge. */
    libcurl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, 0L);
    libcurl.easy_setopt(handle, CURLOPT_SOCKOPTFUNCTION, on_socket);
    libcurl.easy_setopt(handle, CURLOPT_PREREQFUNCTION, before_sending);
    libcurl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    libcurl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    return handle;
}

/*
 * A request that meets its connection in mid-close is lost, unless it may be repeated. Node.js,
 * uvicorn and Apache close one after five idle seconds, and tinyproxy unannounced after each reply.
 */
static void avoid_closing_connections(const struct transfer *transfer)
{
    if (transfer->may_repeat)
        return;
    libcurl.easy_setopt(transfer->handle, CURLOPT_MAXAGE_CONN, (long)SAFE_IDLE_SECONDS);
    libcurl.easy_setopt(transfer->handle, CURLOPT_FRESH_CONNECT,
                        (long)transfer->pool->has_plain_proxy);
}

static string_list all_headers(const struct transfer *transfer)
{
    string_list headers = {0};
    for (struct text rest = bytes_text(&transfer->headers); rest.size > 0;)
        string_list_add(&headers, text_string(text_take_until(&rest, '\n')));
    headers_add_missing(&headers, &transfer->pool->headers);
    if (transfer->token.size > 0)
        string_list_add(&headers, format("Authorization: Bearer %s", transfer->token.data));
    return headers;
}

static void attempt(struct transfer *transfer)
{
    const string_list headers = all_headers(transfer);
    libcurl.multi_remove_handle(transfer->pool->multi, transfer->handle);
    handle_set_url(transfer->handle, &transfer->pool->network, transfer->url.data);
    handle_set_headers(transfer->handle, &headers, &transfer->header_list);
    bytes_drop(&transfer->body, transfer->body.size);
    transfer->was_sent = transfer->is_over = false;
    transfer->status = 0;
    transfer->deadline = clock_seconds() + CONNECT_SECONDS;
    if (libcurl.multi_add_handle(transfer->pool->multi, transfer->handle) != CURLM_OK)
        arena_exhausted();
}

static void attempt_with(struct transfer *transfer, struct login_answer login)
{
    if (login.error) {
        bytes_set(&transfer->obstacle, text_of(login.error));
        return;
    }
    bytes_set(&transfer->token, text_of(login.token ? login.token : ""));
    transfer->token_serial = login.serial;
    attempt(transfer);
}

struct transfer *transfer_start(struct transfer_pool *pool, const struct transfer_plan *plan)
{
    struct transfer *transfer = malloc(sizeof *transfer);
    if (!transfer)
        arena_exhausted();
    *transfer = (struct transfer){pool, new_handle(pool), .may_repeat = plan->may_repeat};
    pool->open_count++;
    pool->most_open = pool->open_count > pool->most_open ? pool->open_count : pool->most_open;
    const CURLoption contexts[] = {CURLOPT_PRIVATE, CURLOPT_PREREQDATA, CURLOPT_HEADERDATA,
                                   CURLOPT_WRITEDATA};
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        libcurl.easy_setopt(transfer->handle, contexts[i], transfer);
    transfer->skips_bundle =
        !pool->needs_bundle && network_skip_bundle(&pool->network, transfer->handle);
    avoid_closing_connections(transfer);
    handle_set_method(transfer->handle, plan->method, plan->body);
    bytes_set(&transfer->url, text_of(plan->url));
    bytes_set(&transfer->headers, text_of(join(&plan->headers, "\n")));
    attempt_with(transfer, pool->login ? login_token(pool->login) : (struct login_answer){0});
    return transfer;
}

/* Unasked, glibc gives back only the top of its heap, so a burst's connections would stay resident.
 */
static void count_closed(struct transfer_pool *pool)
{
    if (--pool->open_count > LASTING_STREAMS || pool->most_open <= IDLE_CONNECTIONS)
        return;
    pool->most_open = 0;
    malloc_trim(0);
}

void transfer_close(struct transfer *transfer)
{
    if (!transfer)
        return;
    libcurl.multi_remove_handle(transfer->pool->multi, transfer->handle);
    libcurl.easy_cleanup(transfer->handle);
    libcurl.slist_free_all(transfer->header_list);
    struct bytes *const all[] = {&transfer->url, &transfer->headers, &transfer->token,
                                 &transfer->body, &transfer->obstacle};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        bytes_free(all[i]);
    count_closed(transfer->pool);
    free(transfer);
}

static struct transfer_news failed(struct failure failure)
{
    return (struct transfer_news){.is_over = true, .failure = failure};
}

static struct transfer_news obstructed(const struct transfer *transfer)
{
    const char *error = text_string(bytes_text(&transfer->obstacle));
    return failed(
        (struct failure){{error}, strstr(error, "mcpconf login") ? FAILURE_LOGIN : FAILURE_OTHER});
}

static struct transfer_news broken(const struct transfer *transfer)
{
    const struct transfer_pool *pool = transfer->pool;
    struct transfer_news news = {transfer->status, true, .may_have_run = transfer->was_sent};
    if (!transfer->is_over)
        news.failure = (struct failure){{format("cannot connect within %d s", CONNECT_SECONDS),
                                         "check the url and the network"}};
    else if (transfer->result == CURLE_WRITE_ERROR)
        news.failure = failure_too_large(pool->limit);
    else if (transfer->result == CURLE_ABORTED_BY_CALLBACK)
        news.failure.fault = handle_fault_of_break(CURLE_GOT_NOTHING);
    else
        news.failure.fault = transfer->was_sent
                                 ? handle_fault_of_break(transfer->result)
                                 : handle_fault(transfer->handle, &pool->network, transfer->result);
    return news;
}

/* A key in a header of its own, with no word of Bearer in the reply, is not about OAuth. */
static bool is_about_login(const struct transfer *transfer, const char *challenge)
{
    const struct transfer_pool *pool = transfer->pool;
    return pool->login && (!pool->has_secret_header || transfer->token.size > 0 ||
                           (challenge && strcasestr(challenge, "bearer")));
}

static struct transfer_news rejected(struct transfer *transfer)
{
    const char *challenge = transfer_header(transfer, "WWW-Authenticate");
    if (!is_about_login(transfer, challenge))
        return failed(
            (struct failure){{format("HTTP %ld: it refuses the credentials", transfer->status),
                              "check the token; `mcpconf explain` says where it comes from"}});
    const struct login_answer login =
        login_rejected(transfer->pool->login,
                       &(struct login_rejection){transfer->status, challenge,
                                                 transfer->token_serial, transfer->was_rejected});
    if (!login.error && (!login.token || transfer->was_rejected))
        return (struct transfer_news){transfer->status, true};
    transfer->was_rejected = true;
    attempt_with(transfer, login);
    return login.error ? obstructed(transfer) : (struct transfer_news){0};
}

static struct transfer_news unsuccessful(struct transfer *transfer)
{
    if (transfer->status == HTTP_UNAUTHORIZED || transfer->status == HTTP_FORBIDDEN)
        return rejected(transfer);
    const struct redirect redirect =
        handle_redirect(transfer->handle, transfer->url.data, transfer->redirects++);
    if (redirect.fault.cause)
        return failed((struct failure){redirect.fault});
    if (!redirect.url)
        return (struct transfer_news){transfer->status, true};
    bytes_set(&transfer->url, text_of(redirect.url));
    attempt(transfer);
    return (struct transfer_news){0};
}

static struct transfer_news attempt_with_bundle(struct transfer *transfer)
{
    transfer->skips_bundle = false;
    transfer->pool->needs_bundle = true;
    network_configure(&transfer->pool->network, transfer->handle);
    attempt(transfer);
    return (struct transfer_news){0};
}

struct transfer_news transfer_news(struct transfer *transfer)
{
    const bool is_success = status_is_success(transfer->status);
    if (transfer->obstacle.size > 0)
        return obstructed(transfer);
    if (!transfer->is_over && !deadline_has_passed(transfer->deadline))
        return (struct transfer_news){is_success ? transfer->status : 0};
    if (transfer->status != 0 && !is_success)
        return unsuccessful(transfer);
    if (is_success && transfer->result == CURLE_OK)
        return (struct transfer_news){transfer->status, true, .may_have_run = true};
    if (transfer->result == CURLE_PEER_FAILED_VERIFICATION && transfer->skips_bundle &&
        !transfer->was_sent)
        return attempt_with_bundle(transfer);
    return broken(transfer);
}

double transfer_deadline(const struct transfer *transfer)
{
    return transfer->obstacle.size > 0 ? clock_seconds() : transfer->deadline;
}

const char *transfer_url(const struct transfer *transfer)
{
    return transfer->url.data;
}

struct bytes *transfer_body(struct transfer *transfer)
{
    return &transfer->body;
}

const char *transfer_header(const struct transfer *transfer, const char *name)
{
    return handle_header(transfer->handle, name);
}

const char *transfer_quote(const struct transfer *transfer, struct text said)
{
    const struct table *known = &transfer->pool->redactor->values;
    struct redactor redactor = {0};
    for (void *at = table_first(known); at; at = table_next(known, at))
        table_put(&redactor.values, table_key(at), table_value(at));
    redactor_add(&redactor, bytes_text(&transfer->token));
    return redacted_tail(&redactor, said);
}
