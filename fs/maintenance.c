#include "fs/maintenance.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/system/child.h"
#include "fs/renders.h"
#include "fs/editor_links.h"
#include "fs/threads.h"

enum { MOST_WATCHED_FILES = 2048, FEWEST_WORTH_SWEEPING = 128, SETTLE_MS = 60, RENDER_MS = 500 };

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

/* Holds the watchable renders that were read last and, if asked, all that use a manager. */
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
        if ((seen++ < MOST_WATCHED_FILES && version_can_be_watched(render->version)) ||
            render->secrets_generation) {
            render->references++;
            held->items[held->count++] = render;
        }
    pthread_mutex_unlock(&inodes->lock);
    return held;
}

/* Returns false if the render is stale, and could not be replaced. */
static bool bring_up_to_date(const struct maintenance *maintenance, struct render *render,
                             double deadline)
{
    struct filesystem *filesystem = maintenance->filesystem;
    if (cache_is_fresh(filesystem, render, maintenance->guard))
        return true;
    if (render->readers > 0) {
        /* That reader will likely do the work. If not, the next round does. */
        render->is_watched = false;
        request_maintenance(filesystem, false);
        return true;
    }
    /* Past these bounds, watchers are woken even though the content may be the same. */
    return clock_seconds() < deadline && filesystem->inodes.cached_bytes <= MOST_CACHED_BYTES &&
           cache_refresh(filesystem, render, maintenance->guard);
}

static int follow_inputs(void *context)
{
    struct maintenance *maintenance = context;
    struct filesystem *filesystem = maintenance->filesystem;
    const uint64_t generation = secret_cache_generation(&filesystem->secrets);
    const bool has_new_secrets = generation != maintenance->secrets_generation;
    /* A secret that has merely expired is likely the same when it is fetched again. */
    const bool announces =
        atomic_exchange(&filesystem->wakeup.has_forgotten_secret, false) || !has_new_secrets;
    maintenance->secrets_generation = generation;

    const struct held_renders *held = renders_to_follow(&filesystem->inodes, has_new_secrets);
    const double deadline = clock_seconds() + RENDER_MS / 1000.0;
    for (size_t i = 0; i < held->count; i++) {
        struct render *render = held->items[i];
        const bool is_watchable = version_can_be_watched(render->version);
        /* A new render is checked once its watches are in place, so that no change is missed. */
        const bool is_new = is_watchable && !atomic_exchange(&render->is_watched, true);
        if (is_new)
            input_watch_add(&filesystem->inputs, render_stamps(render), WATCH_FOR_WAKEUPS,
                            maintenance->guard);
        const bool is_in_doubt = is_new || maintenance->has_input_event ||
                                 (has_new_secrets && render->secrets_generation);
        if (!is_in_doubt || (is_watchable && bring_up_to_date(maintenance, render, deadline)))
            continue;
        if (announces && is_watchable)
            invalidator_announce(&filesystem->invalidator, render->version);
        else
            stale_versions_add(&maintenance->dropped, render->version);
        render_drop(&filesystem->inodes, render);
    }
    return 0;
}

static void wake_watchers(const struct maintenance *maintenance)
{
    struct filesystem *filesystem = maintenance->filesystem;
    struct stale_versions replaced = STAILQ_HEAD_INITIALIZER(replaced);
    invalidator_notify(&filesystem->invalidator, &replaced);
    const struct stale_version *stale;
    STAILQ_FOREACH(stale, &replaced, link)
        editor_link_renew(filesystem, stale->version, maintenance->guard);
    stale_versions_release(&filesystem->inodes, &replaced);
}

/* The kernel would otherwise keep these versions, and so the secrets in them. */
static void forget_dropped(struct maintenance *maintenance)
{
    invalidator_forget(&maintenance->filesystem->invalidator, &maintenance->dropped);
    stale_versions_release(&maintenance->filesystem->inodes, &maintenance->dropped);
}

/* It goes well below the bound, so that it is seldom needed. The newest stays, however large. */
static void evict(struct maintenance *maintenance)
{
    struct inode_table *inodes = &maintenance->filesystem->inodes;
    if (inodes->cached_bytes <= MOST_CACHED_BYTES)
        return;
    for (struct render *oldest; inodes->cached_bytes > (size_t)MOST_CACHED_BYTES / 4 * 3 &&
                                (oldest = render_take_oldest(inodes));) {
        stale_versions_add(&maintenance->dropped, oldest->version);
        render_release(inodes, oldest);
    }
    forget_dropped(maintenance);
}

struct sweep {
    struct filesystem *filesystem;
    struct session_dir **dirs;
    size_t count;
};

static int sweep_ended(void *context)
{
    const struct sweep *sweep = context;
    struct filesystem *filesystem = sweep->filesystem;
    string_list paths = {0};
    for (size_t i = 0; i < sweep->count; i++) {
        struct session_dir *dir = sweep->dirs[i];
        if (!dir->is_retired && session_dir_check(filesystem, dir->kind, dir->name) != -ENOENT)
            continue;
        session_dir_forget_renders(&filesystem->inodes, dir);
        string_list_add(&paths, format("%s/%s/%s", filesystem->config->folder,
                                       session_dir_parent_name(dir), dir->name));
    }
    invalidator_look_at(&filesystem->invalidator, &paths);
    return (int)paths.count;
}

/*
 * The kernel keeps an entry, and so our memory, until someone finds it stale, and nobody returns to
 * the folder of a finished `cat self/mcp.json`. A sweep is due when the folders have doubled.
 */
static void sweep_if_due(struct maintenance *maintenance)
{
    struct inode_table *inodes = &maintenance->filesystem->inodes;
    const size_t count = inodes->dir_count;
    if (count < maintenance->next_sweep_at)
        return;
    struct sweep sweep = {maintenance->filesystem};
    sweep.dirs = session_dirs_snapshot(inodes, &sweep.count);
    const int ended = arena_run(sweep_ended, &sweep);
    for (size_t i = 0; i < sweep.count; i++)
        session_dir_release(inodes, sweep.dirs[i], 1);
    free(sweep.dirs);
    const size_t living = ended > 0 ? sweep.count - (size_t)ended : count;
    maintenance->next_sweep_at = 2 * living + FEWEST_WORTH_SWEEPING;
}

/* Waits for work, and then a moment more, since a save is several events. Eviction cannot wait. */
static void wait_for_work(struct maintenance *maintenance)
{
    struct filesystem *filesystem = maintenance->filesystem;
    struct maintenance_wakeup *wakeup = &filesystem->wakeup;
    maintenance->has_input_event = false;
    for (double until = 0; !wakeup->must_stop && (until == 0 || clock_seconds() < until);) {
        struct pollfd waited[] = {{wakeup->fd, POLLIN},
                                  {until == 0 ? filesystem->inputs.inotify : -1, POLLIN}};
        poll(waited, COUNT_OF(waited), until == 0 ? -1 : SETTLE_MS);
        eventfd_read(wakeup->fd, &(eventfd_t){0});
        maintenance->has_input_event |= input_watch_drain(&filesystem->inputs);
        if (atomic_exchange(&wakeup->is_urgent, false))
            evict(maintenance);
        if (until == 0 && (wakeup->is_due || maintenance->has_input_event))
            until = clock_seconds() + SETTLE_MS / 1000.0;
    }
    wakeup->is_due = false;
}

static void *maintain_until_stopped(void *context)
{
    struct maintenance *maintenance = context;
    struct filesystem *filesystem = maintenance->filesystem;
    for (bool is_first = true; !filesystem->wakeup.must_stop; is_first = false) {
        struct guarded_work work;
        watchdog_begin(&work, &filesystem->watchdog, NULL, NULL);
        maintenance->guard = &work.guard;
        if (is_first)
            editor_links_renew_all(filesystem, maintenance->guard);
        evict(maintenance);
        arena_run(follow_inputs, maintenance);
        forget_dropped(maintenance);
        wake_watchers(maintenance);
        sweep_if_due(maintenance);
        watchdog_end(&work);
        maintenance->guard = NULL;
        wait_for_work(maintenance);
    }
    return NULL;
}

int maintenance_start(struct maintenance *maintenance, struct filesystem *filesystem)
{
    *maintenance = (struct maintenance){.filesystem = filesystem};
    STAILQ_INIT(&maintenance->dropped);
    filesystem->wakeup.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return filesystem->wakeup.fd < 0
               ? -errno
               : thread_start(&maintenance->thread, maintain_until_stopped, maintenance);
}

void maintenance_stop(struct maintenance *maintenance)
{
    struct filesystem *filesystem = maintenance->filesystem;
    filesystem->wakeup.must_stop = true;
    eventfd_write(filesystem->wakeup.fd, 1);
    pthread_join(maintenance->thread, NULL);
    stale_versions_release(&filesystem->inodes, &filesystem->invalidator.announced);
    close(filesystem->wakeup.fd);
}
