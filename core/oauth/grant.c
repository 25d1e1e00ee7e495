#include "core/oauth/grant.h"

#include <stdlib.h>

#include "core/base/digest.h"
#include "core/system/clock.h"

enum { RENEWAL_MARGIN_SECONDS = 120 };

static struct oauth_reply post_as_client(const struct login_record *record, const char *endpoint,
                                         const char *const *fields, double seconds)
{
    struct oauth_request request = {{"POST", endpoint}, &record->via, .seconds = seconds};
    request.http.headers =
        string_list_of(NAMES(ACCEPT_JSON, "Content-Type: application/x-www-form-urlencoded"));
    struct buffer form = {0};
    for (; *fields; fields += 2) {
        form_add(&form, fields[0], fields[1]);
        if (is_one_of(fields[0], NAMES("code", "code_verifier", "refresh_token", "token")))
            redactor_add(&request.secrets, text_of(fields[1]));
    }
    form_add(&form, "resource", record->resource);
    const char *secret = record->client_secret;
    if (secret)
        redactor_add(&request.secrets, text_of(secret));
    if (secret && strcmp(record->auth_method, "client_secret_basic") == 0) {
        const char *id = url_escape(text_of(record->client_id));
        const char *encoded = base64_of(text_of(format("%s:%s", id, url_escape(text_of(secret)))));
        redactor_add(&request.secrets, text_of(encoded));
        string_list_add(&request.http.headers, format("Authorization: Basic %s", encoded));
    } else {
        form_add(&form, "client_id", record->client_id);
    }
    if (strcmp(record->auth_method, "client_secret_post") == 0)
        form_add(&form, "client_secret", secret);
    request.http.body = buffer_text(&form);
    return oauth_send(request);
}

/* The answers of a token endpoint which mean that only a new login can help. */
static const struct {
    const char *error;
    const char *described_as; /* words that its description must have, or NULL */
} refusals[] = {
    {"invalid_grant"},
    {"invalid_client"},
    {"unauthorized_client"},
    /* Entra, when a policy wants a second factor or a new consent. */
    {"interaction_required"},
    {"login_required"},
    {"consent_required"},
    {"bad_refresh_token"},                   /* GitHub */
    {"invalid_refresh_token"},               /* Slack */
    {"invalid_request", "token is invalid"}, /* Databricks, Obot */
};

static bool is_outage(const struct oauth_reply *got)
{
    return got->status == 0 || got->status >= HTTP_SERVER_ERROR ||
           got->status == HTTP_TOO_MANY_REQUESTS;
}

static bool is_refusal(const struct oauth_reply *got)
{
    const char *said = json_text(json_object_get(got->json, "error_description")).data;
    for (size_t i = 0; i < COUNT_OF(refusals) && got->error && !is_outage(got); i++)
        if (strcmp(got->error, refusals[i].error) == 0 &&
            (!refusals[i].described_as || strcasestr(said, refusals[i].described_as)))
            return true;
    return false;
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

/*
 * Gives the user's name from a token that is a JWT, or NULL. The name is only shown, and the token
 * came straight from the token endpoint, so its signature is not checked.
 */
static const char *account_in(const char *token)
{
    struct text parts = text_of(token ? token : "");
    text_take_until(&parts, '.');
    const struct text payload = base64url_decode(parts);
    const json_t *claims = json_loadb(payload.data, payload.size, JSON_DECODE_INT_AS_REAL, NULL);
    for (const char *const *claim = NAMES("email", "preferred_username", "upn", "sub"); *claim;
         claim++)
        if (member_text(claims, *claim))
            return member_text(claims, *claim);
    return NULL;
}

/*
 * Servers differ in two things that their metadata does not tell. Some list Basic and take a secret
 * only in the form. Some, such as Dropbox, need `resource` at the login and refuse it in a refresh.
 * Either is refused before the grant is spent. Returns whether the record now has the other way.
 */
static bool try_other_way(const struct oauth_reply *got, struct login_record *record)
{
    const char *error = got->error ? got->error : "";
    if (got->has_succeeded || is_outage(got) || strcmp(error, "invalid_grant") == 0)
        return false;
    if (!record->access_token && strcmp(record->auth_method, "client_secret_basic") == 0)
        record->auth_method = "client_secret_post";
    else if (record->refresh_token && record->resource && !is_refusal(got) &&
             is_one_of(error, NAMES("invalid_request", "invalid_target")))
        record->resource = NULL;
    else
        return false;
    return true;
}

struct grant_outcome grant_request(struct login_record *record, const char *const *fields,
                                   double seconds)
{
    const char *endpoint = record->token_endpoint;
    const int64_t asked_at = clock_date();
    struct oauth_reply got = post_as_client(record, endpoint, fields, seconds);
    struct login_record other = *record;
    if (try_other_way(&got, &other)) {
        const struct oauth_reply second = post_as_client(&other, endpoint, fields, seconds);
        got = second.has_succeeded || is_refusal(&second) ? second : got;
    }
    const char *token = got.has_succeeded ? member_text(got.json, "access_token") : NULL;
    const char *why = token ? "its answer is unfit for a header" : got.summary;
    if (!token || !is_printable_word(token) || strlen(token) > LIMIT_SECRET_BYTES)
        return (struct grant_outcome){
            format("the token endpoint at %s failed: %s", address_label(endpoint), why),
            is_refusal(&got)};
    *record = other;
    record->access_token = token;
    if (!record->account)
        record->account = account_in(member_text(got.json, "id_token"));
    if (!record->account)
        record->account = account_in(token);
    if (member_text(got.json, "refresh_token"))
        record->refresh_token = member_text(got.json, "refresh_token");
    record->lifetime =
        lifetime_of(json_object_get(got.json, "expires_in"), asked_at, record_can_renew(record));
    return (struct grant_outcome){0};
}

struct grant_outcome grant_renew(struct login_record *record, double seconds)
{
    const char *const *fields =
        record->uses_client_credentials
            ? NAMES("grant_type", "client_credentials", "scope", record->scope)
            : NAMES("grant_type", "refresh_token", "refresh_token", record->refresh_token);
    return grant_request(record, fields, seconds);
}

static const char *revoke_token(const struct login_record *record, const char *kind,
                                const char *token)
{
    const struct oauth_reply got = post_as_client(
        record, record->revocation_endpoint, NAMES("token", token, "token_type_hint", kind), 0);
    return got.has_succeeded ? NULL : got.summary;
}

/* Not every server ends the access token with the refresh token, nor can every one revoke it. */
const char *grant_revoke(struct login_record record)
{
    record.resource = NULL;
    if (!record.revocation_endpoint)
        return "the server offers no revocation";
    if (!record.refresh_token)
        return revoke_token(&record, "access_token", record.access_token);
    const char *failure = revoke_token(&record, "refresh_token", record.refresh_token);
    if (!failure)
        revoke_token(&record, "access_token", record.access_token);
    return failure;
}

/*
 * The ways to name a client at the token endpoint, best first. Basic is the standard's default, so
 * an app that the user registered most likely has it. A client that we register avoids it: servers
 * on the Python SDK want client_id in the form as well, and Notion refuses just that.
 */
static const char *const registered_methods[] = {"none", "client_secret_post",
                                                 "client_secret_basic", NULL};
static const char *const stated_methods[] = {"client_secret_basic", "client_secret_post", "none",
                                             NULL};

static const char *const register_yourself =
    "register an app with the service, and state oauth.client_id, client_secret and redirect_uri; "
    "or send a token in a header; or leave the login to each client with `bridge: false`";

/* The first of ours that the server lists, else the first of ours. */
static const char *choose_method(const struct discovery *found, const char *const *ours)
{
    for (const char *const *method = ours; *method; method++)
        if (discovery_lists(found, "token_endpoint_auth_methods_supported", *method))
            return *method;
    return ours[0];
}

static void set_client(struct discovery *found, const char *id, const char *secret,
                       const char *method)
{
    found->record.client_id = id;
    found->record.client_secret = secret;
    found->record.auth_method = secret ? method : "none";
}

void client_take_stated(struct discovery *found)
{
    const struct oauth_settings *stated = &found->request->settings;
    set_client(found, stated->client_id, stated->client_secret,
               choose_method(found, stated_methods));
}

const char *client_register(struct discovery *found, const char *redirect_uri)
{
    const char *endpoint = found->registration_endpoint, *scope = found->record.scope;
    if (!endpoint)
        return format("%s lets no client register itself; %s", address_label(found->record.issuer),
                      register_yourself);
    const json_t *body =
        json_pack("{ss ss s[s] s[ss] s[s] ss ss*}", "client_name", "mcpconf", "application_type",
                  "native", "redirect_uris", redirect_uri, "grant_types", "authorization_code",
                  "refresh_token", "response_types", "code", "token_endpoint_auth_method",
                  choose_method(found, registered_methods), "scope", scope[0] ? scope : NULL);
    const string_list headers =
        string_list_of(NAMES(ACCEPT_JSON, "Content-Type: application/json"));
    const struct http_request request = {"POST", endpoint, headers, text_of(json_line(body))};
    const struct oauth_reply got = oauth_send((struct oauth_request){request, &found->record.via});
    const char *id = got.has_succeeded ? member_text(got.json, "client_id") : NULL;
    if (!id)
        return format("%s did not register mcpconf as a client: %s; %s", address_label(endpoint),
                      got.summary, is_outage(&got) ? "then try again" : register_yourself);
    /* Supabase gives a secret, wants it in the form, and names no method. */
    const char *method = member_text(got.json, "token_endpoint_auth_method");
    if (!method || !is_one_of(method, registered_methods))
        method = choose_method(found, registered_methods + 1);
    set_client(found, id, member_text(got.json, "client_secret"), method);
    found->record.registered_redirect = redirect_uri;
    return NULL;
}

struct discovery client_credentials_login(const struct login_request *request,
                                          const struct environment *environment,
                                          string_list headers)
{
    if (!request->settings.client_id || !request->settings.client_secret)
        return (struct discovery){
            .failure =
                "oauth.grant is client_credentials, which needs oauth.client_id and client_secret"};
    struct discovery found = discover(request, environment, headers);
    client_take_stated(&found);
    found.record.uses_client_credentials = true;
    if (!found.failure)
        found.failure = grant_renew(&found.record, OAUTH_SECONDS).failure;
    return found;
}
