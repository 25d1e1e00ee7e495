/* What the daemon knows of the one mount that it serves. */
#pragma once

#include "core/state/sessions.h"

struct mount_config {
    const char *folder;
    const char *program;
    const char *only_session; /* It is NULL unless this is a per-session mount. */
    struct state state;
    struct settings settings; /* They come from the flags of `mount`. */
    struct process_env process;
    string_list fuse_options;
};

/* It is set before any thread starts, and never changes. */
extern struct this_mount {
    struct mount_config config;
    pid_t pid;
    uid_t owner;
    gid_t group;
    struct timespec mounted;
    struct inode *root; /* It is the top folder, or the only session's. */
} this_mount;
