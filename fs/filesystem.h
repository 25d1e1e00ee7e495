/*
 * What the daemon's files offer each other. libfuse calls a handler on any of its threads, so any
 * thread may call these functions, unless they are said to be for the maintenance thread.
 */
#pragma once

#include <fuse_lowlevel.h>
#include <pthread.h>
#include <stdio.h>

#include "core/base/digest.h"
#include "core/base/limits.h"
#include "core/secrets/cache.h"
#include "fs/inodes.h"
#include "fs/this_mount.h"

/* daemon.c */

/* The thread blocks all signals, which must reach libfuse's loop. Failure is a negative errno. */
int thread_start(pthread_t *thread, void *(*work)(void *context), void *context);

/* Says on stderr why a file cannot be served, without allocating. The reason must be printable. */
void error_log_add(const struct inode *file, const char *reason);

/* Ends the process if it was told to stop, since a stuck thread would never let it return. */
void exit_if_stopping(void);

/* operations.c */

extern const struct fuse_lowlevel_ops filesystem_operations;

/* Waits for the requests that have threads of their own. */
void operations_finish(void);

/* renders.c */

/* A generated file's latest version, and the evidence that it is still current. */
struct render {
    struct render *next;        /* It is the next in its folder's list `latest`. */
    TAILQ_ENTRY(render) by_use; /* It links all cached renders, the last read first. */
    atomic_uint references;
    uint64_t sequence; /* It orders renders by their start. */
    struct version *version;
    atomic_uint readers; /* So many lookups are checking it, or making its successor. */
    /* It counts the checks of all its stamps, to tell a busy file that is worth watching. */
    atomic_uint full_checks;
    /* While the input watch is still in this epoch, only its files' stamps need checking. */
    atomic_uint_fast64_t quiet_epoch;
    uint64_t watch_set; /* The maintenance thread has added its inputs to this set of watches. */
    /* Under procs/, this is the digest of the process's directory and environment. */
    char process_digest[SHA256_DIGITS + 1];
    /* It is the secret cache's generation at the render's start, or 0 if it uses no manager. */
    uint64_t secrets_generation;
    /* These three are copied from struct stamps. */
    struct process_id process;
    bool is_volatile;
    struct text stamps;
};

/*
 * Gives a reference to a generated file's current version, rendering only if an input has changed.
 * Broken inputs give a failed version; -ENOENT means that the session or process is gone. Neither
 * this nor render_anew() abandons the caller's work.
 */
int render_current_version(struct inode file, struct version **version);

/* Without fetching, a file that needs a secret from a manager gets a pending version. */
enum fetching { WITHOUT_FETCHING, WITH_FETCHING };
int render_anew(struct inode file, enum fetching fetching, struct version **version);

/* Returns whether rendering again would give the same bytes. */
bool render_is_fresh(struct render *render);

/* Takes the render out of the cache, if it is still there. */
void render_drop(struct render *render);

/* Drops the renders of an ended session, which would otherwise keep its folder for ever. */
void renders_drop_all(struct session_dir *dir);

typedef VECTOR(struct render *) render_list;

/* Holds so many of the renders that were read last, newest first, until the arena ends. */
const render_list *renders_hold(size_t most);

/* Past this, the files that were read longest ago are dropped, by the kernel too. */
enum { MOST_CACHED_BYTES = 32 * MEBIBYTE };
size_t renders_cached_bytes(void);

/* secret_cache.c */

extern struct secret_cache fetched_secrets;

/* Wipes what has expired, and gives a number that rises with every change of the cache. */
uint64_t secret_cache_generation(void);

/* The deadline at which a value next expires, or 0 if the cache is empty. */
double secret_cache_first_expiry(void);

/*
 * Wipes the values that have expired, those whose keys have this prefix, and those whose items have
 * another revision by now. A NULL prefix, or revisions with no data, select nothing.
 */
void secret_cache_wipe(const char *prefix, struct text revisions);

/* An attribute of DAEMON_FOLDER, whose name starts with "user.". Failure is a negative errno. */
int attribute_get(const char *name, size_t room, struct text *value);
int attribute_set(const char *name, struct text value);

/* watchdog.c */

int watchdog_start(void);
void watchdog_stop(void);

/*
 * The watchdog times this thread's calls on the user's paths from here to watchdog_end(), which
 * must be reached. If one is stuck, it calls hand_over(), unless that is NULL, which returns
 * whether another thread will now answer.
 */
void watchdog_begin(bool (*hand_over)(const void *context), const void *context);

/* Returns whether the request is still the caller's to answer. */
bool watchdog_end(void);

/* input_watch.c */

void input_watch_open(void);

enum watch_purpose {
    WATCH_FOR_WAKEUPS, /* This leaves out shared folders such as /tmp, which change all the time. */
    WATCH_FOR_LOOKUPS, /* This watches those too, but only until their next event. */
};

/*
 * Watches each stamped file, and each folder from / to each stamped path. With WATCH_FOR_LOOKUPS,
 * it returns whether the epoch now covers all of those names.
 */
bool input_watch_add(struct text stamps, enum watch_purpose purpose);

/*
 * Gives a number that stays the same only while there is no event and no mount, or 0 while an event
 * is waiting.
 */
uint64_t input_watch_epoch(void);

/* The next three are for the maintenance thread. */

/* The descriptor to sleep on, or -1. */
int input_watch_fd(void);

/* Reads the events, and returns whether one concerns an input. */
bool input_watch_drain(void);

/*
 * Removes every watch and any unread event, if less than half of the additions are still in use.
 * Returns whether it has.
 */
bool input_watch_reset(size_t in_use);

/* invalidator.c */

/* Queues a replaced version for invalidator_notify(), if it is one that can be watched. */
void invalidator_announce(struct version *replaced);

/* The next three are for the handlers, which give the invalidator's child special answers. */

bool invalidator_is_child(pid_t caller);

/* Gives a reference to the old version that the child's lookup must get, or NULL for ENOENT. */
struct version *invalidator_expected(struct inode file);

/* The child has touched the expected version. */
void invalidator_advance(void);

/* The rest is for the maintenance thread. */

const char *version_path(const struct version *version);

/* Shows the watchers of the announced versions a rename. */
void invalidator_notify(void);

/* Makes the kernel drop these generated files, and these folders if they are gone. */
void invalidator_forget(const string_list *paths);

/* An editor that found no mount does not try again, so this renews every link into the mount. */
int invalidator_renew_links(void *unused);

/* maintenance.c */

/* Fails with a negative errno, and then must not be stopped. */
int maintenance_start(void);

/* Call it after the unmount, which ends a child of the invalidator that waits for an answer. */
void maintenance_stop(void);

/* Asks for a round of maintenance soon. A cache that is past its bound is trimmed at once. */
void request_maintenance(void);
