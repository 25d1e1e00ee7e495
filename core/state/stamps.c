#include "core/state/stamps.h"

#include <errno.h>
#include <stdint.h>

#include "core/system/status.h"

static const int64_t second_ns = 1000000000;
static const int64_t clock_tick_margin_ns = 25000000;

/* In the buffer, the path and its NUL follow. It has no padding, so memcmp() can compare two. */
struct stamp {
    int32_t error;
    uint32_t mode;
    uint64_t device;
    uint64_t inode;
    int64_t size;
    int64_t modified_ns;
    int64_t changed_ns;
};

static int64_t nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * (uint64_t)second_ns + (uint64_t)time.tv_nsec);
}

static struct stamp stamp_of(int error, const struct stat *status)
{
    if (error < 0)
        return (struct stamp){.error = error};
    /* A folder's times follow its entries, and those that matter have stamps of their own. */
    if (S_ISDIR(status->st_mode))
        return (struct stamp){.mode = S_IFDIR};
    return (struct stamp){.mode = status->st_mode,
                          .device = status->st_dev,
                          .inode = status->st_ino,
                          .size = status->st_size,
                          .modified_ns = nanoseconds(status->st_mtim),
                          .changed_ns = nanoseconds(status->st_ctim)};
}

/* A second edit within one tick of the filesystem's clock would leave the same stamp. */
static bool is_too_recent(const struct stamp *stamp)
{
    const bool counts_whole_seconds = stamp->changed_ns % second_ns == 0;
    const int64_t margin = clock_tick_margin_ns + (counts_whole_seconds ? 2 * second_ns : 0);
    return stamp->changed_ns > nanoseconds(status_clock()) - margin;
}

/* The writer set the mtime from the fine clock, and the filesystem kept all of its digits. */
static bool has_own_time(const struct stamp *stamp)
{
    const int64_t microsecond_ns = 1000;
    return stamp->modified_ns != stamp->changed_ns && stamp->modified_ns % microsecond_ns != 0;
}

static int look(struct guard *guard, const char *path, enum status_source source,
                struct stat *status)
{
    int error = guard_enter(guard, path);
    if (error < 0)
        return error;
    error = status_of(path, source, status);
    guard_leave(guard);
    return error;
}

int stamps_look(struct guard *guard, const char *path, struct stat *status)
{
    return look(guard, path, STATUS_AS_CACHED, status);
}

void stamps_add(struct stamps *stamps, const char *path, int error, const struct stat *status)
{
    const struct stamp stamp = stamp_of(error, status);
    const bool is_passing_error =
        error < 0 && error != -ENOENT && error != -ENOTDIR && error != -EACCES;
    const bool is_unique = stamps->expects_own_times && has_own_time(&stamp);
    stamps->is_volatile |= is_passing_error || (!is_unique && is_too_recent(&stamp));
    buffer_add(&stamps->paths, (struct text){(const char *)&stamp, sizeof stamp});
    buffer_add(&stamps->paths, (struct text){path, strlen(path) + 1});
}

static const char *take(struct text *paths, struct stamp *stamp)
{
    const char *path = paths->data + sizeof *stamp;
    memcpy(stamp, paths->data, sizeof *stamp);
    *paths = text_after(*paths, sizeof *stamp + strlen(path) + 1);
    return path;
}

const char *stamps_take_path(struct text *paths, bool *is_file)
{
    struct stamp stamp;
    const char *path = take(paths, &stamp);
    *is_file = stamp.error == 0 && S_ISREG(stamp.mode);
    return path;
}

bool stamps_hold(struct text paths, enum stamps_scope scope, struct guard *guard)
{
    while (paths.size > 0) {
        struct stamp then;
        const char *path = take(&paths, &then);
        if (scope == STAMPS_OF_FILES && (then.error == -ENOENT || S_ISDIR(then.mode)))
            continue;
        struct stat status = {0};
        const struct stamp now = stamp_of(look(guard, path, STATUS_AS_LSTAT, &status), &status);
        if (memcmp(&now, &then, sizeof now) != 0)
            return false;
    }
    return true;
}
