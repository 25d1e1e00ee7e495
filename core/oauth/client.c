#include "core/oauth/client.h"

#include "core/base/json.h"
#include "core/oauth/address.h"
#include "core/oauth/exchange.h"
#include "core/oauth/grant.h"
#include "core/oauth/scope.h"

static const char *const public_methods[] = {"none", "client_secret_basic", "client_secret_post",
                                             NULL};
static const char *const secret_methods[] = {"client_secret_basic", "client_secret_post", "none",
                                             NULL};

static const char *const register_yourself =
    "register an app with the service, and state oauth.client_id, client_secret and redirect_uri; "
    "or send a token in a header; or leave the login to each client with `bridge: false`";

/* The first of ours that the server lists, else the first of ours. */
static const char *choose_method(const struct discovery *found, const char *const *ours)
{
    for (const char *const *method = ours; *method; method++)
        FOR_EACH(listed, &found->auth_methods)
            if (strcmp(*listed, *method) == 0)
                return *method;
    return ours[0];
}

static void set_client(const struct discovery *found, const char *id, const char *secret,
                       struct login_record *record)
{
    record->client_id = id;
    record->client_secret = secret;
    record->auth_method = secret ? choose_method(found, secret_methods) : "none";
}

struct login_record client_record_for(const struct discovery *found)
{
    return (struct login_record){.issuer = found->issuer,
                                 .token_endpoint = found->token_endpoint,
                                 .revocation_endpoint = found->revocation_endpoint,
                                 .resource = found->resource};
}

bool client_id_is_url(const char *client_id)
{
    return text_starts_with(text_of(client_id), "https://");
}

/* A metadata document means nothing to a server that reads none, so we register there instead. */
bool client_is_stated(const struct oauth_settings *settings, const struct discovery *found)
{
    return settings->client_id &&
           (!client_id_is_url(settings->client_id) || settings->client_secret ||
            found->takes_client_id_urls || !found->registration_endpoint);
}

void client_take_stated(const struct oauth_settings *settings, const struct discovery *found,
                        struct login_record *record)
{
    set_client(found, settings->client_id, settings->client_secret, record);
}

static struct text registration_body(const char *method, const char *redirect_uri,
                                     const char *scope)
{
    return text_of(json_line(json_pack("{ss ss s[s] s[ss] s[s] ss ss*}", "client_name", "mcpconf",
                                       "application_type", "native", "redirect_uris", redirect_uri,
                                       "grant_types", "authorization_code", "refresh_token",
                                       "response_types", "code", "token_endpoint_auth_method",
                                       method, "scope", scope[0] ? scope : NULL)));
}

const char *client_register(const struct environment *environment, const struct discovery *found,
                            const char *redirect_uri, struct login_record *record)
{
    if (!found->registration_endpoint)
        return format("%s lets no client register itself; %s", address_label(found->issuer),
                      register_yourself);
    const struct http_request request = {
        "POST", found->registration_endpoint,
        string_list_of(NAMES("Content-Type: application/json")),
        registration_body(choose_method(found, public_methods), redirect_uri, record->scope)};
    const struct exchange got = exchange_send(environment, request);
    const char *id = got.has_succeeded ? member_text(got.json, "client_id") : NULL;
    const bool is_outage = got.reply.fault.cause || got.reply.status >= HTTP_SERVER_ERROR;
    if (!id)
        return format("%s did not register mcpconf as a client: %s; %s", address_label(request.url),
                      exchange_failure(&got, NULL),
                      is_outage ? "then try again" : register_yourself);
    set_client(found, id, member_text(got.json, "client_secret"), record);
    const char *method = member_text(got.json, "token_endpoint_auth_method");
    if (method && is_one_of(method, public_methods))
        record->auth_method = method;
    record->registered_redirect = redirect_uri;
    return NULL;
}

const char *client_credentials_login(const struct login_request *request,
                                     const struct environment *environment, string_list headers,
                                     struct login_record *record)
{
    const struct oauth_settings *settings = &request->settings;
    if (!settings->client_id || !settings->client_secret)
        return "oauth.grant is client_credentials, which needs oauth.client_id and client_secret";
    struct discovery found;
    const char *failure = discover(request, environment, headers, &found);
    if (failure)
        return failure;
    *record = client_record_for(&found);
    client_take_stated(settings, &found, record);
    record->uses_client_credentials = true;
    record->scope = scope_to_request(request, &found);
    return grant_renew(environment, EXCHANGE_SECONDS, record).failure;
}
