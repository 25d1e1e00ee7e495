#include "core/oauth/discovery.h"

#include <arpa/inet.h>

#include "core/oauth/provider.h"

/*
 * How far an address can be reached from, from the widest to the narrowest. A server may name
 * addresses of its own reach or a wider one, so a public server cannot send us to a private
 * address.
 */
enum reach { REACH_PUBLIC, REACH_PRIVATE, REACH_LOOPBACK, REACH_LINK_LOCAL };

/*
 * IPv4 networks are written as mapped into IPv6, so that one table covers both ways to write one.
 */
static const struct {
    const char *network;
    unsigned bits;
    enum reach reach;
} networks[] = {
    {"::ffff:0.0.0.0", 96 + 8, REACH_LOOPBACK},
    {"::ffff:127.0.0.0", 96 + 8, REACH_LOOPBACK},
    {"::", 96, REACH_LOOPBACK},
    {"::ffff:10.0.0.0", 96 + 8, REACH_PRIVATE},
    {"::ffff:100.64.0.0", 96 + 10, REACH_PRIVATE},
    {"::ffff:172.16.0.0", 96 + 12, REACH_PRIVATE},
    {"::ffff:192.168.0.0", 96 + 16, REACH_PRIVATE},
    {"fc00::", 7, REACH_PRIVATE},
    {"::ffff:169.254.0.0", 96 + 16, REACH_LINK_LOCAL},
    {"fe80::", 10, REACH_LINK_LOCAL},
};

static bool is_in_network(const struct in6_addr *address, const char *network, unsigned bits)
{
    struct in6_addr base = {0};
    inet_pton(AF_INET6, network, &base);
    for (unsigned bit = 0; bit < bits; bit++)
        if ((address->s6_addr[bit / 8] ^ base.s6_addr[bit / 8]) & 0x80 >> bit % 8)
            return false;
    return true;
}

/* A name is not looked up. It needs https, so its certificate ties it to whoever owns the name. */
static enum reach reach_of(const struct url *url)
{
    if (url_is_loopback(url) || url_host_matches(url, text_of("*.localhost")))
        return REACH_LOOPBACK;
    struct text host = url->host;
    const char *written = text_skip(&host, "[") ? text_string(text_take_until(&host, ']'))
                                                : format("::ffff:%s", text_string(host));
    struct in6_addr address;
    if (inet_pton(AF_INET6, written, &address) == 1)
        for (size_t i = 0; i < COUNT_OF(networks); i++)
            if (is_in_network(&address, networks[i].network, networks[i].bits))
                return networks[i].reach;
    return REACH_PUBLIC;
}

static bool address_has_origin_of(const char *address, const char *other)
{
    struct url one, two;
    return url_parse(text_of(address), &one) && url_parse(text_of(other), &two) &&
           url_same_origin(&one, &two);
}

const char *address_refusal(const struct login_request *request, const char *address)
{
    struct url url, server;
    if (!url_parse(text_of(address), &url) || url.fragment.size > 0 ||
        !url_parse(text_of(request->url), &server))
        return "it is not a valid URL";
    if (address_has_origin_of(address, request->url) ||
        (request->settings.issuer && address_has_origin_of(address, request->settings.issuer)))
        return NULL;
    const bool is_local_http = text_is_any_case(url.scheme, "http") && url_is_loopback(&url);
    if (!text_is_any_case(url.scheme, "https") && !is_local_http)
        return "it is not https";
    if (url.userinfo.size > 0)
        return "it has a user's name before its host";
    if (reach_of(&url) == REACH_LINK_LOCAL || reach_of(&url) > reach_of(&server))
        return "it is a private address; if you trust it, state it as oauth.issuer";
    return NULL;
}

const char *address_label(const char *address)
{
    const struct url url = url_split(text_of(address));
    return printable(text_label(text_between(url.host.data, text_end(url.authority))));
}

enum { MOST_REDIRECTS = 3 };

static struct text without_slash(struct text text)
{
    text.size -= text_ends_with(text, "/");
    return text;
}

static bool is_allowed(struct discovery *found, const char *what, const char *address)
{
    const char *refusal = address_refusal(found->request, address);
    if (refusal && !found->failure)
        found->failure = format("the server's %s is refused, as %s", what, refusal);
    return !found->failure;
}

/* The entry's own headers go to the MCP server's origin only. */
static struct oauth_reply ask(const struct discovery *found, struct http_request http,
                              bool skips_body)
{
    if (address_has_origin_of(http.url, found->request->url))
        headers_add_missing(&http.headers, &found->headers);
    http.may_repeat = true;
    return oauth_send((struct oauth_request){http, &found->record.via, .skips_body = skips_body});
}

/*
 * Sends a request with no token, to see how the server refuses it. It asks for the tools, since
 * some servers let `initialize` through.
 */
static struct oauth_reply provoke_challenge(struct discovery *found)
{
    const char *const *headers =
        NAMES("Accept: application/json, text/event-stream", "Content-Type: application/json");
    const char *url = found->request->url;
    const struct text body = text_of("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}");
    const struct oauth_reply got =
        ask(found, (struct http_request){"POST", url, string_list_of(headers), body}, true);
    if (got.status == 0)
        found->failure = got.summary;
    /* The older SSE transport takes only GET at its URL. */
    else if (got.status == HTTP_NOT_FOUND || got.status == HTTP_METHOD_NOT_ALLOWED)
        return ask(found, (struct http_request){"GET", url, string_list_of(headers)}, true);
    return got;
}

static struct oauth_reply get_metadata(struct discovery *found, const char *address)
{
    const string_list headers = string_list_of(NAMES(ACCEPT_JSON));
    struct oauth_reply got = {0};
    for (int i = 0; i <= MOST_REDIRECTS && is_allowed(found, "metadata address", address); i++) {
        got = ask(found, (struct http_request){"GET", address, headers}, false);
        if (!got.location)
            break;
        address = got.location;
    }
    return got;
}

/* The first document that has the key. An outage must not pass for a server without metadata. */
static json_t *find_metadata(struct discovery *found, const string_list *addresses, const char *key)
{
    const char *outage = NULL;
    FOR_EACH(address, addresses) {
        const struct oauth_reply got = get_metadata(found, *address);
        if (found->failure)
            return NULL;
        if (got.has_succeeded && json_object_get(got.json, key))
            return got.json;
        if (got.status == 0 || got.status >= HTTP_SERVER_ERROR)
            outage = format("cannot get the OAuth metadata from %s: %s", address_label(*address),
                            got.summary);
        if (got.status == 0 && !got.location)
            break;
    }
    found->failure = outage;
    return NULL;
}

static const char *well_known(const struct url *url, const char *name, struct text path)
{
    return format("%s/.well-known/%s%s", text_string(url->origin), name, text_string(path));
}

static json_t *find_resource_metadata(struct discovery *found, const char *stated)
{
    const struct url server = url_split(text_of(found->request->url));
    const struct text path = without_slash(server.path);
    string_list addresses = {0};
    if (stated)
        string_list_add(&addresses, url_resolve(&server, text_of(stated)));
    if (path.size > 0)
        string_list_add(&addresses, well_known(&server, "oauth-protected-resource", path));
    string_list_add(&addresses, well_known(&server, "oauth-protected-resource", text_of("")));
    return find_metadata(found, &addresses, "resource");
}

static json_t *find_issuer_metadata(struct discovery *found, const char *issuer)
{
    const struct url url = url_split(text_of(issuer));
    const struct text path = without_slash(url.path);
    string_list addresses =
        string_list_of(NAMES(well_known(&url, "oauth-authorization-server", path),
                             well_known(&url, "openid-configuration", path)));
    if (path.size > 0)
        string_list_add(&addresses, format("%s%s/.well-known/openid-configuration",
                                           text_string(url.origin), text_string(path)));
    return find_metadata(found, &addresses, "token_endpoint");
}

/* Whether a resource's URL covers the server. Many name their origin, or a folder above them. */
static bool covers(const char *resource, const char *server)
{
    struct text path = url_split(text_of(server)).path;
    const struct text prefix = without_slash(url_split(text_of(resource)).path);
    return address_has_origin_of(resource, server) && text_skip(&path, text_string(prefix)) &&
           (path.size == 0 || text_starts_with(path, "/"));
}

/*
 * Gives what the server calls itself. GitLab 19.2 and 19.3 give a list, where the standard has one
 * URL.
 */
static const char *resource_in(const json_t *metadata, const char *server)
{
    const struct url url = url_split(text_of(server));
    const json_t *resource = json_object_get(metadata, "resource");
    /* A password and a query are not for the authorization server to see. */
    if (!resource)
        return format("%s://%s", text_string(url.scheme),
                      text_string(without_slash(text_between(url.host.data, text_end(url.path)))));
    FOR_EACH_JSON(one, json_is_array(resource) ? resource : NULL)
        if (covers(json_text(one.value).data, server))
            return json_text(one.value).data;
    return json_text(json_is_array(resource) ? json_array_get(resource, 0) : resource).data;
}

static void take_resource(struct discovery *found, const json_t *metadata)
{
    const char *stated = found->request->settings.resource;
    const char *named = resource_in(metadata, found->request->url);
    const bool sends_none = strings_equal(stated, "false");
    found->record.resource = sends_none ? NULL : stated ? stated : named;
    if ((!stated || sends_none) && !found->failure && !covers(named, found->request->url))
        found->failure = format("its metadata describes another server, at %s; if that is as it "
                                "should be, state that server's URL as oauth.resource",
                                address_label(named));
}

/* Where to ask for the authorization server's metadata: at a stated issuer's origin, if any. */
static const char *choose_issuer(const struct discovery *found, const string_list *listed,
                                 const char *stated)
{
    if (!stated)
        return listed->count > 0 ? listed->items[0]
                                 : text_string(url_split(text_of(found->request->url)).origin);
    const char *chosen = stated;
    FOR_EACH(issuer, listed) {
        if (strcmp(*issuer, stated) == 0)
            return stated;
        if (chosen == stated && address_has_origin_of(*issuer, stated))
            chosen = *issuer;
    }
    return chosen;
}

bool discovery_lists(const struct discovery *found, const char *key, const char *item)
{
    const string_list items = json_strings(json_object_get(found->metadata, key));
    return string_list_has(&items, item);
}

static const char *endpoint(struct discovery *found, const char *key)
{
    const char *address = member_text(found->metadata, key);
    return address && is_allowed(found, key, address) ? address : NULL;
}

/* Google and JumpCloud differ from their listed name by a final slash. */
static void take_metadata(struct discovery *found, const char *listed)
{
    const char *stated = found->request->settings.issuer;
    const char *expected = stated ? stated : listed;
    const struct text issuer = json_text(json_object_get(found->metadata, "issuer"));
    if (!text_equals(without_slash(issuer), without_slash(text_of(expected))) &&
        (stated || !provider_has_issuer(listed, issuer.data)))
        found->failure = format("the authorization server at %s calls itself \"%s\"; if that is "
                                "as it should be, state that name as oauth.issuer",
                                address_label(expected), printable(text_label(issuer)));
    found->record.issuer = issuer.data;
    found->authorization_endpoint = endpoint(found, "authorization_endpoint");
    found->record.token_endpoint = endpoint(found, "token_endpoint");
    found->registration_endpoint = endpoint(found, "registration_endpoint");
    found->record.revocation_endpoint = endpoint(found, "revocation_endpoint");
    if (!found->record.token_endpoint && !found->failure)
        found->failure = "the authorization server's metadata has no token_endpoint";
    if (!found->request->settings.resource &&
        provider_at(found->authorization_endpoint)->refuses_resource)
        found->record.resource = NULL;
}

/*
 * Some issuers have no metadata of their own, and the MCP server's host serves it for them. Any
 * host could claim the stated name, so the endpoints that get secrets must be at that issuer's.
 */
static json_t *find_metadata_elsewhere(struct discovery *found, const char *listed)
{
    json_t *metadata = find_issuer_metadata(found, listed);
    for (const char *const *key = NAMES("token_endpoint", "revocation_endpoint"); *key; key++) {
        const char *address = member_text(metadata, *key);
        if (address && !address_has_origin_of(address, found->request->settings.issuer))
            found->failure =
                format("the metadata at %s names a %s that is not at oauth.issuer's "
                       "host; you can leave the login to each client with `bridge: false`",
                       address_label(listed), *key);
    }
    return metadata;
}

static void find_authorization_server(struct discovery *found, string_list listed, long status)
{
    const char *stated = found->request->settings.issuer;
    const char *issuer = choose_issuer(found, &listed, stated);
    found->metadata = find_issuer_metadata(found, issuer);
    if (!found->metadata && !found->failure && stated)
        found->metadata = find_metadata_elsewhere(found, choose_issuer(found, &listed, NULL));
    if (found->failure)
        return;
    if (found->metadata) {
        take_metadata(found, issuer);
    } else if (listed.count > 0 || stated) {
        found->failure = format("the authorization server at %s has no metadata; send a token in "
                                "a header, or leave the login to each client with `bridge: false`",
                                address_label(issuer));
    } else if (status == HTTP_UNAUTHORIZED) {
        /* The protocol of 2025-03-26 lets a server have no metadata at all. */
        found->record.issuer = issuer;
        found->authorization_endpoint = format("%s/authorize", issuer);
        found->record.token_endpoint = format("%s/token", issuer);
        found->registration_endpoint = format("%s/register", issuer);
    } else {
        found->failure = format("it offers no OAuth login: it has no OAuth metadata, and "
                                "answers a request without a token with HTTP %ld",
                                status);
    }
}

struct discovery discover(const struct login_request *request,
                          const struct environment *environment, string_list headers)
{
    struct discovery found = {request, headers, .record.via = {environment, request->tls}};
    const struct oauth_reply reply = provoke_challenge(&found);
    const struct challenge challenge = challenge_parse(reply.challenge);
    const json_t *metadata = find_resource_metadata(&found, challenge.resource_metadata);
    take_resource(&found, metadata);
    find_authorization_server(
        &found, json_strings(json_object_get(metadata, "authorization_servers")), reply.status);
    /* The entry's scopes count, else those that the server asks for, else all that it lists. */
    const string_list supported = json_strings(json_object_get(metadata, "scopes_supported"));
    const char *asked = request->settings.scope ? request->settings.scope : challenge.scope;
    const char *wanted = scope_wanted(request);
    found.record.scope = scope_union(asked || wanted ? asked : join(&supported, " "), wanted);
    return found;
}
