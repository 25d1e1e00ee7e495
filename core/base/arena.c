#include "core/base/arena.h"

#include <errno.h>
#include <jansson.h>
#include <setjmp.h>
#include <stdalign.h>
#include <stdlib.h>

#include "core/base/limits.h"

/* Test builds set this to 0, so that sanitizers and fault injection see every allocation. */
#ifndef ARENA_BLOCK_BYTES
#define ARENA_BLOCK_BYTES 16384
#endif

struct block {
    struct block *next;
    alignas(max_align_t) char bytes[];
};

struct resource {
    struct resource *next;
    void (*release)(void *resource);
    alignas(max_align_t) char bytes[];
};

struct arena {
    struct arena_mark held;
    jmp_buf abandon;
    int result; /* of work that was abandoned */
};

/* It is per thread and not a parameter, because jansson's allocator hooks carry no context. */
static _Thread_local struct arena *current;

void arena_abandon(int result)
{
    current->result = result;
    longjmp(current->abandon, 1);
}

void arena_exhausted(void)
{
    arena_abandon(-ENOMEM);
}

static char *add_block(size_t size)
{
    if (size > LIMIT_ARENA_BYTES - current->held.total_size)
        arena_exhausted();
    struct block *block = malloc(sizeof *block + size);
    if (!block)
        arena_exhausted();
    block->next = current->held.blocks;
    current->held.blocks = block;
    current->held.total_size += size;
    return block->bytes;
}

/* Small allocations share a block. A large one gets its own, so that little is left unused. */
static void *take(size_t size)
{
    if (size >= ARENA_BLOCK_BYTES / 4 + 1 || size == 0)
        return add_block(size);
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size > current->held.spare_size) {
        current->held.spare = add_block(ARENA_BLOCK_BYTES);
        current->held.spare_size = ARENA_BLOCK_BYTES;
    }
    current->held.spare_size -= size;
    return current->held.spare + current->held.spare_size;
}

void *arena_alloc(size_t size)
{
    return memset(take(size), 0, size);
}

void *arena_copy(const void *data, size_t size)
{
    return memcpy(take(size), data, size);
}

void *arena_resource(size_t size, void (*release)(void *resource))
{
    struct resource *resource = arena_alloc(sizeof *resource + size);
    resource->release = release;
    resource->next = current->held.resources;
    current->held.resources = resource;
    return resource->bytes;
}

struct arena_mark arena_mark(void)
{
    return current->held;
}

void arena_rewind(struct arena_mark mark)
{
    struct arena_mark *held = &current->held;
    for (; held->resources != mark.resources; held->resources = held->resources->next)
        held->resources->release(held->resources->bytes);
    while (held->blocks != mark.blocks) {
        struct block *block = held->blocks;
        held->blocks = block->next;
        free(block);
    }
    *held = mark;
}

void *arena_rewind_keeping(struct arena_mark mark, const void *data, size_t size)
{
    char *copy = memcpy(add_block(size + 1), data, size);
    copy[size] = '\0';
    struct block *kept = current->held.blocks;
    current->held.blocks = kept->next;
    arena_rewind(mark);
    kept->next = current->held.blocks;
    current->held.blocks = kept;
    current->held.total_size += size + 1;
    return copy;
}

/* This is a function of its own, so that it has no local variable for longjmp() to clobber. */
static __attribute__((noinline)) int attempt(int (*work)(void *context), void *context)
{
    if (setjmp(current->abandon) != 0)
        return current->result;
    return work(context);
}

int arena_run(int (*work)(void *context), void *context)
{
    struct arena *outer = current;
    struct arena arena = {0};
    current = &arena;
    const int result = attempt(work, context);
    arena_rewind((struct arena_mark){0});
    current = outer;
    return result;
}

static void leave_to_arena(void *memory)
{
    (void)memory;
}

static __attribute__((constructor)) void attach_jansson(void)
{
    json_set_alloc_funcs(take, leave_to_arena);
    json_object_seed(0);
}
