#include "core/base/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>

#define LETTERS ASCII_UPPER ASCII_LOWER

static void split_authority(struct url *url)
{
    struct text rest = url->authority;
    const char *at = memrchr(rest.data, '@', rest.size);
    url->userinfo = text_between(rest.data, at ? at : rest.data);
    if (at)
        rest = text_between(at + 1, text_end(rest));
    const char *colon = text_ends_with(rest, "]") ? NULL : memrchr(rest.data, ':', rest.size);
    url->host = text_between(rest.data, colon ? colon : text_end(rest));
    url->port = text_between(colon ? colon + 1 : text_end(rest), text_end(rest));
}

struct url url_split(struct text text)
{
    struct text rest = text;
    struct url url = {.scheme = text_take_before(&rest, ":/")};
    if (!text_skip(&rest, "://")) {
        url.scheme.size = 0;
        rest = text;
    }
    url.authority = text_take_before(&rest, "/?#");
    url.origin = text_between(text.data, rest.data);
    url.path = text_take_before(&rest, "?#");
    url.query = text_take_before(&rest, "#");
    url.fragment = rest;
    split_authority(&url);
    return url;
}

static bool consists_of(struct text text, const char *characters)
{
    return text_span(text, characters) == text.size;
}

static struct text without_root_dot(struct text host)
{
    host.size -= text_ends_with(host, ".");
    return host;
}

static bool is_ipv4(struct text host)
{
    return inet_pton(AF_INET, text_string(host), &(struct in_addr){0}) == 1;
}

static bool parse_ipv6(struct text host, struct in6_addr *address)
{
    return text_skip(&host, "[") && text_ends_with(host, "]") &&
           inet_pton(AF_INET6, text_string((struct text){host.data, host.size - 1}), address) == 1;
}

/* A last label that is a number makes resolvers read the name as an address: 127.1, 0x7f000001. */
static bool is_dns_name(struct text host)
{
    host = without_root_dot(host);
    if (!consists_of(host, ASCII_WORD "-.") || text_ends_with(host, "."))
        return false;
    struct text label;
    do
        label = text_take_until(&host, '.');
    while (label.size > 0 && host.size > 0);
    return !consists_of(label, ASCII_DIGITS) && !text_starts_with(label, "0x") &&
           !text_starts_with(label, "0X");
}

static bool is_host(struct text host)
{
    return is_dns_name(host) || is_ipv4(host) || parse_ipv6(host, &(struct in6_addr){0});
}

static bool has_ambiguous_byte(struct text text)
{
    for (const char *at = text.data; at < text_end(text); at++)
        if (*at == ' ' || *at == '\\' || iscntrl((unsigned char)*at))
            return true;
    return false;
}

bool url_parse(struct text text, struct url *url)
{
    *url = url_split(text);
    return !has_ambiguous_byte(text) && text_span(url->scheme, LETTERS) > 0 &&
           consists_of(url->scheme, LETTERS ASCII_DIGITS "+-.") &&
           consists_of(url->userinfo, ASCII_WORD "-.~%!$&'()*+,;=:") && is_host(url->host) &&
           consists_of(url->port, ASCII_DIGITS) && url->port.size <= strlen("65535") &&
           url_port(url) <= UINT16_MAX;
}

unsigned url_port(const struct url *url)
{
    enum { HTTP_PORT = 80, HTTPS_PORT = 443 };
    if (url->port.size > 0)
        return (unsigned)strtoul(text_string(url->port), NULL, 10);
    if (text_is_any_case(url->scheme, "https") || text_is_any_case(url->scheme, "wss"))
        return HTTPS_PORT;
    if (text_is_any_case(url->scheme, "http") || text_is_any_case(url->scheme, "ws"))
        return HTTP_PORT;
    return 0;
}

bool url_same_origin(const struct url *one, const struct url *other)
{
    return text_is_any_case(one->scheme, text_string(other->scheme)) &&
           text_is_any_case(one->host, text_string(other->host)) &&
           url_port(one) == url_port(other);
}

bool url_is_loopback(const struct url *url)
{
    struct in6_addr ipv6;
    if (is_ipv4(url->host))
        return text_starts_with(url->host, "127.");
    if (parse_ipv6(url->host, &ipv6))
        return IN6_IS_ADDR_LOOPBACK(&ipv6);
    return url_host_matches(url, text_of("localhost"));
}

bool url_is_host_pattern(struct text pattern)
{
    return text_skip(&pattern, "*.") ? is_dns_name(pattern) : is_host(pattern);
}

bool url_host_matches(const struct url *url, struct text pattern)
{
    struct text host = without_root_dot(url->host);
    pattern = without_root_dot(pattern);
    /* The dot stays in the suffix, so that *.acme.com does not match notacme.com. */
    if (text_starts_with(pattern, "*.") && host.size >= pattern.size) {
        pattern = text_after(pattern, 1);
        host = text_after(host, host.size - pattern.size);
    }
    return text_is_any_case(host, text_string(pattern));
}

const char *url_resolve(const struct url *base, struct text reference)
{
    const char *tail = text_string(reference);
    const char *origin = text_string(base->origin);
    if (text_starts_with(text_after(reference, text_span_until(reference, ":/?#")), ":"))
        return tail;
    if (text_starts_with(reference, "//"))
        return format("%s:%s", text_string(base->scheme), tail);
    if (text_starts_with(reference, "/"))
        return format("%s%s", origin, tail);
    if (text_starts_with(reference, "?"))
        return format("%s%s%s", origin, text_string(base->path), tail);
    if (reference.size == 0 || text_starts_with(reference, "#"))
        return format("%s%s%s%s", origin, text_string(base->path), text_string(base->query), tail);
    const char *slash = memrchr(base->path.data, '/', base->path.size);
    return format("%s%s/%s", origin, slash ? text_string(text_between(base->path.data, slash)) : "",
                  tail);
}

static const char *percent_encoded(struct text text, size_t index)
{
    const bool is_plain = text_span((struct text){text.data + index, 1}, ASCII_WORD "-.~") == 1;
    return is_plain ? NULL : format("%%%02X", (unsigned char)text.data[index]);
}

const char *url_escape(struct text text)
{
    return text_string(text_escaped(text, percent_encoded));
}

const char *url_unescape(struct text text)
{
    char *decoded = arena_alloc(text.size + 1);
    for (char *at = decoded; text.size > 0; at++) {
        const bool is_escape = text_skip(&text, "%");
        const struct text taken = text_slice(text, 0, is_escape ? 2 : 1);
        if (is_escape && text_span(taken, ASCII_DIGITS "abcdefABCDEF") < 2)
            return NULL;
        *at = (char)(is_escape ? strtol(text_string(taken), NULL, 16) : taken.data[0]);
        if (*at == '\0')
            return NULL;
        text = text_after(text, taken.size);
    }
    return decoded;
}
