/*
 * A buffer on the heap, for bytes that outlive an arena or arrive in a libcurl callback. An arena
 * that runs out jumps, and nothing may jump through libcurl. A zeroed one is empty.
 */
#pragma once

#include "core/base/text.h"

struct bytes {
    char *data; /* NUL-terminated once anything was added */
    size_t size;
    size_t capacity;
};

/* Both are false, with the buffer unchanged, if memory runs out. */
bool bytes_reserve(struct bytes *bytes, size_t extra);
bool bytes_add(struct bytes *bytes, struct text text);

/* These add to the content or replace it, or abandon the arena's work: so not for a callback. */
void bytes_append(struct bytes *bytes, struct text text);
void bytes_set(struct bytes *bytes, struct text text);

/* Takes bytes off the front. A large buffer that becomes empty gives its memory back. */
void bytes_drop(struct bytes *bytes, size_t size);
void bytes_free(struct bytes *bytes);

struct text bytes_text(const struct bytes *bytes);
