/* Typed arrays that grow in the arena. A zeroed one is empty. */
#pragma once

#include <stddef.h>
#include <string.h>

#include "core/base/arena.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

/* Adds a zeroed item and yields its address, which holds until the next addition. */
#define VECTOR_ADD(vector)                                                                         \
    ((vector)->items =                                                                             \
         vector_make_room((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items))), \
     &(vector)->items[(vector)->count++])

#define FOR_EACH(item, vector)                                                                     \
    for (__typeof__(*(vector)->items) *(item) = (vector)->items;                                   \
         (vector)->count > 0 && (item) < (vector)->items + (vector)->count; (item)++)

/* The capacity is implied: the count, rounded up to a power of two. */
static inline void *vector_make_room(void *items, size_t count, size_t item_size)
{
    if (count == 0)
        return arena_alloc(item_size);
    if (count & (count - 1))
        return items;
    return memcpy(arena_alloc(2 * count * item_size), items, count * item_size);
}

typedef VECTOR(const char *) string_list;

static inline void string_list_add(string_list *list, const char *string)
{
    *VECTOR_ADD(list) = string;
}
