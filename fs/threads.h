/* The daemon's own threads. */
#pragma once

#include <math.h>
#include <pthread.h>
#include <stdbool.h>

/* The thread blocks all signals, which must reach libfuse's loop. Failure is a negative errno. */
int thread_start(pthread_t *thread, void *(*work)(void *context), void *context);

/* Starts a thread that nobody joins. It gets a copy of the context, which it must free(). */
bool thread_start_detached(void *(*work)(void *context), const void *context, size_t size);

#define WAIT_FOR_EVER HUGE_VAL
void thread_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds);
