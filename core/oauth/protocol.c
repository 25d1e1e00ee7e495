#include "core/oauth/protocol.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/digest.h"
#include "core/base/limits.h"
#include "core/system/clock.h"

void form_add(struct buffer *form, const char *name, const char *value)
{
    if (value && value[0])
        buffer_format(form, "%s%s=%s", form->size > 0 ? "&" : "", name, url_escape(text_of(value)));
}

static const char *plus_as_space(struct text text, size_t index)
{
    return text.data[index] == '+' ? " " : NULL;
}

string_list form_values(struct text form, const char *name)
{
    string_list values = {0};
    while (form.size > 0) {
        struct text value = text_take_until(&form, '&');
        if (text_is(text_take_until(&value, '='), name))
            string_list_add(&values, url_unescape(text_escaped(value, plus_as_space)));
    }
    return values;
}

bool is_printable_word(const char *word)
{
    while (*word > ' ' && *word <= '~')
        word++;
    return *word == '\0';
}

const char *scope_union(const char *one, const char *other)
{
    string_list names = {0};
    for (struct text rest = text_of(format("%s %s", one ? one : "", other ? other : ""));
         rest.size > 0;) {
        const char *name = text_string(text_take_until(&rest, ' '));
        if (name[0] && is_printable_word(name) && !strpbrk(name, "\"\\"))
            string_list_add(&names, name);
    }
    const string_list unique = string_list_unique(&names);
    return join(&unique, " ");
}

const char *random_word(size_t bytes)
{
    char *random = arena_alloc(bytes);
    /* It fails only on a kernel that is too old to run us at all. */
    if (getentropy(random, bytes) < 0)
        abort();
    return base64url_of((struct text){random, bytes});
}

static void skip_any(struct text *rest, const char *characters)
{
    *rest = text_after(*rest, text_span(*rest, characters));
}

/* An unquoted value may be more than a token, as some servers leave a URL unquoted. */
static const char *take_value(struct text *rest)
{
    if (!text_skip(rest, "\""))
        return text_string(text_take_before(rest, ", \t"));
    struct buffer value = {0};
    while (rest->size > 0 && !text_skip(rest, "\"")) {
        if (rest->size > 1)
            text_skip(rest, "\\");
        buffer_add_char(&value, rest->data[0]);
        *rest = text_after(*rest, 1);
    }
    return buffer_text(&value).data;
}

/* Commas separate both challenges and parameters. A word with no = after it names a scheme. */
struct challenge challenge_parse(const char *header)
{
    struct challenge challenge = {0};
    bool is_in_bearer = false;
    for (struct text rest = text_of(header ? header : ""); rest.size > 0;) {
        skip_any(&rest, ", \t");
        const struct text word = text_take_before(&rest, "=, \t");
        skip_any(&rest, " \t");
        if (text_skip(&rest, "=")) {
            skip_any(&rest, " \t");
            const char *value = take_value(&rest);
            const char **field = text_is_any_case(word, "error")   ? &challenge.error
                                 : text_is_any_case(word, "scope") ? &challenge.scope
                                 : text_is_any_case(word, "resource_metadata")
                                     ? &challenge.resource_metadata
                                     : NULL;
            if (is_in_bearer && field && !*field && value[0])
                *field = value;
        } else if (is_in_bearer) {
            break;
        } else {
            is_in_bearer = text_is_any_case(word, "Bearer");
        }
    }
    return challenge;
}

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_member_string(object, key);
    return text && text[0] ? text : NULL;
}

const char *error_label(const char *error, const char *description, const struct redactor *secrets)
{
    const char *said =
        description ? format(" (%s)", redacted_tail(secrets, text_of(description))) : "";
    const char *cure = "";
    if (strcmp(error, "invalid_scope") == 0)
        cure = "; state the scopes that it takes as oauth.scopes";
    if (strcmp(error, "invalid_target") == 0)
        cure = "; state what it calls the server as oauth.resource, or false to send none";
    return format("%s%s%s", redacted_tail(secrets, text_of(error)), said, cure);
}

struct call {
    struct http_pool pool;
    struct transfer transfer;
};

static void close_call(void *resource)
{
    struct call *call = resource;
    transfer_close(&call->transfer);
    http_pool_close(&call->pool);
}

static struct fault wait_for_reply(struct transfer *transfer, const struct oauth_request *request)
{
    const double deadline =
        clock_seconds() + (request->seconds > 0 ? request->seconds : OAUTH_SECONDS);
    struct fault fault = {0};
    while (!(request->skips_body && status_is_success(transfer->status)) &&
           !transfer_is_over(transfer, &fault)) {
        if (deadline_has_passed(deadline))
            return (struct fault){"timed out with no answer",
                                  "check the network, and that the server is up"};
        http_pool_wait(transfer->pool, NULL, 0, deadline_earlier(deadline, transfer->deadline));
        http_pool_perform(transfer->pool);
    }
    return fault;
}

static struct oauth_reply read_reply(const struct transfer *transfer,
                                     const struct redactor *secrets)
{
    const struct text body = text_trim(bytes_text(&transfer->body));
    struct oauth_reply got = {transfer->status,
                              json_loadb(body.data, body.size, JSON_DECODE_INT_AS_REAL, NULL)};
    /* GitHub and Slack send their errors with the status 200. */
    got.error = member_text(got.json, "error");
    got.has_succeeded = !got.error && status_is_success(got.status);
    got.challenge = transfer_header(transfer, "WWW-Authenticate");
    got.summary = format("HTTP %ld", got.status);
    if (got.error)
        got.summary = error_label(got.error, member_text(got.json, "error_description"), secrets);
    else if (!got.has_succeeded && body.size > 0 && !text_starts_with(body, "<"))
        got.summary = error_label(got.summary, text_string(body), secrets);
    return got;
}

struct oauth_reply oauth_send(struct oauth_request request)
{
    struct call *call = arena_resource(sizeof *call, close_call);
    call->pool.limit = MEBIBYTE;
    struct oauth_reply got = {0};
    struct fault fault =
        http_pool_open(&call->pool, request.via->environment, request.via->tls, request.http.url);
    if (!fault.cause) {
        transfer_start(&call->transfer, &call->pool, &request.http);
        fault = wait_for_reply(&call->transfer, &request);
        got.location = transfer_location(&call->transfer);
    }
    if (fault.cause)
        got.summary = format("%s; %s", fault.cause, fault.cure);
    else
        got = read_reply(&call->transfer, &request.secrets);
    close_call(call);
    return got;
}
