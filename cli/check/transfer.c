#include "cli/check/transfer.h"

#include <stdlib.h>

#include "core/base/url.h"
#include "core/system/child.h"

enum { MOST_REDIRECTS = 5, POLL_MILLISECONDS = 100, FIRST_FINAL_STATUS = 200 };

long transfer_status(const struct transfers *transfers, const struct transfer *transfer)
{
    long status = 0;
    transfers->curl->easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

const char *transfer_header(const struct transfers *transfers, const struct transfer *transfer,
                            const char *name)
{
    struct curl_header *header = NULL;
    const bool is_found = transfers->curl->easy_header(transfer->easy, name, 0, CURLH_HEADER, -1,
                                                       &header) == CURLHE_OK;
    return is_found ? text_string(text_of(header->value)) : "";
}

static size_t take_body(const char *data, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    buffer_add(&transfer->body, (struct text){data, one * size});
    return transfer->body.size > LIMIT_REPLY_BYTES ? 0 : size;
}

static size_t take_header(const char *data, size_t one, size_t size, void *context)
{
    ((struct transfer *)context)->has_headers =
        text_trim((struct text){data, one * size}).size == 0;
    return size;
}

/* libcurl's own detailed message would quote the URL. */
static bool fail_with(const struct transfers *transfers, struct wire *wire, CURLcode result)
{
    if (result == CURLE_WRITE_ERROR)
        return wire_fail_large(wire);
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return wire_fail(wire, "its certificate is not trusted, or is for another name",
                         "install its authority's certificate, or name that file in SSL_CERT_FILE");
    return wire_fail(wire, format("cannot connect: %s", transfers->curl->easy_strerror(result)),
                     "check the url, and that the server is up");
}

bool transfer_wait(struct transfers *transfers, struct wire *wire, const struct transfer *transfer)
{
    const struct curl *curl = transfers->curl;
    const struct transfer before = *transfer;
    for (int count = 0;; curl->multi_poll(transfers->multi, NULL, 0, POLL_MILLISECONDS, NULL)) {
        curl->multi_perform(transfers->multi, &count);
        for (const CURLMsg *done; (done = curl->multi_info_read(transfers->multi, &count));) {
            struct transfer *ended = NULL;
            curl->easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, (char **)&ended);
            ended->is_over = true;
            ended->result = done->data.result;
        }
        if (transfer->is_over)
            return transfer->result == CURLE_OK || fail_with(transfers, wire, transfer->result);
        if (clock_seconds() >= wire->deadline)
            return wire_fail_late(wire);
        if (transfer->body.size > before.body.size || transfer->has_headers != before.has_headers)
            return true;
    }
}

static struct transfer *begin(struct transfers *transfers, const char *method, const char *url,
                              const string_list *headers, const char *body)
{
    const struct curl *curl = transfers->curl;
    struct transfer *transfer = arena_alloc(sizeof *transfer);
    CURL *easy = transfer->easy = curl->easy_init();
    struct curl_slist *list = NULL;
    FOR_EACH(header, headers)
        list = curl->slist_append(list, *header);
    curl->easy_setopt(easy, CURLOPT_URL, url);
    curl->easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl->easy_setopt(easy, CURLOPT_CUSTOMREQUEST, method);
    curl->easy_setopt(easy, CURLOPT_HTTPHEADER, list);
    curl->easy_setopt(easy, CURLOPT_USERAGENT, "mcpconf/" MCPCONF_VERSION);
    curl->easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl->easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl->easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl->easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl->easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl->easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    if (body)
        curl->easy_setopt(easy, CURLOPT_POSTFIELDS, body);
    if (getenv("SSL_CERT_FILE"))
        curl->easy_setopt(easy, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
    curl->multi_add_handle(transfers->multi, easy);
    return transfer;
}

struct transfer *transfer_start(struct transfers *transfers, struct wire *wire, const char *method,
                                const char *url, const string_list *headers, const char *body)
{
    for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        struct transfer *transfer = begin(transfers, method, url, headers, body);
        while (!transfer->is_over && (!transfer->has_headers ||
                                      transfer_status(transfers, transfer) < FIRST_FINAL_STATUS ||
                                      transfer_header(transfers, transfer, "Location")[0]))
            if (!transfer_wait(transfers, wire, transfer))
                return NULL;
        const char *next = NULL;
        transfers->curl->easy_getinfo(transfer->easy, CURLINFO_REDIRECT_URL, &next);
        if (!next)
            return transfer;
        if (!text_equals(url_split(text_of(next)).origin, url_split(text_of(url)).origin)) {
            wire_fail(wire,
                      format("it redirects to %s, where its headers may not follow",
                             redacted_tail(wire->redactor, url_split(text_of(next)).origin)),
                      "if that is right, put the new address in its url");
            return NULL;
        }
        url = next;
    }
    wire_fail(wire, "it redirects in a circle", "check the url");
    return NULL;
}
