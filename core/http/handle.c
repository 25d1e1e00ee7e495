#include "core/http/handle.h"

enum { MOST_REDIRECTS = 5, CONNECT_SECONDS = 20 };

CURL *handle_new(const struct network *network)
{
    CURL *handle = libcurl.easy_init();
    if (!handle)
        arena_exhausted();
    libcurl.easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    libcurl.easy_setopt(handle, CURLOPT_USERAGENT, "mcpconf/" MCPCONF_VERSION);
    libcurl.easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
    libcurl.easy_setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    libcurl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    libcurl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise a time-out waits for getaddrinfo(), which hangs while a VPN is down. */
    libcurl.easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    /* The kernel then notices a peer that vanished, with no timer in this process. */
    libcurl.easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    network_configure(network, handle);
    return handle;
}

struct fault http_url_parse(const char *url, struct url *parsed)
{
    if (url_parse(text_of(url), parsed) &&
        (text_is_any_case(parsed->scheme, "http") || text_is_any_case(parsed->scheme, "https")))
        return (struct fault){0};
    return (struct fault){"its url is no valid http or https address", "check the url"};
}

struct fault handle_set_url(CURL *handle, const struct network *network, const char *url)
{
    struct url parsed;
    const struct fault fault = http_url_parse(url, &parsed);
    if (fault.cause)
        return fault;
    if (libcurl.easy_setopt(handle, CURLOPT_URL, url) != CURLE_OK ||
        libcurl.easy_setopt(handle, CURLOPT_PROXY, network_proxy_for(network, &parsed)) != CURLE_OK)
        arena_exhausted();
    return (struct fault){0};
}

void handle_set_method(CURL *handle, const char *method, struct text body)
{
    libcurl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, method);
    libcurl.easy_setopt(handle, CURLOPT_HTTPGET, 1L);
    if (strcmp(method, "POST") != 0)
        return;
    libcurl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
    libcurl.easy_setopt(handle, CURLOPT_POSTFIELDS, body.size > 0 ? body.data : "");
}

static void append_header(struct curl_slist **list, const char *line)
{
    struct curl_slist *longer = libcurl.slist_append(*list, line);
    if (!longer)
        arena_exhausted();
    *list = longer;
}

void handle_set_headers(CURL *handle, const string_list *lines, struct curl_slist **list)
{
    libcurl.slist_free_all(*list);
    *list = NULL;
    FOR_EACH(line, lines)
        append_header(list, *line);
    /* libcurl would wait a second for "100 Continue" before a large body. */
    append_header(list, "Expect:");
    libcurl.easy_setopt(handle, CURLOPT_HTTPHEADER, *list);
}

long handle_status(CURL *handle)
{
    long status = 0;
    libcurl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

const char *handle_header(CURL *handle, const char *name)
{
    string_list values = {0};
    struct curl_header *header;
    while (libcurl.easy_header(handle, name, values.count, CURLH_HEADER, -1, &header) == CURLHE_OK)
        string_list_add(&values, text_string(text_of(header->value)));
    return values.count > 0 ? join(&values, ", ") : NULL;
}

bool handle_has_sent(CURL *handle)
{
    curl_off_t microseconds = 0;
    long size = 0;
    /* The size alone would count a CONNECT request to a proxy. */
    libcurl.easy_getinfo(handle, CURLINFO_PRETRANSFER_TIME_T, &microseconds);
    libcurl.easy_getinfo(handle, CURLINFO_REQUEST_SIZE, &size);
    return microseconds > 0 && size > 0;
}

static struct fault refuse_redirect(const char *from, const char *to, int count)
{
    const struct url source = url_split(text_of(from));
    struct url target;
    if (!url_parse(text_of(to), &target))
        return (struct fault){"it redirects to an invalid address", "check the url"};
    if (!url_same_origin(&source, &target))
        return (struct fault){format("it redirects to %s://%s, where its headers may not follow",
                                     text_label(target.scheme),
                                     text_label(text_between(target.host.data, target.path.data))),
                              "if that is right, put the new address in its url"};
    if (count >= MOST_REDIRECTS)
        return (struct fault){"it redirects in a circle", "check the url"};
    return (struct fault){0};
}

struct redirect handle_redirect(CURL *handle, const char *url, int count)
{
    const char *next = NULL;
    const char *method = NULL;
    libcurl.easy_getinfo(handle, CURLINFO_REDIRECT_URL, &next);
    libcurl.easy_getinfo(handle, CURLINFO_EFFECTIVE_METHOD, &method);
    /* A 303 says that the request was carried out, so a POST must not be sent again. */
    if (!next || (handle_status(handle) == HTTP_SEE_OTHER && strcmp(method, "GET") != 0))
        return (struct redirect){0};
    return (struct redirect){text_string(text_of(next)), refuse_redirect(url, next, count)};
}

static struct fault certificate_fault(const struct network *network)
{
    const char *cause = "its certificate is not trusted, or is for another name";
    if (network->unreadable)
        return (struct fault){cause, format("the file that %s names cannot be read; correct that",
                                            network->unreadable)};
    return (struct fault){
        cause, "install its authority's certificate, or name that file in SSL_CERT_FILE"};
}

struct fault handle_fault_of_break(CURLcode result)
{
    return (struct fault){format("the connection broke: %s", libcurl.easy_strerror(result)),
                          "check that the server is up"};
}

/* libcurl's own detailed message would quote the URL. */
struct fault handle_fault(CURL *handle, const struct network *network, CURLcode result)
{
    long proxy_status = 0;
    libcurl.easy_getinfo(handle, CURLINFO_HTTP_CONNECTCODE, &proxy_status);
    if (proxy_status >= HTTP_MULTIPLE_CHOICES)
        return (struct fault){format("the proxy answers HTTP %ld", proxy_status),
                              "check https_proxy, or put the host in no_proxy"};
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return certificate_fault(network);
    if (result == CURLE_SSL_CACERT_BADFILE)
        return (struct fault){"a file of trusted certificates is damaged",
                              "check the files that SSL_CERT_FILE and NODE_EXTRA_CA_CERTS name"};
    if (handle_has_sent(handle))
        return handle_fault_of_break(result);
    const bool has_proxy = network->http_proxy[0] || network->https_proxy[0];
    return (struct fault){format("cannot connect: %s", libcurl.easy_strerror(result)),
                          has_proxy ? "check the url, the proxy, and that the server is up"
                                    : "check the url, and that the server is up"};
}
