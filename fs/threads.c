#include "fs/threads.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int thread_start(pthread_t *thread, void *(*work)(void *context), void *context)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const int error = pthread_create(thread, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return -error;
}

bool thread_start_detached(void *(*work)(void *context), const void *context, size_t size)
{
    void *copy = malloc(size);
    pthread_t thread;
    if (!copy || thread_start(&thread, work, memcpy(copy, context, size)) < 0) {
        free(copy);
        return false;
    }
    pthread_detach(thread);
    return true;
}

void thread_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds)
{
    if (seconds == WAIT_FOR_EVER) {
        pthread_cond_wait(condition, lock);
        return;
    }
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    const double end = (double)until.tv_nsec / 1e9 + (seconds > 0 ? seconds : 0);
    until =
        (struct timespec){until.tv_sec + (time_t)end, (long)((end - (double)(time_t)end) * 1e9)};
    pthread_cond_timedwait(condition, lock, &until);
}
