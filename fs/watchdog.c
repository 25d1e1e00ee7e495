/*
 * A system call on a filesystem that has stopped answering cannot be interrupted, and a reader
 * that waits for us cannot even be killed. So the watchdog gives the request to another thread,
 * and until the stuck call returns, calls on that path fail at once.
 *
 * It is the one thread that cannot get stuck, so it also wipes the secrets that expire.
 */
#include <limits.h>

#include "fs/filesystem.h"

/* A call is timed in ticks and not by a clock, since the time of a suspend must not count. */
enum { TICK_MILLISECONDS = 250, TICKS_UNTIL_STUCK = 7 };

/* What a thread is doing between watchdog_begin() and watchdog_end(). */
struct work {
    LIST_ENTRY(work) link;
    bool (*hand_over)(const void *context);
    const void *context;
    bool is_in_call, is_handed_over;
    unsigned ticks; /* It counts the ticks in the current call. */
    char path[PATH_MAX];
};

static _Thread_local struct work own_work;

static pthread_t thread;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* It guards every thread's work too. */
static pthread_cond_t wake = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, work) under_way;
static bool is_asleep;
static atomic_bool must_stop;

static bool is_stuck(const struct work *work)
{
    return work->is_in_call && work->ticks >= TICKS_UNTIL_STUCK;
}

static bool enter(const char *path)
{
    pthread_mutex_lock(&lock);
    bool may_call = !own_work.is_handed_over;
    const struct work *other;
    LIST_FOREACH(other, &under_way, link)
        may_call &= !is_stuck(other) || strcmp(other->path, path) != 0;
    memccpy(own_work.path, path, '\0', sizeof own_work.path - 1);
    own_work.is_in_call = may_call;
    own_work.ticks = 0;
    pthread_mutex_unlock(&lock);
    return may_call;
}

static void leave(void)
{
    pthread_mutex_lock(&lock);
    own_work.is_in_call = false;
    pthread_mutex_unlock(&lock);
}

void watchdog_begin(bool (*hand_over)(const void *context), const void *context)
{
    own_work.hand_over = hand_over;
    own_work.context = context;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&under_way, &own_work, link);
    if (is_asleep)
        pthread_cond_signal(&wake);
    is_asleep = false;
    pthread_mutex_unlock(&lock);
}

bool watchdog_end(void)
{
    pthread_mutex_lock(&lock);
    LIST_REMOVE(&own_work, link);
    pthread_mutex_unlock(&lock);
    const bool is_ours = !own_work.is_handed_over;
    own_work.is_in_call = own_work.is_handed_over = false;
    return is_ours;
}

static void tick(void)
{
    struct work *work;
    LIST_FOREACH(work, &under_way, link) {
        work->ticks++;
        if (is_stuck(work) && !work->is_handed_over && work->hand_over)
            work->is_handed_over = work->hand_over(work->context);
        if (is_stuck(work))
            exit_if_stopping();
    }
}

/*
 * Sleeps until work begins or a secret expires, so that an idle daemon does not wake. A new secret
 * ends the sleep too, since it brings a round of maintenance. The wall clock is the only one here
 * that counts the time in which the machine sleeps.
 */
static void sleep_while_idle(void)
{
    const int left = deadline_milliseconds(secret_cache_first_expiry());
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const int64_t end = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000 + left + 1;
    if (left < 0)
        pthread_cond_wait(&wake, &lock); // NOLINT(*-spuriously-wake-up-functions,cert-*): harmless
    else
        pthread_cond_timedwait(&wake, &lock, &(struct timespec){end / 1000, end % 1000 * 1000000});
}

static void *tick_until_stopped(void *unused)
{
    while (!must_stop) {
        pthread_mutex_lock(&lock);
        tick();
        is_asleep = LIST_EMPTY(&under_way) && !must_stop;
        if (is_asleep)
            sleep_while_idle();
        pthread_mutex_unlock(&lock);
        secret_cache_generation(); /* This wipes what has expired. */
        clock_pause(must_stop ? 0 : TICK_MILLISECONDS);
    }
    return unused;
}

int watchdog_start(void)
{
    guard_set(enter, leave);
    return thread_start(&thread, tick_until_stopped, NULL);
}

void watchdog_stop(void)
{
    pthread_mutex_lock(&lock);
    must_stop = true;
    pthread_cond_signal(&wake);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
}
