/* inotify on the inputs of renders. For the tender's thread only. */
#pragma once

#include "core/files/guard.h"
#include "fs/inodes.h"

enum { NAME_FILTER_BITS = 65536 };

/* Starts zeroed, but for an fd of -1. */
struct input_watch {
    int fd;
    bool has_told_of_limit;
    uint8_t names[NAME_FILTER_BITS / 8]; /* by hash: those that matter in any watched folder */
    uint64_t secrets_generation;         /* as last seen */
};

void input_watch_add(struct input_watch *watch, const struct render *render, struct guard *guard);

/* Returns whether an input may have changed. */
bool input_watch_drain(struct input_watch *watch);

void input_watch_close(struct input_watch *watch);
