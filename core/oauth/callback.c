#include "core/oauth/callback.h"

#include "core/oauth/exchange.h"
#include "core/oauth/form.h"

static struct text query_of(struct text address)
{
    address = text_trim(address);
    if (text_skip(&address, "'") || text_skip(&address, "\"") || text_skip(&address, "<"))
        address.size -= address.size > 0;
    if (text_contains(address, "?"))
        text_take_until(&address, '?');
    return text_take_until(&address, '#');
}

static bool says(struct text query, const char *name, const char *expected)
{
    const char *value = form_get(query, name);
    return value && strcmp(value, expected) == 0;
}

/* Another issuer's error text is not shown, as it could tell the user anything (RFC 9207). */
struct callback callback_parse(struct text address, const struct callback_expectation *expected)
{
    const struct text query = query_of(address);
    if (!says(query, "state", expected->state))
        return (struct callback){0};
    if ((expected->requires_issuer || form_has(query, "iss")) &&
        !says(query, "iss", expected->issuer))
        return (struct callback){
            .failure =
                "the browser's answer does not name the authorization server that was asked"};
    const char *error = form_get(query, "error");
    if (error)
        return (struct callback){
            .failure = format("the authorization server said no: %s",
                              error_label(error, form_get(query, "error_description"), NULL))};
    const char *code = form_get(query, "code");
    return code && code[0] ? (struct callback){code}
                           : (struct callback){.failure = "the browser's answer has no code"};
}

bool callback_target(struct text request_line, struct text path, struct text *target)
{
    if (!text_skip(&request_line, "GET "))
        return false;
    *target = text_take_until(&request_line, ' ');
    const struct text requested = {target->data, text_span_until(*target, "?")};
    return text_equals(requested, path.size > 0 ? path : text_of("/"));
}
