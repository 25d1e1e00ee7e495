/*
 * The one URL parser. A host decides who gets a secret, so url_parse() refuses whatever libcurl,
 * Node.js and a browser might read in different ways, instead of repairing it.
 */
#pragma once

#include "core/base/text.h"

/* Every part points into the text that was split, and is empty if the URL lacks it. */
struct url {
    struct text origin; /* all that comes before the path */
    struct text scheme;
    struct text authority; /* userinfo@host:port */
    struct text userinfo;
    struct text host; /* an IPv6 address keeps its brackets */
    struct text port;
    struct text path;
    struct text query;    /* with its ? */
    struct text fragment; /* with its # */
};

/* Splits any text and checks nothing, so the result is fit for showing but not for deciding. */
struct url url_split(struct text text);

/*
 * Accepts only scheme://[userinfo@]host[:port]..., where the host is an ASCII name or an IP address
 * in its usual form. It refuses spaces, control characters and backslashes anywhere.
 */
bool url_parse(struct text text, struct url *url);

/* Writes %XX for each byte that is no letter, no digit and none of "-._~". */
const char *url_escape(struct text text);

/* Decodes each %XX. NULL if one is malformed, or if there would be a NUL. */
const char *url_unescape(struct text text);

/* The functions below take URLs that url_parse() has accepted. */

/* The stated port, else the scheme's usual one, else 0. */
unsigned url_port(const struct url *url);
bool url_same_origin(const struct url *one, const struct url *other);
bool url_is_loopback(const struct url *url);

/* The pattern is a host, or *.domain for every name below that domain. Case does not count. */
bool url_host_matches(const struct url *url, struct text pattern);
bool url_is_host_pattern(struct text pattern);

/* The absolute form of a reference such as /path or ?query. Dot segments are left to libcurl. */
const char *url_resolve(const struct url *base, struct text reference);
