#include "core/base/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LETTERS ASCII_UPPER ASCII_LOWER

static struct text take_before(struct text *rest, const char *stops)
{
    const struct text taken = {rest->data, text_span_until(*rest, stops)};
    *rest = text_after(*rest, taken.size);
    return taken;
}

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
    struct url url = {.scheme = take_before(&rest, ":/")};
    if (!text_skip(&rest, "://")) {
        url.scheme.size = 0;
        rest = text;
    }
    url.authority = take_before(&rest, "/?#");
    url.origin = text_between(text.data, rest.data);
    url.path = take_before(&rest, "?#");
    url.query = take_before(&rest, "#");
    url.fragment = rest;
    split_authority(&url);
    return url;
}

static bool consists_of(struct text text, const char *characters)
{
    return text_span(text, characters) == text.size;
}

static bool equal_in_any_case(struct text one, struct text other)
{
    return one.size == other.size && strncasecmp(one.data, other.data, one.size) == 0;
}

static struct text without_root_dot(struct text host)
{
    host.size -= text_ends_with(host, ".");
    return host;
}

static bool parse_ipv4(struct text host, struct in_addr *address)
{
    return inet_pton(AF_INET, text_string(host), address) == 1;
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
    return is_dns_name(host) || parse_ipv4(host, &(struct in_addr){0}) ||
           parse_ipv6(host, &(struct in6_addr){0});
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
    return equal_in_any_case(one->scheme, other->scheme) &&
           equal_in_any_case(one->host, other->host) && url_port(one) == url_port(other);
}

bool url_is_loopback(const struct url *url)
{
    struct in_addr ipv4;
    struct in6_addr ipv6;
    if (parse_ipv4(url->host, &ipv4))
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
    return equal_in_any_case(host, pattern);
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

/* Gives NUL for a malformed escape. */
static char take_byte(struct text *text)
{
    const char first = text->data[0];
    *text = text_after(*text, 1);
    if (first != '%')
        return first;
    if (text->size < 2 || text_span((struct text){text->data, 2}, ASCII_DIGITS "abcdefABCDEF") < 2)
        return '\0';
    const char digits[] = {text->data[0], text->data[1], '\0'};
    *text = text_after(*text, 2);
    return (char)strtoul(digits, NULL, 16);
}

const char *url_unescape(struct text text)
{
    char *decoded = arena_alloc(text.size + 1);
    for (char *at = decoded; text.size > 0; at++)
        if ((*at = take_byte(&text)) == '\0')
            return NULL;
    return decoded;
}
