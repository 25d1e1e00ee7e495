/*
 * Digests and base64: the ways in which bytes become a short word that is safe in a name or a URL.
 */
#pragma once

#include "core/base/text.h"

enum { SHA256_DIGITS = 64 };

/* Gives the SHA-256 in hexadecimal. */
const char *digest_of(struct text text);

/* Gives the SHA-512 in hexadecimal, by which npm names its folders. */
const char *sha512_of(const char *string);

/* Gives the first digits of a string's SHA-256, for use in a name. */
const char *short_digest(const char *string, int digits);

/* FNV-1a, for where a collision costs only time. It never gives 0. */
uint32_t quick_hash(struct text text);

/* The two encodings of RFC 4648. */

const char *base64_of(struct text bytes);

/* Encodes with the alphabet for URLs, and no padding. */
const char *base64url_of(struct text bytes);

/* Decodes that, and stops at the first character that is not of that alphabet. */
struct text base64url_decode(struct text encoded);
