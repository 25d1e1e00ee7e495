/* One mount's state, and what its handlers share. */
#pragma once

#include <fuse_lowlevel.h>

#include "core/views/views.h"
#include "fs/inodes.h"
#include "fs/input_watch.h"
#include "fs/invalidator.h"
#include "fs/secret_cache.h"
#include "fs/watchdog.h"

/* It is fixed for the life of a mount. */
struct mount_config {
    const char *folder;
    const char *program;
    const char *only_session; /* It is NULL unless this is a per-session mount. */
    struct state state;
    struct settings settings; /* They come from the flags of `mount`. */
    struct process_env process;
    string_list fuse_options;
};

/* How other threads tell the maintenance thread that there is work. */
struct maintenance_wakeup {
    int fd; /* It is an eventfd. */
    atomic_bool is_due, is_urgent, must_stop;
    atomic_bool has_forgotten_secret; /* A command removed one, so watchers should hear of it. */
};

struct filesystem {
    const struct mount_config *config;
    struct fuse_session *fuse;
    pid_t pid;
    uid_t owner;
    gid_t group;
    struct timespec mounted;
    struct inode *root; /* It is `top`, or the only session's folder. */
    struct inode top, sessions, procs, self, xattr_folder;
    struct daemon_secret_cache secrets;
    struct saves saves;
    struct input_watch inputs;
    struct maintenance_wakeup wakeup;
    struct invalidator invalidator;
    atomic_uint fetching; /* It counts the threads that fetch secrets for a read. */
    struct inode_table inodes;
    pthread_mutex_t listings_lock;
    LIST_HEAD(, listing) listings; /* These are open. An unmount releases none of them. */
    struct watchdog watchdog;
    atomic_uint_fast64_t next_sequence;
};

struct filesystem *filesystem_of(fuse_req_t request);
struct inode *inode_from_id(fuse_req_t request, fuse_ino_t id);
bool is_from_owner(fuse_req_t request);
bool is_from_invalidator(fuse_req_t request);

/* Returns whether a session's folder has this subfolder. */
bool has_view_folder(const struct filesystem *filesystem, enum view_folder folder);

/* Asks for a round of maintenance soon. If it is urgent, the cache is trimmed at once. */
void request_maintenance(struct filesystem *filesystem, bool is_urgent);

struct stat inode_status(const struct filesystem *filesystem, struct inode *inode);

/* Gives the seconds for which the kernel may cache that status. */
double inode_status_lifetime(const struct inode *inode);

/* Gives up references that the kernel, or a handler, had to an inode. */
void inode_release(struct filesystem *filesystem, struct inode *inode, uint64_t count);

/* Answers a lookup, passing one reference on to the kernel. A NULL inode means ENOMEM. */
void reply_entry(fuse_req_t request, struct inode *inode);

/* Gives the part of the content that a read asks for. */
struct text requested_slice(struct text content, size_t size, off_t offset);

/* Takes 0 or a negative errno. */
void reply_result(fuse_req_t request, int result);

/* Returns 0, or -ENOENT if the session or process is gone. */
int session_dir_check(struct filesystem *filesystem, enum dir_kind kind, const char *name);
