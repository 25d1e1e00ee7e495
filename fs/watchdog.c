#include "fs/watchdog.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#include "fs/threads.h"

/* It counts ticks and reads no clock, since time in which the machine slept must not count. */
enum { TICK_NS = 250000000, TICKS_UNTIL_STUCK = 7 };

static bool is_stuck(const struct guarded_work *work)
{
    return work->is_in_call && work->ticks >= TICKS_UNTIL_STUCK;
}

static bool is_stuck_on(const struct watchdog *watchdog, const char *path)
{
    const struct guarded_work *other;
    if (watchdog->stuck_count > 0)
        LIST_FOREACH(other, &watchdog->under_way, link)
            if (is_stuck(other) && strcmp(other->path, path) == 0)
                return true;
    return false;
}

static int enter(struct guard *guard, const char *path)
{
    struct guarded_work *work = (struct guarded_work *)guard;
    pthread_mutex_lock(&work->watchdog->lock);
    const bool may_call = !work->is_handed_over && !is_stuck_on(work->watchdog, path);
    if (may_call) {
        memccpy(work->path, path, '\0', sizeof work->path - 1);
        work->is_in_call = true;
        work->ticks = 0;
    }
    pthread_mutex_unlock(&work->watchdog->lock);
    return may_call ? 0 : -ETIMEDOUT;
}

static void end_call(struct guarded_work *work)
{
    work->watchdog->stuck_count -= is_stuck(work);
    work->is_in_call = false;
}

static void leave(struct guard *guard)
{
    struct guarded_work *work = (struct guarded_work *)guard;
    pthread_mutex_lock(&work->watchdog->lock);
    end_call(work);
    pthread_mutex_unlock(&work->watchdog->lock);
}

void watchdog_begin(struct guarded_work *work, struct watchdog *watchdog,
                    bool (*hand_over)(void *context), void *context)
{
    work->guard = (struct guard){enter, leave};
    work->watchdog = watchdog;
    work->hand_over = hand_over;
    work->context = context;
    work->is_in_call = work->is_handed_over = false;
    work->path[sizeof work->path - 1] = '\0';

    pthread_mutex_lock(&watchdog->lock);
    LIST_INSERT_HEAD(&watchdog->under_way, work, link);
    if (watchdog->is_asleep)
        pthread_cond_signal(&watchdog->wake);
    watchdog->is_asleep = false;
    pthread_mutex_unlock(&watchdog->lock);
}

bool watchdog_end(struct guarded_work *work)
{
    pthread_mutex_lock(&work->watchdog->lock);
    end_call(work);
    LIST_REMOVE(work, link);
    pthread_mutex_unlock(&work->watchdog->lock);
    return !work->is_handed_over;
}

static void tick(struct watchdog *watchdog)
{
    struct guarded_work *work;
    LIST_FOREACH(work, &watchdog->under_way, link) {
        if (work->is_in_call && !is_stuck(work) && ++work->ticks == TICKS_UNTIL_STUCK)
            watchdog->stuck_count++;
        if (is_stuck(work) && !work->is_handed_over && work->hand_over)
            work->is_handed_over = work->hand_over(work->context);
    }
    if (watchdog->stuck_count > 0)
        watchdog->while_stuck(watchdog->context);
}

/* It stops ticking while nothing is under way, so that an idle daemon does not wake. */
static void *tick_until_stopped(void *context)
{
    struct watchdog *watchdog = context;
    pthread_mutex_lock(&watchdog->lock);
    while (!watchdog->must_stop) {
        watchdog->is_asleep = LIST_EMPTY(&watchdog->under_way);
        while (watchdog->is_asleep && !watchdog->must_stop)
            pthread_cond_wait(&watchdog->wake, &watchdog->lock);
        if (watchdog->must_stop)
            break;
        pthread_mutex_unlock(&watchdog->lock);
        nanosleep(&(struct timespec){.tv_nsec = TICK_NS}, NULL);
        pthread_mutex_lock(&watchdog->lock);
        tick(watchdog);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

int watchdog_start(struct watchdog *watchdog, void (*while_stuck)(void *context), void *context)
{
    *watchdog = (struct watchdog){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wake = PTHREAD_COND_INITIALIZER,
        .while_stuck = while_stuck,
        .context = context,
    };
    return thread_start(&watchdog->thread, tick_until_stopped, watchdog);
}

void watchdog_stop(struct watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    watchdog->must_stop = true;
    pthread_cond_signal(&watchdog->wake);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
}
