#include "core/oauth/discovery.h"

#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/oauth/address.h"
#include "core/oauth/challenge.h"
#include "core/oauth/exchange.h"

enum { MOST_REDIRECTS = 3 };

struct search {
    const struct environment *environment;
    struct trusted_urls trusted;
    string_list server_headers;
    const char *failure; /* once set, no more requests are made */
};

static struct text without_slash(struct text text)
{
    text.size -= text_ends_with(text, "/");
    return text;
}

static bool is_allowed(struct search *search, const char *what, const char *address)
{
    const char *refusal = address_refusal(&search->trusted, address);
    if (refusal && !search->failure)
        search->failure = format("the server's %s is refused, as %s", what, refusal);
    return !search->failure;
}

static struct http_reply send_without_token(const struct search *search, const char *method)
{
    struct http_request request = {
        .method = method,
        .url = search->trusted.server,
        .headers = string_list_of(
            NAMES("Accept: application/json, text/event-stream", "Content-Type: application/json")),
        .body = text_of("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}"),
        .seconds = EXCHANGE_SECONDS,
        .limit = MEBIBYTE,
        .skips_body = true,
    };
    FOR_EACH(header, &search->server_headers)
        string_list_add(&request.headers, *header);
    return http_send(search->environment, &request);
}

/* It asks for the tools, since some servers let `initialize` through with no token. */
static struct http_reply provoke_challenge(struct search *search)
{
    struct http_reply reply = send_without_token(search, "POST");
    if (reply.fault.cause)
        search->failure = exchange_failure(&(struct exchange){reply}, NULL);
    /* The older SSE transport takes only GET at its URL. */
    else if (reply.status == HTTP_NOT_FOUND || reply.status == HTTP_METHOD_NOT_ALLOWED)
        reply = send_without_token(search, "GET");
    return reply;
}

static struct exchange get_metadata(struct search *search, const char *address)
{
    struct exchange got = {.reply.location = address};
    for (int i = 0; i <= MOST_REDIRECTS && got.reply.location; i++) {
        struct http_request request = {"GET", got.reply.location};
        if (!is_allowed(search, "metadata address", request.url))
            break;
        if (address_has_origin_of(request.url, search->trusted.server))
            request.headers = search->server_headers;
        got = exchange_send(search->environment, request);
    }
    return got;
}

/* The first document that has the key. An outage must not pass for a server without metadata. */
static json_t *find_metadata(struct search *search, const string_list *addresses, const char *key)
{
    const char *outage = NULL;
    FOR_EACH(address, addresses) {
        const struct exchange got = get_metadata(search, *address);
        if (search->failure)
            return NULL;
        if (got.has_succeeded && json_object_get(got.json, key))
            return got.json;
        if (got.reply.fault.cause || got.reply.status >= HTTP_SERVER_ERROR)
            outage = format("cannot get the OAuth metadata from %s: %s", address_label(*address),
                            exchange_failure(&got, NULL));
        if (got.reply.fault.cause && !got.reply.location)
            break;
    }
    search->failure = outage;
    return NULL;
}

static const char *well_known(const struct url *url, const char *name, struct text path)
{
    return format("%s/.well-known/%s%s", text_string(url->origin), name, text_string(path));
}

static json_t *find_resource_metadata(struct search *search, const char *stated)
{
    const struct url server = url_split(text_of(search->trusted.server));
    const struct text path = without_slash(server.path);
    string_list addresses = {0};
    if (stated)
        string_list_add(&addresses, url_resolve(&server, text_of(stated)));
    if (path.size > 0)
        string_list_add(&addresses, well_known(&server, "oauth-protected-resource", path));
    string_list_add(&addresses, well_known(&server, "oauth-protected-resource", text_of("")));
    return find_metadata(search, &addresses, "resource");
}

static json_t *find_issuer_metadata(struct search *search, const char *issuer)
{
    const struct url url = url_split(text_of(issuer));
    const struct text path = without_slash(url.path);
    string_list addresses =
        string_list_of(NAMES(well_known(&url, "oauth-authorization-server", path),
                             well_known(&url, "openid-configuration", path)));
    if (path.size > 0)
        string_list_add(&addresses, format("%s%s/.well-known/openid-configuration",
                                           text_string(url.origin), text_string(path)));
    return find_metadata(search, &addresses, "token_endpoint");
}

/* Many servers name their origin, or a folder above their URL. */
static bool covers(const char *resource, const char *server)
{
    struct text path = url_split(text_of(server)).path;
    const struct text prefix = without_slash(url_split(text_of(resource)).path);
    return address_has_origin_of(resource, server) && text_skip(&path, text_string(prefix)) &&
           (path.size == 0 || text_starts_with(path, "/"));
}

/* It leaves out a password and a query, which are not for the authorization server to see. */
static const char *canonical_uri(const char *server)
{
    const struct url url = url_split(text_of(server));
    return format("%s://%s", text_string(url.scheme),
                  text_string(without_slash(text_between(url.host.data, text_end(url.path)))));
}

static void take_resource(struct search *search, const json_t *metadata, const char *stated,
                          struct discovery *found)
{
    const string_list scopes = json_strings(json_object_get(metadata, "scopes_supported"));
    found->supported_scope = join(&scopes, " ");
    found->resource = metadata ? json_text(json_object_get(metadata, "resource")).data
                               : canonical_uri(search->trusted.server);
    const bool sends_none = stated && strcmp(stated, "false") == 0;
    if (stated && !sends_none)
        found->resource = stated;
    else if (!covers(found->resource, search->trusted.server))
        search->failure = format("its metadata describes another server, at %s; if that is as it "
                                 "should be, state that server's URL as oauth.resource",
                                 address_label(found->resource));
    if (sends_none)
        found->resource = NULL;
}

/*
 * Where to ask for the authorization server's metadata. A stated issuer confines that to its own
 * origin, so that no other host can pose as it and collect a client's secret.
 */
static const char *choose_issuer(const struct search *search, const string_list *listed)
{
    const char *stated = search->trusted.issuer;
    if (!stated)
        return listed->count > 0 ? listed->items[0]
                                 : text_string(url_split(text_of(search->trusted.server)).origin);
    const char *chosen = stated;
    FOR_EACH(issuer, listed) {
        if (strcmp(*issuer, stated) == 0)
            return stated;
        if (chosen == stated && address_has_origin_of(*issuer, stated))
            chosen = *issuer;
    }
    return chosen;
}

static bool lists(const json_t *metadata, const char *key, const char *item)
{
    string_list items = json_strings(json_object_get(metadata, key));
    string_list_add(&items, NULL);
    return is_one_of(item, items.items);
}

static const char *endpoint_in(struct search *search, const json_t *metadata, const char *key)
{
    const char *address = member_text(metadata, key);
    return address && is_allowed(search, key, address) ? address : NULL;
}

static void take_endpoints(struct search *search, const json_t *metadata, struct discovery *found)
{
    found->authorization_endpoint = endpoint_in(search, metadata, "authorization_endpoint");
    found->token_endpoint = endpoint_in(search, metadata, "token_endpoint");
    found->registration_endpoint = endpoint_in(search, metadata, "registration_endpoint");
    found->revocation_endpoint = endpoint_in(search, metadata, "revocation_endpoint");
    found->auth_methods =
        json_strings(json_object_get(metadata, "token_endpoint_auth_methods_supported"));
    found->has_pkce = lists(metadata, "code_challenge_methods_supported", "S256");
    found->has_offline_access = lists(metadata, "scopes_supported", "offline_access");
    found->sends_issuer =
        json_is_true(json_object_get(metadata, "authorization_response_iss_parameter_supported"));
    found->takes_client_id_urls =
        json_is_true(json_object_get(metadata, "client_id_metadata_document_supported"));
    if (!found->token_endpoint && !search->failure)
        search->failure = "the authorization server's metadata has no token_endpoint";
}

/* Google and JumpCloud differ from their listed name by a final slash. */
static void take_issuer(struct search *search, const json_t *metadata, const char *expected,
                        struct discovery *found)
{
    const struct text issuer = json_text(json_object_get(metadata, "issuer"));
    found->issuer = issuer.data;
    if (!text_equals(without_slash(issuer), without_slash(text_of(expected))))
        search->failure = format("the authorization server at %s calls itself \"%s\"; if that is "
                                 "as it should be, state that name as oauth.issuer",
                                 address_label(expected), printable(text_label(issuer)));
}

/* The protocol of 2025-03-26 lets a server have no metadata at all. */
static void take_default_endpoints(const char *origin, struct discovery *found)
{
    found->issuer = origin;
    found->authorization_endpoint = format("%s/authorize", origin);
    found->token_endpoint = format("%s/token", origin);
    found->registration_endpoint = format("%s/register", origin);
    found->has_pkce = true;
}

static void find_authorization_server(struct search *search, const string_list *listed, long status,
                                      struct discovery *found)
{
    const char *issuer = choose_issuer(search, listed);
    const char *stated = search->trusted.issuer;
    const json_t *metadata = find_issuer_metadata(search, issuer);
    if (search->failure)
        return;
    if (metadata) {
        take_issuer(search, metadata, stated ? stated : issuer, found);
        take_endpoints(search, metadata, found);
    } else if (listed->count > 0 || stated) {
        search->failure =
            format("the authorization server at %s has no metadata", address_label(issuer));
    } else if (status == HTTP_UNAUTHORIZED) {
        take_default_endpoints(issuer, found);
    } else {
        search->failure = format("it offers no OAuth login: it has no OAuth metadata, and "
                                 "answers a request without a token with HTTP %ld",
                                 status);
    }
}

const char *discover(const struct login_request *request, const struct environment *environment,
                     string_list headers, struct discovery *found)
{
    struct search search = {environment, {request->url, request->settings.issuer}, headers};
    const struct http_reply reply = provoke_challenge(&search);
    const struct challenge challenge = challenge_parse(reply.challenge);
    *found = (struct discovery){.challenged_scope = challenge.scope};
    const json_t *metadata = find_resource_metadata(&search, challenge.resource_metadata);
    if (!search.failure)
        take_resource(&search, metadata, request->settings.resource, found);
    const string_list listed = json_strings(json_object_get(metadata, "authorization_servers"));
    if (!search.failure)
        find_authorization_server(&search, &listed, reply.status, found);
    return search.failure;
}
