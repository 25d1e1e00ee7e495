#include "core/oauth/address.h"

#include <arpa/inet.h>

/* From the widest to the narrowest. A server may name addresses of its own reach or a wider one. */
enum reach { REACH_PUBLIC, REACH_PRIVATE, REACH_LOOPBACK, REACH_LINK_LOCAL };

/* IPv4 networks are written as mapped into IPv6, so that one table covers both ways to write one.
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

bool address_has_origin_of(const char *address, const char *other)
{
    struct url one, two;
    return other && url_parse(text_of(address), &one) && url_parse(text_of(other), &two) &&
           url_same_origin(&one, &two);
}

const char *address_refusal(const struct trusted_urls *trusted, const char *address)
{
    struct url url, server;
    if (!url_parse(text_of(address), &url) || url.fragment.size > 0 ||
        !url_parse(text_of(trusted->server), &server))
        return "it is not a valid URL";
    if (address_has_origin_of(address, trusted->server) ||
        address_has_origin_of(address, trusted->issuer))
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
