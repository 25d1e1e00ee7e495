#include "core/oauth/exchange.h"

#include "core/base/json.h"
#include "core/base/limits.h"

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_member_string(object, key);
    return text && text[0] ? text : NULL;
}

struct exchange exchange_send(const struct environment *environment, struct http_request request)
{
    string_list headers = string_list_of(NAMES("Accept: application/json"));
    FOR_EACH(header, &request.headers)
        string_list_add(&headers, *header);
    request.headers = headers;
    request.limit = MEBIBYTE;
    if (request.seconds == 0)
        request.seconds = EXCHANGE_SECONDS;

    const struct http_reply reply = http_send(environment, &request);
    if (reply.fault.cause)
        return (struct exchange){reply};
    json_t *json = json_loadb(reply.body.data, reply.body.size, JSON_DECODE_INT_AS_REAL, NULL);
    /* GitHub and Slack send their errors with the status 200. */
    const char *error = member_text(json, "error");
    return (struct exchange){reply, json_is_object(json) ? json : NULL, error,
                             !error && reply.status / 100 == HTTP_OK / 100};
}

const char *error_label(const char *error, const char *description, const struct redactor *secrets)
{
    static const struct redactor none;
    secrets = secrets ? secrets : &none;
    const char *code = redacted_tail(secrets, text_of(error));
    return description ? format("%s (%s)", code, redacted_tail(secrets, text_of(description)))
                       : code;
}

const char *exchange_failure(const struct exchange *exchange, const struct redactor *secrets)
{
    const struct http_reply *reply = &exchange->reply;
    if (reply->fault.cause)
        return reply->fault.cure ? format("%s; %s", reply->fault.cause, reply->fault.cure)
                                 : reply->fault.cause;
    if (exchange->error)
        return error_label(exchange->error, member_text(exchange->json, "error_description"),
                           secrets);
    const struct text body = text_trim(reply->body);
    const bool is_readable = body.size > 0 && !text_starts_with(body, "<");
    const char *status = format("HTTP %ld", reply->status);
    return is_readable && !exchange->has_succeeded ? error_label(status, text_string(body), secrets)
                                                   : status;
}
