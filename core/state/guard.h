/* Lets a caller watch or refuse each system call on a user's path: any of them may never return. */
#pragma once

struct guard {
    /* A negative errno refuses the call. */
    int (*enter)(struct guard *guard, const char *path);
    void (*leave)(struct guard *guard);
};

static inline int guard_enter(struct guard *guard, const char *path)
{
    return guard ? guard->enter(guard, path) : 0;
}

static inline void guard_leave(struct guard *guard)
{
    if (guard)
        guard->leave(guard);
}
