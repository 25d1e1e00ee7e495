#include "fs/sentry.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "core/files/stamps.h"
#include "core/system/status.h"

/* Watches come out of an allowance that the user's editors need too. */
enum { MOST_WATCHES = 1024 };

static const uint32_t heeded =
    IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_ONLYDIR | IN_DONT_FOLLOW;

uint64_t sentry_epoch(struct sentry *sentry)
{
    /* Locked, or one thread could take an event away while another finds none. */
    pthread_mutex_lock(&sentry->lock);
    struct pollfd asked[] = {{sentry->folders, POLLIN}, {sentry->mounts, POLLPRI}};
    if (poll(asked, COUNT_OF(asked), 0) != 0) {
        sentry->epoch++;
        char events[4096];
        while (read(sentry->folders, events, sizeof events) > 0)
            continue;
    }
    const uint64_t epoch = sentry->epoch;
    pthread_mutex_unlock(&sentry->lock);
    return epoch;
}

static bool open_descriptors(struct sentry *sentry)
{
    pthread_mutex_lock(&sentry->lock);
    if (sentry->folders < 0)
        sentry->folders = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (sentry->mounts < 0)
        sentry->mounts = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
    const bool is_open = sentry->folders >= 0 && sentry->mounts >= 0;
    pthread_mutex_unlock(&sentry->lock);
    return is_open;
}

static bool watch_folder(const struct sentry *sentry, struct text folder, struct guard *guard)
{
    char path[PATH_MAX];
    *(char *)mempcpy(path, folder.data, folder.size) = '\0';
    if (guard_enter(guard, path) < 0)
        return false;
    const int watch =
        status_tracks_entries(path) ? inotify_add_watch(sentry->folders, path, heeded) : -1;
    guard_leave(guard);
    if (watch > MOST_WATCHES)
        inotify_rm_watch(sentry->folders, watch);
    return watch >= 0 && watch <= MOST_WATCHES;
}

/* From the top, so that a folder is never swapped before its parent is watched. */
static bool watch_ancestors(const struct sentry *sentry, const char *path, const char *watched_path,
                            struct guard *guard)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        const bool is_watched = strncmp(path, watched_path, (size_t)(slash + 1 - path)) == 0;
        if (!is_watched &&
            !watch_folder(sentry, text_between(path, slash + (slash == path)), guard))
            return false;
    }
    return true;
}

uint64_t sentry_post(struct sentry *sentry, struct text stamps, struct guard *guard)
{
    if (!open_descriptors(sentry))
        return 0;
    const uint64_t epoch = sentry_epoch(sentry);
    for (const char *previous = ""; stamps.size > 0;) {
        const char *path = stamps_take_path(&stamps, &(bool){false});
        if (!watch_ancestors(sentry, path, previous, guard))
            return 0;
        previous = path;
    }
    return epoch;
}

void sentry_close(struct sentry *sentry)
{
    if (sentry->folders >= 0)
        close(sentry->folders);
    if (sentry->mounts >= 0)
        close(sentry->mounts);
}
