#include "core/system/clock.h"

#include <limits.h>

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int64_t clock_date(void)
{
    return time(NULL);
}

struct timespec clock_of_files(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now;
}

int64_t nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

void clock_pause(long milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

double deadline_earlier(double one, double other)
{
    return one > 0 && (other <= 0 || one < other) ? one : other;
}

bool deadline_has_passed(double deadline)
{
    return deadline > 0 && clock_seconds() >= deadline;
}

int deadline_milliseconds(double deadline)
{
    if (deadline <= 0)
        return -1;
    const double left = (deadline - clock_seconds()) * 1000;
    return left <= 0 ? 0 : left < INT_MAX - 1 ? (int)left + 1 : INT_MAX;
}
