#include "core/base/digest.h"

#include <sha2.h>

const char *digest_of(struct text text)
{
    return SHA256Data((const uint8_t *)text.data, text.size,
                      arena_alloc(SHA256_DIGEST_STRING_LENGTH));
}

const char *sha512_of(const char *string)
{
    return SHA512Data((const uint8_t *)string, strlen(string),
                      arena_alloc(SHA512_DIGEST_STRING_LENGTH));
}

const char *short_digest(const char *string, int digits)
{
    return format("%.*s", digits, digest_of(text_of(string)));
}

uint32_t quick_hash(struct text text)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < text.size; i++)
        hash = (hash ^ (unsigned char)text.data[i]) * 16777619U;
    return hash ? hash : 1;
}

#define ALPHANUMERIC ASCII_UPPER ASCII_LOWER ASCII_DIGITS

static const char *encode(struct text bytes, const char *alphabet, const char *padding)
{
    struct buffer encoded = {0};
    unsigned bits = 0;
    unsigned count = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        bits = bits << 8 | (unsigned char)bytes.data[i];
        for (count += 8; count >= 6; count -= 6)
            buffer_add_char(&encoded, alphabet[bits >> (count - 6) & 0x3f]);
    }
    if (count > 0)
        buffer_add_char(&encoded, alphabet[bits << (6 - count) & 0x3f]);
    for (size_t size = encoded.size; size % 4 != 0; size++)
        buffer_add_string(&encoded, padding);
    return buffer_text(&encoded).data;
}

const char *base64_of(struct text bytes)
{
    return encode(bytes, ALPHANUMERIC "+/", "=");
}

const char *base64url_of(struct text bytes)
{
    return encode(bytes, ALPHANUMERIC "-_", "");
}

struct text base64url_decode(struct text encoded)
{
    static const char alphabet[] = ALPHANUMERIC "-_";
    struct buffer bytes = {0};
    unsigned bits = 0;
    unsigned count = 0;
    for (size_t i = 0, size = text_span(encoded, alphabet); i < size; i++) {
        bits = bits << 6 | (unsigned)(strchr(alphabet, encoded.data[i]) - alphabet);
        for (count += 6; count >= 8; count -= 8)
            buffer_add_char(&bytes, (char)(bits >> (count - 8)));
    }
    return buffer_text(&bytes);
}
