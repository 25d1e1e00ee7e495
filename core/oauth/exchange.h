/* One request to an OAuth endpoint, with a deadline, and its reply as JSON. */
#pragma once

#include <jansson.h>

#include "core/config/redactor.h"
#include "core/http/request.h"

enum { EXCHANGE_SECONDS = 10 };

struct exchange {
    struct http_reply reply;
    json_t *json;      /* NULL unless the body is a JSON object */
    const char *error; /* the body's OAuth error code, if any */
    bool has_succeeded;
};

/* Asks for JSON. A request with no deadline gets EXCHANGE_SECONDS. */
struct exchange exchange_send(const struct environment *environment, struct http_request request);

/* Why it did not succeed, in the server's words but without any secrets that it was sent. */
const char *exchange_failure(const struct exchange *exchange, const struct redactor *secrets);

/* An OAuth error and its description, fit for a terminal. The description may be NULL. */
const char *error_label(const char *error, const char *description, const struct redactor *secrets);

/* NULL unless the member is a string that is not empty. */
const char *member_text(const json_t *object, const char *key);
