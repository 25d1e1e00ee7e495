#include "core/http/bytes.h"

#include <stdlib.h>

enum { LARGEST_IDLE_CAPACITY = 128 * 1024 };

bool bytes_reserve(struct bytes *bytes, size_t extra)
{
    const size_t needed = bytes->size + extra + 1;
    if (needed <= bytes->capacity)
        return true;
    const size_t capacity = needed > 2 * bytes->capacity ? needed : 2 * bytes->capacity;
    char *data = realloc(bytes->data, capacity);
    if (!data)
        return false;
    *bytes = (struct bytes){data, bytes->size, capacity};
    return true;
}

bool bytes_add(struct bytes *bytes, struct text text)
{
    if (!bytes_reserve(bytes, text.size))
        return false;
    if (text.size > 0)
        memcpy(bytes->data + bytes->size, text.data, text.size);
    bytes->size += text.size;
    bytes->data[bytes->size] = '\0';
    return true;
}

void bytes_append(struct bytes *bytes, struct text text)
{
    if (!bytes_add(bytes, text))
        arena_exhausted();
}

void bytes_set(struct bytes *bytes, struct text text)
{
    bytes->size = 0;
    bytes_append(bytes, text);
}

void bytes_drop(struct bytes *bytes, size_t size)
{
    if (size == 0)
        return;
    bytes->size -= size;
    memmove(bytes->data, bytes->data + size, bytes->size);
    bytes->data[bytes->size] = '\0';
    if (bytes->size == 0 && bytes->capacity > LARGEST_IDLE_CAPACITY)
        bytes_free(bytes);
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){0};
}

struct text bytes_text(const struct bytes *bytes)
{
    return (struct text){bytes->data ? bytes->data : "", bytes->size};
}
