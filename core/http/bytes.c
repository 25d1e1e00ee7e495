#include "core/http/bytes.h"

#include <stdlib.h>

enum { LARGEST_IDLE_CAPACITY = 128 * 1024 };

void *heap_alloc(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        arena_exhausted();
    return memory;
}

bool bytes_add(struct bytes *bytes, struct text text)
{
    const size_t needed = bytes->size + text.size + 1;
    if (needed > bytes->capacity) {
        const size_t capacity = needed > 2 * bytes->capacity ? needed : 2 * bytes->capacity;
        char *data = realloc(bytes->data, capacity);
        if (!data)
            return false;
        *bytes = (struct bytes){data, bytes->size, capacity};
    }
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

void bytes_free_all(struct bytes *const *list)
{
    while (*list)
        bytes_free(*list++);
}

struct text bytes_text(const struct bytes *bytes)
{
    return (struct text){bytes->data ? bytes->data : "", bytes->size};
}

string_list bytes_split(const struct bytes *bytes, char separator)
{
    string_list pieces = {0};
    for (struct text rest = bytes_text(bytes); rest.size > 0;)
        string_list_add(&pieces, text_string(text_take_until(&rest, separator)));
    return pieces;
}
