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

/* Calls work(context) in a new arena and returns its result, or -ENOMEM. Arenas nest. */
int arena_run(int (*work)(void *context), void *context);

/* Gives zeroed memory. */
void *arena_alloc(size_t size) __attribute__((returns_nonnull));
void *arena_copy(const void *data, size_t size) __attribute__((returns_nonnull));

/* Gives zeroed memory that is handed to release() when the arena ends. */
void *arena_resource(size_t size, void (*release)(void *resource));

/* All that an arena holds at one moment. */
struct arena_mark {
    struct block *blocks;
    struct resource *resources;
    char *spare;
    size_t spare_size;
    size_t total_size;
};

/* Rewinding ends all that came after the mark, so nothing older may point to it. */
struct arena_mark arena_mark(void);
void arena_rewind(struct arena_mark mark);

/* Abandons the work, for a library that ran out of its own memory. */
_Noreturn void arena_exhausted(void);
