/* HTTP requests whose bodies can be read while they arrive. They last as long as the process. */
#pragma once

#include "cli/check/wire.h"
#include "http/curl.h"

struct transfers {
    const struct curl *curl;
    CURLM *multi;
};

struct transfer {
    CURL *easy;
    struct buffer body;
    size_t taken;
    bool has_headers;
    bool is_over;
    CURLcode result;
};

/* Waits for the answer's headers. A redirect is followed only within the origin. NULL with the
 * fault set. */
struct transfer *transfer_start(struct transfers *transfers, struct wire *wire, const char *method,
                                const char *url, const string_list *headers, const char *body);

/* Waits for more of the body, or for its end. False with the fault set. */
bool transfer_wait(struct transfers *transfers, struct wire *wire, const struct transfer *transfer);

long transfer_status(const struct transfers *transfers, const struct transfer *transfer);

/* Empty if there is none. */
const char *transfer_header(const struct transfers *transfers, const struct transfer *transfer,
                            const char *name);
