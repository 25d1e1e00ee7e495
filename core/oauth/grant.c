#include "core/oauth/grant.h"

#include <ctype.h>
#include <stdlib.h>

#include "core/base/base64.h"
#include "core/base/json.h"
#include "core/system/child.h"
#include "core/oauth/address.h"
#include "core/oauth/exchange.h"
#include "core/oauth/form.h"

enum { RENEWAL_MARGIN_SECONDS = 120, HTTP_TOO_MANY_REQUESTS = 429 };

struct post {
    const char *endpoint;
    struct buffer form;
    double seconds;
    struct redactor secrets; /* that the server might quote in an error */
};

static void add_secret(struct post *post, const char *name, const char *value)
{
    form_add(&post->form, name, value);
    if (value)
        redactor_add(&post->secrets, text_of(value));
}

static const char *basic_header(struct post *post, const struct login_record *record)
{
    const char *encoded = base64_of(text_of(format("%s:%s", form_encode(text_of(record->client_id)),
                                                   form_encode(text_of(record->client_secret)))));
    redactor_add(&post->secrets, text_of(record->client_secret));
    redactor_add(&post->secrets, text_of(encoded));
    return format("Authorization: Basic %s", encoded);
}

static struct exchange send_as_client(const struct environment *environment, struct post *post,
                                      const struct login_record *record)
{
    string_list headers = string_list_of(NAMES("Content-Type: application/x-www-form-urlencoded"));
    if (record->client_secret && strcmp(record->auth_method, "client_secret_basic") == 0)
        string_list_add(&headers, basic_header(post, record));
    else
        form_add(&post->form, "client_id", record->client_id);
    if (strcmp(record->auth_method, "client_secret_post") == 0)
        add_secret(post, "client_secret", record->client_secret);
    return exchange_send(environment,
                         (struct http_request){"POST", post->endpoint, headers,
                                               buffer_text(&post->form), post->seconds});
}

/* The last two are GitHub's and Slack's words for invalid_grant. */
static bool is_refusal(const struct exchange *got)
{
    return got->error && got->reply.status < HTTP_SERVER_ERROR &&
           got->reply.status != HTTP_TOO_MANY_REQUESTS &&
           is_one_of(got->error, NAMES("invalid_grant", "invalid_client", "unauthorized_client",
                                       "bad_refresh_token", "invalid_refresh_token"));
}

static bool fits_in_header(const char *token)
{
    size_t size = 0;
    while (isascii(token[size]) && isgraph((unsigned char)token[size]))
        size++;
    return token[size] == '\0' && size <= LIMIT_SECRET_BYTES;
}

/* Entra's older endpoint sends the number as a string. */
static struct token_lifetime lifetime_of(const json_t *expires_in, int64_t now, bool can_renew)
{
    const double stated = json_is_string(expires_in) ? strtod(json_text(expires_in).data, NULL)
                                                     : json_number_value(expires_in);
    if (!(stated >= 1 && stated <= INT32_MAX))
        return (struct token_lifetime){0};
    const int64_t seconds = (int64_t)stated;
    const int64_t margin =
        seconds / 2 < RENEWAL_MARGIN_SECONDS ? seconds / 2 : RENEWAL_MARGIN_SECONDS;
    return (struct token_lifetime){now + seconds - (can_renew ? margin : 0), now + seconds};
}

static struct grant_outcome request_tokens(const struct environment *environment, struct post *post,
                                           struct login_record *record)
{
    form_add(&post->form, "resource", record->resource);
    const int64_t asked_at = clock_date();
    const struct exchange got = send_as_client(environment, post, record);
    const char *token = got.has_succeeded ? member_text(got.json, "access_token") : NULL;
    if (!token || !fits_in_header(token))
        return (struct grant_outcome){format("the token endpoint at %s failed: %s",
                                             address_label(post->endpoint),
                                             token ? "its answer is unfit for a header"
                                                   : exchange_failure(&got, &post->secrets)),
                                      is_refusal(&got)};
    record->access_token = token;
    if (member_text(got.json, "refresh_token"))
        record->refresh_token = member_text(got.json, "refresh_token");
    record->lifetime =
        lifetime_of(json_object_get(got.json, "expires_in"), asked_at, record_can_renew(record));
    return (struct grant_outcome){0};
}

struct grant_outcome grant_redeem_code(const struct environment *environment,
                                       const struct authorization_code *code,
                                       struct login_record *record)
{
    struct post post = {record->token_endpoint, .seconds = GRANT_SECONDS};
    form_add(&post.form, "grant_type", "authorization_code");
    form_add(&post.form, "redirect_uri", code->redirect_uri);
    add_secret(&post, "code", code->code);
    add_secret(&post, "code_verifier", code->verifier);
    return request_tokens(environment, &post, record);
}

struct grant_outcome grant_renew(const struct environment *environment, double seconds,
                                 struct login_record *record)
{
    struct post post = {record->token_endpoint, .seconds = seconds};
    if (record->uses_client_credentials) {
        form_add(&post.form, "grant_type", "client_credentials");
        form_add(&post.form, "scope", record->scope);
    } else {
        form_add(&post.form, "grant_type", "refresh_token");
        add_secret(&post, "refresh_token", record->refresh_token);
    }
    return request_tokens(environment, &post, record);
}

static const char *revoke_token(const struct environment *environment,
                                const struct login_record *record, const char *kind,
                                const char *token)
{
    struct post post = {record->revocation_endpoint};
    add_secret(&post, "token", token);
    form_add(&post.form, "token_type_hint", kind);
    const struct exchange got = send_as_client(environment, &post, record);
    return got.has_succeeded ? NULL : exchange_failure(&got, &post.secrets);
}

/* Not every server ends the access token with the refresh token, nor can every one revoke it. */
const char *grant_revoke(const struct environment *environment, const struct login_record *record)
{
    if (!record->revocation_endpoint)
        return "the server offers no revocation";
    if (!record->refresh_token)
        return revoke_token(environment, record, "access_token", record->access_token);
    const char *failure = revoke_token(environment, record, "refresh_token", record->refresh_token);
    if (!failure)
        revoke_token(environment, record, "access_token", record->access_token);
    return failure;
}
