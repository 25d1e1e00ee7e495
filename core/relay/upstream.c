#include "core/relay/upstream.h"

#include <limits.h>

#include "core/base/limits.h"
#include "core/system/child.h"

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

const struct failure failure_stopped = {{"the bridge was told to end before the answer came"}};

struct failure failure_too_large(size_t limit)
{
    return (struct failure){
        {format("its reply is too large: past the limit of %zu MiB", limit / MEBIBYTE),
         "ask it for less, or check that this is an MCP server"}};
}

const char *failure_sentence(const struct failure *failure)
{
    const struct fault *fault = &failure->fault;
    return fault->cure ? format("%s; %s", fault->cause, fault->cure) : fault->cause;
}
