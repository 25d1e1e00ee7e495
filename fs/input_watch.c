#include "fs/input_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdalign.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "core/base/digest.h"
#include "core/state/stamps.h"
#include "core/system/status.h"

/* A write is heard through the file's own watch, so that writes to its neighbours wake nobody. */
enum {
    OF_EITHER = IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF | IN_DONT_FOLLOW | IN_MASK_ADD,
    OF_FOLDER = OF_EITHER | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR,
    OF_FILE = OF_EITHER | IN_MODIFY,
};

void input_watch_init(struct input_watch *watch)
{
    *watch = (struct input_watch){PTHREAD_MUTEX_INITIALIZER, .epoch = 1,
                                  .inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK),
                                  .mounts = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC)};
}

void input_watch_close(struct input_watch *watch)
{
    if (watch->inotify >= 0)
        close(watch->inotify);
    if (watch->mounts >= 0)
        close(watch->mounts);
}

static uint32_t bit_of(struct text name)
{
    return quick_hash(name) % NAME_FILTER_BITS;
}

static bool add_watch(struct input_watch *watch, const char *path, uint32_t events)
{
    if (watch->inotify >= 0 && inotify_add_watch(watch->inotify, path, events) >= 0)
        return true;
    if ((watch->inotify < 0 || errno == ENOSPC) && !atomic_exchange(&watch->has_logged_limit, true))
        fputs("mcpconf: cannot serve every watcher: a limit in /proc/sys/fs/inotify is reached\n",
              stderr);
    return false;
}

static bool watch_folder(struct input_watch *watch, const char *path, enum watch_purpose purpose)
{
    struct stat status;
    const bool is_shared =
        status_of(path, STATUS_AS_CACHED, &status) == 0 && (status.st_mode & S_ISVTX);
    if (purpose == WATCH_FOR_WAKEUPS)
        return !is_shared && add_watch(watch, path, OF_FOLDER);
    return status_is_local(path) &&
           add_watch(watch, path, OF_FOLDER | (is_shared ? IN_ONESHOT : 0));
}

/* It goes from the top down, so that no folder can be swapped before its parent is watched. */
static bool watch_ancestors(struct input_watch *watch, const char *path, const char *previous_path,
                            enum watch_purpose purpose, struct guard *guard)
{
    bool has_all = true;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        const uint32_t bit = bit_of(text_between(slash + 1, strchrnul(slash + 1, '/')));
        watch->names[bit / 8] |= (unsigned char)(1U << bit % 8);
        const size_t size = (size_t)(slash - path);
        if (strncmp(path, previous_path, size + 1) == 0)
            continue;
        char folder[PATH_MAX];
        *(char *)mempcpy(folder, path, size ? size : 1) = '\0';
        if (guard_enter(guard, folder) < 0)
            return false;
        has_all &= watch_folder(watch, folder, purpose);
        guard_leave(guard);
    }
    return has_all;
}

bool input_watch_add(struct input_watch *watch, struct text stamps, enum watch_purpose purpose,
                     struct guard *guard)
{
    for (const char *previous = ""; stamps.size > 0;) {
        bool is_file;
        const char *path = stamps_take_path(&stamps, &is_file);
        if (!watch_ancestors(watch, path, previous, purpose, guard) && purpose == WATCH_FOR_LOOKUPS)
            return false;
        if (is_file && purpose == WATCH_FOR_WAKEUPS && guard_enter(guard, path) == 0) {
            add_watch(watch, path, OF_FILE);
            guard_leave(guard);
        }
        previous = path;
    }
    return true;
}

uint64_t input_watch_epoch(struct input_watch *watch)
{
    struct pollfd asked[] = {{watch->inotify, POLLIN}, {watch->mounts, POLLPRI}};
    if (asked[0].fd < 0 || asked[1].fd < 0)
        return 0;
    pthread_mutex_lock(&watch->lock);
    /* The mount table reports a change only once, so whoever hears anything ends the epoch. */
    const bool is_quiet = poll(asked, COUNT_OF(asked), 0) == 0;
    watch->epoch += !is_quiet;
    const uint64_t epoch = is_quiet ? watch->epoch : 0;
    pthread_mutex_unlock(&watch->lock);
    return epoch;
}

static bool concerns_input(const struct input_watch *watch, const struct inotify_event *event)
{
    if (event->len == 0)
        return event->mask != IN_IGNORED;
    const uint32_t bit = bit_of(text_of(event->name));
    return watch->names[bit / 8] >> bit % 8 & 1;
}

static ssize_t read_events(struct input_watch *watch, char *events, size_t room)
{
    pthread_mutex_lock(&watch->lock);
    const ssize_t size = read(watch->inotify, events, room);
    watch->epoch += size > 0;
    pthread_mutex_unlock(&watch->lock);
    return size;
}

bool input_watch_drain(struct input_watch *watch)
{
    /* A user may have only 128 instances, so one can be refused now and free later. */
    if (watch->inotify < 0)
        watch->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    alignas(struct inotify_event) char events[4096];
    bool matters = false;
    for (ssize_t size; (size = read_events(watch, events, sizeof events)) > 0;)
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            matters |= concerns_input(watch, event);
            at += sizeof *event + event->len;
        }
    return matters;
}
