/* The clocks, and deadlines. Nothing here allocates. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Seconds on a clock that is never set, and that also counts the time that the machine sleeps. */
double clock_seconds(void);

/* Seconds since 1970, for a time that is stored. */
int64_t clock_date(void);

/* The clock that filesystems take their times from, which moves in ticks. */
struct timespec clock_of_files(void);

int64_t nanoseconds(struct timespec time);

/* For a parameter that is a number of seconds to wait. */
#define WAIT_FOR_EVER HUGE_VAL

void clock_pause(long milliseconds);

/* A deadline is a time by clock_seconds(), or 0 for none. */
double deadline_earlier(double one, double other);
bool deadline_has_passed(double deadline);

/* The time-out for poll(), which is -1 for no deadline. */
int deadline_milliseconds(double deadline);
