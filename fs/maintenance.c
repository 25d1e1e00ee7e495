#include "fs/maintenance.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/system/child.h"
#include "fs/cache.h"
#include "fs/editor_links.h"
#include "fs/handlers.h"
#include "fs/input_watch.h"
#include "fs/invalidator.h"
#include "fs/threads.h"

enum { MOST_WATCHED_FILES = 2048, MOST_ANNOUNCED = 16384, SETTLE_MS = 60, RENDER_MS = 500 };

struct round {
    struct filesystem *filesystem;
    uint64_t secrets_generation;
    struct guard *guard;
    bool checks_all;
};

void maintenance_wake(struct maintenance_thread *maintenance, bool is_urgent)
{
    const bool is_news = !atomic_exchange(&maintenance->is_due, true);
    if ((is_urgent && !atomic_exchange(&maintenance->is_urgent, true)) || is_news)
        eventfd_write(maintenance->wake_fd, 1);
}

static bool can_be_watched(const struct version *version)
{
    const struct view view = view_numbered(version->index);
    return version->inode.dir->kind == DIR_OF_SESSION && view.folder <= IN_LAUNCH;
}

void announce_stale(struct maintenance_thread *maintenance, struct version *replaced)
{
    struct stale_version *stale = can_be_watched(replaced) ? malloc(sizeof *stale) : NULL;
    pthread_mutex_lock(&maintenance->lock);
    if (stale && maintenance->replaced_count++ < MOST_ANNOUNCED) {
        stale->version = version_hold(replaced);
        STAILQ_INSERT_TAIL(&maintenance->replaced, stale, link);
        stale = NULL;
    }
    pthread_mutex_unlock(&maintenance->lock);
    free(stale);
}

struct held_renders {
    struct inode_table *inodes;
    size_t count;
    struct render *items[];
};

static void release_renders(void *resource)
{
    const struct held_renders *held = resource;
    for (size_t i = 0; i < held->count; i++)
        render_release(held->inodes, held->items[i]);
}

/* Those read last that can be watched, and all that hold a manager's secret. */
static const struct held_renders *renders_to_follow(struct inode_table *inodes, bool with_secrets)
{
    const size_t most =
        with_secrets ? MOST_CACHED_BYTES / sizeof(struct render) : MOST_WATCHED_FILES;
    struct held_renders *held =
        arena_resource(sizeof *held + most * sizeof(struct render *), release_renders);
    held->inodes = inodes;
    size_t seen = 0;
    pthread_mutex_lock(&inodes->lock);
    for (struct render *render = TAILQ_FIRST(&inodes->by_use); render && seen < most;
         render = TAILQ_NEXT(render, by_use))
        if ((seen++ < MOST_WATCHED_FILES && can_be_watched(render->version)) ||
            render->secrets_generation) {
            render->references++;
            held->items[held->count++] = render;
        }
    pthread_mutex_unlock(&inodes->lock);
    return held;
}

static void follow_inputs(const struct round *round)
{
    struct filesystem *filesystem = round->filesystem;
    const uint64_t generation = secret_cache_generation(&filesystem->secrets);
    const bool has_new_secrets = generation != round->secrets_generation;
    const bool has_lost_secret = atomic_exchange(&filesystem->maintenance.has_lost_secret, false);
    round->secrets_generation = generation;
    const struct held_renders *held = renders_to_follow(&filesystem->inodes, has_new_secrets);
    const double deadline = clock_seconds() + RENDER_MS / 1000.0;
    for (size_t i = 0; i < held->count; i++) {
        struct render *render = held->items[i];
        const bool is_watchable = can_be_watched(render->version);
        /* Checked after its watches are in place, so that no change falls between the two. */
        const bool is_new = is_watchable && !atomic_exchange(&render->is_watched, true);
        if (is_new)
            input_watch_add(&filesystem->inputs, render_stamps(render), WATCH_TO_WAKE,
                            round->guard);
        if (!is_new && !round->checks_all && !(has_new_secrets && render->secrets_generation))
            continue;
        if (is_watchable && cache_still_holds(filesystem, render, round->guard))
            continue;
        if (is_watchable && render->readers > 0) {
            /* That reader will likely do the work. If not, the next round does. */
            render->is_watched = false;
            maintenance_wake(&filesystem->maintenance, false);
            continue;
        }
        /* Past that, watchers are woken though the content may be the same. */
        const bool can_afford =
            clock_seconds() < deadline && filesystem->inodes.cached_bytes <= MOST_CACHED_BYTES;
        if (is_watchable && can_afford && cache_refresh(filesystem, render, round->guard))
            continue;
        if (is_watchable && (has_lost_secret || !has_new_secrets))
            announce_stale(&filesystem->maintenance, render->version);
        render_drop(&filesystem->inodes, render);
    }
}

static void take_replaced(struct maintenance_thread *maintenance, struct stale_versions *versions)
{
    pthread_mutex_lock(&maintenance->lock);
    STAILQ_CONCAT(versions, &maintenance->replaced);
    maintenance->replaced_count = 0;
    pthread_mutex_unlock(&maintenance->lock);
}

/* Well below the bound, so that this is seldom needed. The newest stays, however large. */
static void evict(struct inode_table *inodes, struct stale_versions *versions)
{
    if (inodes->cached_bytes <= MOST_CACHED_BYTES)
        return;
    for (struct stale_version *stale; inodes->cached_bytes > (size_t)MOST_CACHED_BYTES / 4 * 3 &&
                                      (stale = malloc(sizeof *stale));) {
        pthread_mutex_lock(&inodes->lock);
        struct render *oldest = TAILQ_LAST(&inodes->by_use, render_queue);
        oldest = oldest == TAILQ_FIRST(&inodes->by_use) ? NULL : oldest;
        if (oldest)
            render_unlist(inodes, oldest);
        pthread_mutex_unlock(&inodes->lock);
        if (!oldest) {
            free(stale);
            return;
        }
        stale->version = version_hold(oldest->version);
        STAILQ_INSERT_TAIL(versions, stale, link);
        render_release(inodes, oldest);
    }
}

static void release_stale_versions(struct inode_table *inodes, struct stale_versions *versions)
{
    for (struct stale_version *one = STAILQ_FIRST(versions), *next; one; one = next) {
        next = STAILQ_NEXT(one, link);
        version_release(inodes, one->version, 1);
        free(one);
    }
}

static int follow_in_arena(void *round)
{
    follow_inputs(round);
    return 0;
}

static void maintain(struct round *round, bool is_urgent)
{
    struct filesystem *filesystem = round->filesystem;
    struct stale_versions evicted = STAILQ_HEAD_INITIALIZER(evicted);
    evict(&filesystem->inodes, &evicted);
    invalidate_versions(filesystem, &evicted);
    release_stale_versions(&filesystem->inodes, &evicted);
    if (is_urgent)
        return;

    arena_run(follow_in_arena, round);
    struct stale_versions replaced = STAILQ_HEAD_INITIALIZER(replaced);
    take_replaced(&filesystem->maintenance, &replaced);
    invalidate_and_notify(filesystem, &replaced);
    const struct stale_version *stale;
    STAILQ_FOREACH(stale, &replaced, link)
        editor_link_renew(filesystem, stale->version, round->guard);
    release_stale_versions(&filesystem->inodes, &replaced);
    sweep_if_due(filesystem);
}

/* Waits for work, and then a moment more, since a save is several events. Eviction cannot wait. */
static void wait_for_work(struct round *round)
{
    struct maintenance_thread *maintenance = &round->filesystem->maintenance;
    round->checks_all = false;
    for (double until = 0; !maintenance->must_stop && (until == 0 || clock_seconds() < until);) {
        struct pollfd waited[] = {{maintenance->wake_fd, POLLIN},
                                  {until == 0 ? round->filesystem->inputs.inotify : -1, POLLIN}};
        poll(waited, COUNT_OF(waited), until == 0 ? -1 : SETTLE_MS);
        eventfd_read(maintenance->wake_fd, &(eventfd_t){0});
        round->checks_all |= input_watch_drain(&round->filesystem->inputs);
        if (atomic_exchange(&maintenance->is_urgent, false))
            maintain(round, true);
        if (until == 0 && (maintenance->is_due || round->checks_all))
            until = clock_seconds() + SETTLE_MS / 1000.0;
    }
    maintenance->is_due = false;
}

static void *maintain_until_stopped(void *context)
{
    struct filesystem *filesystem = context;
    input_watch_drain(&filesystem->inputs);
    struct round round = {filesystem};
    for (bool is_first = true; !filesystem->maintenance.must_stop; is_first = false) {
        struct guarded_work work;
        watchdog_begin(&work, &filesystem->watchdog, NULL, NULL);
        round.guard = &work.guard;
        if (is_first)
            editor_links_revive(filesystem, round.guard);
        maintain(&round, false);
        watchdog_end(&work);
        wait_for_work(&round);
    }
    return NULL;
}

int maintenance_start(struct filesystem *filesystem)
{
    struct maintenance_thread *maintenance = &filesystem->maintenance;
    pthread_mutex_init(&maintenance->lock, NULL);
    STAILQ_INIT(&maintenance->replaced);
    maintenance->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return maintenance->wake_fd < 0
               ? -errno
               : thread_start(&maintenance->thread, maintain_until_stopped, filesystem);
}

void maintenance_stop(struct filesystem *filesystem)
{
    struct maintenance_thread *maintenance = &filesystem->maintenance;
    maintenance->must_stop = true;
    eventfd_write(maintenance->wake_fd, 1);
    pthread_join(maintenance->thread, NULL);
    release_stale_versions(&filesystem->inodes, &maintenance->replaced);
    close(maintenance->wake_fd);
}
