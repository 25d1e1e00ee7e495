#include "core/base/base64.h"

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
