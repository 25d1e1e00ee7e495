/*
 * Memory for one piece of work: a render, a request or a command.
 *
 * Everything that core/ returns lives in the calling thread's innermost arena and goes away with
 * it, so nothing is freed or reference-counted by hand. So do jansson's values: a constructor makes
 * the arena its allocator, so json_decref() frees nothing, and jansson works only inside an arena.
 * A process that runs for long must give each message or round an arena of its own.
 *
 * An allocation never returns NULL. When memory runs out, longjmp() abandons the work, and
 * arena_run() returns -ENOMEM. Hence three rules:
 *
 * - Hold no mutex across an allocation.
 * - Put any other resource in arena_resource(), or a descriptor in arena_fd() of system/io.h.
 * - In a callback from libcurl or libfuse, allocate only under an arena_run() of that callback.
 */
#pragma once

#include <stddef.h>
#include <string.h>

/* Calls work(context) in a new arena and returns its result, or -ENOMEM. Arenas nest. */
int arena_run(int (*work)(void *context), void *context);

/* Gives zeroed memory. */
void *arena_alloc(size_t size) __attribute__((returns_nonnull));
void *arena_copy(const void *data, size_t size) __attribute__((returns_nonnull));

/* Gives zeroed memory that is handed to release() when the arena ends. */
void *arena_resource(size_t size, void (*release)(void *resource));

/* A position in an arena: all that it held at one moment. */
struct arena_mark {
    struct block *blocks;
    struct resource *resources;
    char *spare;
    size_t spare_size;
    size_t total_size;
};

/*
 * Rewinding frees all that was allocated after the mark, and releases its resources. So nothing
 * that is kept may point to that memory. A loop uses this to stay small.
 */
struct arena_mark arena_mark(void);
void arena_rewind(struct arena_mark mark);

/* Rewinds, but keeps a copy of the small result of much work. The copy ends in a further NUL. */
void *arena_rewind_keeping(struct arena_mark mark, const void *data, size_t size);

/* Ends the work at once. The innermost arena_run() releases what it held, and returns `result`. */
_Noreturn void arena_abandon(int result);

/* Abandons the work with -ENOMEM, for a library that ran out of its own memory. */
_Noreturn void arena_exhausted(void);

/* Typed arrays that grow in the arena. A zeroed one is empty. */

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

/* A vector stores no capacity: that is its count, rounded up to a power of two. */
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
