/*
 * Which addresses a server may send us to. All that discovery finds is the server's word, so it
 * could point at the user's own network, or hold text that a browser's opener would run.
 */
#pragma once

#include "core/base/url.h"

/* What the user has written in the entry, and so trusts. */
struct trusted_urls {
    const char *server;
    const char *issuer; /* NULL unless the entry states one */
};

/* Why the address must not be requested or opened, as the end of a sentence. NULL if it may. */
const char *address_refusal(const struct trusted_urls *trusted, const char *address);

bool address_has_origin_of(const char *address, const char *other);

/* The host and port, for a message. The rest may hold a secret. */
const char *address_label(const char *address);
