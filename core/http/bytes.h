/*
 * A buffer on the heap, for bytes that outlive an arena or arrive in a libcurl callback. An arena
 * that runs out of memory calls longjmp(), which must never pass through libcurl. A zeroed buffer
 * is empty.
 */
#pragma once

#include "core/base/text.h"

/* Gives zeroed memory for free(), or abandons the arena's work. So it is not for a callback. */
void *heap_alloc(size_t size) __attribute__((returns_nonnull));

struct bytes {
    char *data; /* NUL-terminated once anything was added */
    size_t size;
    size_t capacity;
};

/* False, with the buffer unchanged, if memory runs out. */
bool bytes_add(struct bytes *bytes, struct text text);

/* These add to the content or replace it, or abandon the arena's work: so not for a callback. */
void bytes_append(struct bytes *bytes, struct text text);
void bytes_set(struct bytes *bytes, struct text text);

/* Takes bytes off the front. A large buffer that becomes empty gives its memory back. */
void bytes_drop(struct bytes *bytes, size_t size);
void bytes_free(struct bytes *bytes);

/* Frees each buffer of a list that ends with NULL. */
void bytes_free_all(struct bytes *const *list);
#define BYTES_FREE_ALL(...) bytes_free_all((struct bytes *const[]){__VA_ARGS__, NULL})

struct text bytes_text(const struct bytes *bytes);

/* Splits the content, and gives the pieces in the arena. A final separator adds no piece. */
string_list bytes_split(const struct bytes *bytes, char separator);
