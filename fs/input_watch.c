/*
 * The daemon's one inotify instance. It watches the inputs of renders and the folders above them,
 * and has two uses.
 *
 * The maintenance thread sleeps on it, to learn of a change that it should pass on to watchers.
 *
 * A lookup asks it whether any name has come or gone. An epoch is a stretch of time with no event,
 * so within one the stamps of folders and of absent files need no checking. Those of files are
 * always checked, because inotify does not report a write through mmap().
 *
 * The kernel queues an event before the changing call returns, and a lookup looks at that queue. So
 * an event that is late to be read, or never read, makes a lookup slower and never stale.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "fs/filesystem.h"

/* A write is heard through the file's own watch, so that writes to its neighbours wake nobody. */
enum {
    OF_EITHER = IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF | IN_DONT_FOLLOW | IN_MASK_ADD,
    OF_FOLDER = OF_EITHER | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR,
    OF_FILE = OF_EITHER | IN_MODIFY,
};

/* The lock makes reading the events and advancing the epoch one step. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t epoch = 1;
static atomic_int inotify;      /* It is -1 while no instance can be had. */
static int mounts;              /* poll() on /proc/self/mountinfo reports each mount and unmount. */
static atomic_size_t additions; /* It counts the calls of input_watch_add() since the last reset. */

/*
 * A folder's watch reports every name in it. This set of hashes tells which events matter: those on
 * a name that some input's path has, and those of a folder that a render has listed.
 */
static atomic_bool filter[1 << 16];

static atomic_bool *filter_of(const void *key, size_t size)
{
    return &filter[quick_hash((struct text){key, size}) % COUNT_OF(filter)];
}

void input_watch_open(void)
{
    inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    mounts = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
}

int input_watch_fd(void)
{
    return inotify;
}

/*
 * One watch serves every render that has its inode among the inputs, so none can be removed with a
 * render. A new instance takes the old one's descriptor instead. Closing an instance takes the
 * kernel milliseconds, so that is left until the lock is free.
 */
bool input_watch_reset(size_t in_use)
{
    int old = additions > 2 * in_use ? fcntl(inotify, F_DUPFD_CLOEXEC, 0) : -1;
    const int new = old < 0 ? -1 : inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (new >= 0) {
        for (size_t i = 0; i < COUNT_OF(filter); i++)
            atomic_store_explicit(&filter[i], false, memory_order_relaxed);
        pthread_mutex_lock(&lock);
        dup3(new, inotify, O_CLOEXEC);
        epoch++;
        pthread_mutex_unlock(&lock);
        additions = 0;
        close(new);
    }
    arena_close(&old);
    return new >= 0;
}

/* Gives the watch's descriptor, or -1. */
static int add_watch(const char *path, uint32_t events)
{
    static atomic_bool has_logged_limit;
    const int descriptor = inotify_add_watch(inotify, path, events);
    if (descriptor < 0 && (inotify < 0 || errno == ENOSPC) &&
        !atomic_exchange(&has_logged_limit, true))
        fputs("mcpconf: cannot serve every watcher: a limit in /proc/sys/fs/inotify is reached\n",
              stderr);
    return descriptor;
}

static bool watch_folder(const char *path, enum watch_purpose purpose)
{
    struct stat status;
    const bool is_shared =
        status_of(path, STATUS_AS_CACHED, &status) == 0 && (status.st_mode & S_ISVTX);
    return (purpose == WATCH_FOR_WAKEUPS ? !is_shared : status_is_local(path)) &&
           add_watch(path, OF_FOLDER | (is_shared ? IN_ONESHOT : 0)) >= 0;
}

/* It goes from the top down, so that no folder can be swapped before its parent is watched. */
static bool watch_ancestors(const char *path, const char *previous_path, enum watch_purpose purpose)
{
    bool has_all = true;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *filter_of(slash + 1, strcspn(slash + 1, "/")) = true;
        const size_t size = (size_t)(slash - path);
        if (strncmp(path, previous_path, size + 1) == 0)
            continue;
        char folder[PATH_MAX];
        *(char *)mempcpy(folder, path, size ? size : 1) = '\0';
        if (!guard_enter(folder))
            return false;
        has_all &= watch_folder(folder, purpose);
        guard_leave(0);
    }
    return has_all;
}

bool input_watch_add(struct text stamps, enum watch_purpose purpose)
{
    additions++;
    for (const char *previous = "", *path; stamps.size > 0; previous = path) {
        enum stamp_kind kind;
        path = stamps_take_path(&stamps, &kind);
        if (!watch_ancestors(path, previous, purpose) && purpose == WATCH_FOR_LOOKUPS)
            return false;
        if (kind == STAMP_OF_NAME || purpose == WATCH_FOR_LOOKUPS || !guard_enter(path))
            continue;
        const int watch = guard_leave(add_watch(path, kind == STAMP_OF_FILE ? OF_FILE : OF_FOLDER));
        if (kind == STAMP_OF_LISTING)
            *filter_of(&watch, sizeof watch) = true;
    }
    return true;
}

uint64_t input_watch_epoch(void)
{
    struct pollfd asked[] = {{inotify, POLLIN}, {mounts, POLLPRI}};
    if (asked[0].fd < 0 || asked[1].fd < 0)
        return 0;
    pthread_mutex_lock(&lock);
    /* The mount table reports a change only once, so whoever hears anything ends the epoch. */
    const bool is_quiet = poll(asked, COUNT_OF(asked), 0) == 0;
    epoch += !is_quiet;
    const uint64_t known = is_quiet ? epoch : 0;
    pthread_mutex_unlock(&lock);
    return known;
}

static ssize_t read_events(char *events, size_t room)
{
    pthread_mutex_lock(&lock);
    const ssize_t size = read(inotify, events, room);
    epoch += size > 0;
    pthread_mutex_unlock(&lock);
    return size;
}

bool input_watch_drain(void)
{
    /* A user may have only 128 instances, so one can be refused now and free later. */
    if (inotify < 0)
        inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    alignas(struct inotify_event) char events[4096];
    bool matters = false;
    for (ssize_t size; (size = read_events(events, sizeof events)) > 0;)
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            matters |= event->len == 0 ? event->mask != IN_IGNORED
                                       : *filter_of(event->name, strlen(event->name)) ||
                                             *filter_of(&event->wd, sizeof event->wd);
            at += sizeof *event + event->len;
        }
    return matters;
}
