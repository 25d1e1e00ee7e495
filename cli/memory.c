/*
 * Replaces free() and realloc() for the whole process, so that freed memory is always wiped.
 *
 * Secrets pass through the buffers of libyaml, libfuse, libcurl and its TLS library, and the first
 * two have no allocator hook. The blocks are still glibc's, and are reused as ever. The cost is a
 * pass over each freed block, and a copy whenever realloc() must grow one.
 */
#include <dlfcn.h>
#include <malloc.h>
#include <string.h>

#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier): gcc 12 lacks it
#endif

/* Sanitizers bring an allocator of their own. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) &&                             \
    !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)

void free(void *memory)
{
    static void (*_Atomic next_free)(void *memory);
    if (!memory)
        return;
    if (!next_free)
        next_free = __extension__(void (*)(void *)) dlsym(RTLD_NEXT, "free");
    explicit_bzero(memory, malloc_usable_size(memory));
    next_free(memory);
}

void *realloc(void *memory, size_t size)
{
    const size_t old_size = malloc_usable_size(memory);
    if (memory && size > 0 && size <= old_size)
        return memory;
    void *moved = size > 0 || !memory ? malloc(size ? size : 1) : NULL;
    if (moved && memory)
        memcpy(moved, memory, old_size);
    if (moved || size == 0)
        free(memory);
    return moved;
}

#endif
