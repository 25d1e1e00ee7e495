/*
 * The maintenance thread renders files anew when their inputs change, wakes their watchers, and
 * frees what the kernel would otherwise keep. No lookup depends on it for a fresh answer.
 */
#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "fs/filesystem.h"

enum { MOST_WATCHED_FILES = 2048, FEWEST_WORTH_SWEEPING = 128, SETTLE_MS = 60, RENDER_MS = 500 };

static pthread_t thread;

/* Other threads set these, and then write to the eventfd. */
static atomic_bool is_due, is_urgent, must_stop;
static int wakeup = -1;

/* What the thread remembers from one round to the next. */
struct maintenance {
    bool has_input_event;        /* An input has had an event since the last round. */
    uint64_t secrets_generation; /* It is the secret cache's, as the last round saw it. */
    uint64_t watch_set;          /* It counts the resets of the input watch, from 1. */
    size_t next_sweep_at;        /* The sweep runs at this number of session folders. */
    struct session_dir *swept;   /* A sweep that has run out of memory goes on from here. */
};

void request_maintenance(void)
{
    const bool is_news = !atomic_exchange(&is_due, true);
    if ((renders_cached_bytes() > MOST_CACHED_BYTES && !atomic_exchange(&is_urgent, true)) ||
        is_news)
        eventfd_write(wakeup, 1);
}

/*
 * Trims the cache to well below its bound, so that this is seldom needed. The newest render stays,
 * however large it is. While an event is yet to be followed, any render may be stale, so the
 * watchers of those that go are woken.
 */
static int evict(void *context)
{
    const struct maintenance *maintenance = context;
    if (renders_cached_bytes() <= MOST_CACHED_BYTES)
        return 0;
    const render_list *renders = renders_hold(SIZE_MAX);
    string_list paths = {0};
    for (size_t i = renders->count; i > 1 && renders_cached_bytes() > MOST_CACHED_BYTES / 4 * 3;
         i--) {
        struct render *render = renders->items[i - 1];
        if (maintenance->has_input_event && render->version->inode.dir->kind == DIR_OF_SESSION)
            invalidator_announce(render->version);
        else
            string_list_add(&paths, version_path(render->version));
        render_drop(render);
    }
    invalidator_forget(&paths);
    return 0;
}

/*
 * The watches of ended sessions would pile up, and their folders would go on waking the daemon. So
 * all are made anew once most are for renders that have gone. Waiting that long keeps the cost for
 * each render constant.
 */
static void drop_unused_watches(struct maintenance *maintenance)
{
    size_t in_use = secret_cache_first_expiry() > 0;
    const render_list *renders = renders_hold(MOST_WATCHED_FILES);
    FOR_EACH(render, renders)
        in_use += (*render)->watch_set == maintenance->watch_set;
    maintenance->watch_set += input_watch_reset(in_use);
}

/* A value that was rotated or removed should not stay in memory until it expires. */
static void follow_revisions(void)
{
    struct files before = {0}, watched = {0};
    struct text revisions;
    cache_read_revisions(&this_mount.config.state, &before, &revisions);
    input_watch_add(buffer_text(&before.stamps.paths), WATCH_FOR_WAKEUPS);
    if (cache_read_revisions(&this_mount.config.state, &watched, &revisions) == 0)
        secret_cache_wipe(NULL, revisions);
}

/* Returns false if the render is stale, and could not be replaced without a fetch. */
static bool bring_up_to_date(struct render *render, double deadline)
{
    if (render_is_fresh(render))
        return true;
    if (render->readers > 0) {
        /* That reader will likely do the work. If not, the next round does. */
        render->watch_set = 0;
        request_maintenance();
        return true;
    }
    /*
     * Past these limits on time and memory the render is just dropped, so its watchers wake even if
     * the content is the same.
     */
    struct version *version = NULL;
    const bool is_known = !deadline_has_passed(deadline) &&
                          renders_cached_bytes() <= MOST_CACHED_BYTES &&
                          render_anew(render->version->inode, WITHOUT_FETCHING, &version) == 0 &&
                          !version->is_pending;
    version_release(version);
    return is_known;
}

/*
 * One round's main work: watches the inputs of new renders, and renders anew those that are in
 * doubt. A stale one that cannot be replaced leaves the cache, and the kernel's too, which would
 * otherwise keep the secrets in it.
 */
static int follow_inputs(void *context)
{
    struct maintenance *maintenance = context;
    drop_unused_watches(maintenance);
    if (secret_cache_first_expiry() > 0)
        follow_revisions();
    const uint64_t generation = secret_cache_generation();
    const bool has_new_secrets = generation != maintenance->secrets_generation;
    maintenance->secrets_generation = generation;

    const render_list *renders = renders_hold(has_new_secrets ? SIZE_MAX : MOST_WATCHED_FILES);
    const double deadline = clock_seconds() + RENDER_MS / 1000.0;
    string_list dropped = {0};
    for (size_t i = 0; i < renders->count; i++) {
        struct render *render = renders->items[i];
        /* Watchers are promised only for the files of stored sessions. */
        const bool is_watchable = render->version->inode.dir->kind == DIR_OF_SESSION;
        if (!render->secrets_generation && (!is_watchable || i >= MOST_WATCHED_FILES))
            continue;
        /* A new render is checked once its watches are in place, so that no change is missed. */
        const bool is_new = is_watchable && render->watch_set != maintenance->watch_set;
        if (is_new) {
            render->watch_set = maintenance->watch_set;
            input_watch_add(render->stamps, WATCH_FOR_WAKEUPS);
        }
        const bool is_in_doubt = is_new || maintenance->has_input_event ||
                                 (has_new_secrets && render->secrets_generation);
        if (!is_in_doubt || (is_watchable && bring_up_to_date(render, deadline)))
            continue;
        /* A secret that has merely expired is likely the same when it is fetched again. */
        if (is_watchable && (!has_new_secrets || !stamps_hold(render->stamps, STAMPS_ALL)))
            invalidator_announce(render->version);
        else
            string_list_add(&dropped, version_path(render->version));
        render_drop(render);
        request_maintenance();
    }
    invalidator_forget(&dropped);
    return 0;
}

/*
 * The kernel keeps an entry, and so our memory, until someone finds it stale, and nobody returns to
 * the folder of a finished `cat self/mcp.json`. A sweep is due when the folders have doubled.
 */
static int sweep_if_due(void *context)
{
    struct maintenance *maintenance = context;
    if (session_dir_count() < maintenance->next_sweep_at)
        return 0;
    string_list ended = {0};
    size_t living = 0;
    for (struct session_dir *dir;
         (dir = maintenance->swept = session_dir_next(maintenance->swept));)
        if (!dir->is_retired && session_dir_exists(dir->kind, dir->name)) {
            living++;
        } else {
            renders_drop_all(dir);
            string_list_add(&ended, session_dir_path(dir));
        }
    invalidator_forget(&ended);
    maintenance->next_sweep_at = 2 * living + FEWEST_WORTH_SWEEPING;
    return 0;
}

/* Waits for work, and then a moment more, since a save is several events. Eviction cannot wait. */
static void wait_for_work(struct maintenance *maintenance)
{
    maintenance->has_input_event = false;
    for (double until = 0; !must_stop && !deadline_has_passed(until);) {
        struct pollfd waited[] = {{wakeup, POLLIN}, {until == 0 ? input_watch_fd() : -1, POLLIN}};
        poll(waited, COUNT_OF(waited), until == 0 ? -1 : SETTLE_MS);
        eventfd_read(wakeup, &(eventfd_t){0});
        maintenance->has_input_event |= input_watch_drain();
        if (atomic_exchange(&is_urgent, false))
            arena_run(evict, maintenance);
        if (until == 0 && (is_due || maintenance->has_input_event))
            until = clock_seconds() + SETTLE_MS / 1000.0;
    }
    is_due = false;
}

static void *maintain_until_stopped(void *unused)
{
    struct maintenance maintenance = {.watch_set = 1};
    for (bool is_first = true; !must_stop; is_first = false) {
        watchdog_begin(NULL, NULL);
        if (is_first && !this_mount.config.only_session)
            arena_run(invalidator_renew_links, NULL);
        arena_run(evict, &maintenance);
        arena_run(follow_inputs, &maintenance);
        invalidator_notify();
        arena_run(sweep_if_due, &maintenance);
        watchdog_end();
        wait_for_work(&maintenance);
    }
    return unused;
}

int maintenance_start(void)
{
    wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return wakeup < 0 ? -errno : thread_start(&thread, maintain_until_stopped, NULL);
}

void maintenance_stop(void)
{
    must_stop = true;
    eventfd_write(wakeup, 1);
    pthread_join(thread, NULL);
}
