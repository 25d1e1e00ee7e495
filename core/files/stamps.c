#include "core/files/stamps.h"

#include <errno.h>
#include <limits.h>
#include <stdint.h>

#include "core/system/status.h"

enum { MOST_VOUCHERS = 16 };
enum vouched { NOT_VOUCHED, VOUCHED_ABSENT, VOUCHED_FOLDER };

static const int64_t second_ns = 1000000000;
static const int64_t clock_tick_margin_ns = 25000000;

/* In the buffer, the path and its NUL follow. */
struct stamp {
    int16_t error;
    uint8_t vouched; /* an enum vouched; if it is set, the rest describes the path's folder */
    uint8_t unused;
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

static struct stamp whole_stamp_of(const struct stat *status)
{
    return (struct stamp){.mode = status->st_mode,
                          .device = status->st_dev,
                          .inode = status->st_ino,
                          .size = status->st_size,
                          .modified_ns = nanoseconds(status->st_mtim),
                          .changed_ns = nanoseconds(status->st_ctim)};
}

static struct stamp stamp_of(int error, const struct stat *status)
{
    if (error < 0)
        return (struct stamp){.error = (int16_t)error};
    /* A folder's times follow its entries; those that matter have stamps of their own. */
    return S_ISDIR(status->st_mode) ? (struct stamp){.mode = S_IFDIR} : whole_stamp_of(status);
}

static void append(struct stamps *stamps, const struct stamp *stamp, const char *path)
{
    buffer_add(&stamps->files, (struct text){(const char *)stamp, sizeof *stamp});
    buffer_add(&stamps->files, (struct text){path, strlen(path) + 1});
}

/* A second edit within one tick of the filesystem's clock would leave the same stamp. */
static bool is_too_recent(const struct stamp *stamp)
{
    const bool counts_whole_seconds = stamp->changed_ns % second_ns == 0;
    const int64_t margin = clock_tick_margin_ns + (counts_whole_seconds ? 2 * second_ns : 0);
    return stamp->changed_ns > nanoseconds(status_clock()) - margin;
}

/* Set by the writer from the fine clock, and kept at that precision: no other version has it. */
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
    const bool may_pass = error < 0 && error != -ENOENT && error != -ENOTDIR && error != -EACCES;
    const bool is_unique = stamps->expects_own_times && has_own_time(&stamp);
    stamps->is_volatile |= may_pass || (!is_unique && is_too_recent(&stamp));
    append(stamps, &stamp, path);
}

static struct stamp vouched_stamp(enum vouched vouched)
{
    return vouched == VOUCHED_ABSENT ? (struct stamp){.error = -ENOENT}
                                     : (struct stamp){.mode = S_IFDIR};
}

void stamps_add_entry(struct stamps *stamps, const char *path, bool is_folder,
                      const struct stat *voucher)
{
    const enum vouched vouched = is_folder ? VOUCHED_FOLDER : VOUCHED_ABSENT;
    struct stamp stamp = voucher ? whole_stamp_of(voucher) : (struct stamp){0};
    stamp.vouched = (uint8_t)vouched;
    if (!voucher || is_too_recent(&stamp))
        stamp = vouched_stamp(vouched);
    append(stamps, &stamp, path);
}

static const char *take(struct text *files, struct stamp *stamp)
{
    const char *path = files->data + sizeof *stamp;
    memcpy(stamp, files->data, sizeof *stamp);
    *files = text_after(*files, sizeof *stamp + strlen(path) + 1);
    return path;
}

const char *stamps_take_path(struct text *files, bool *is_file)
{
    struct stamp stamp;
    const char *path = take(files, &stamp);
    *is_file = stamp.error == 0 && S_ISREG(stamp.mode);
    return path;
}

static struct stamp stamp_now(struct guard *guard, const char *path)
{
    struct stat status = {0};
    return stamp_of(look(guard, path, STATUS_AS_LSTAT, &status), &status);
}

/* The folders that one check has looked at. */
struct vouchers {
    struct {
        struct text path;
        struct stamp now;
    } seen[MOST_VOUCHERS];
    size_t count;
};

static bool folder_vouches(struct vouchers *vouchers, struct guard *guard, const char *path,
                           struct stamp then)
{
    const char *slash = strrchr(path, '/');
    const struct text folder = text_between(path, slash == path ? slash + 1 : slash);
    size_t index = 0;
    while (index < vouchers->count && !text_equals(vouchers->seen[index].path, folder))
        index++;
    if (index == MOST_VOUCHERS)
        return false;
    if (index == vouchers->count) {
        char terminated[PATH_MAX];
        struct stat status = {0};
        *(char *)mempcpy(terminated, folder.data, folder.size) = '\0';
        look(guard, terminated, STATUS_AS_LSTAT, &status);
        vouchers->seen[index].path = folder;
        vouchers->seen[vouchers->count++].now = whole_stamp_of(&status);
    }
    then.vouched = NOT_VOUCHED;
    return memcmp(&vouchers->seen[index].now, &then, sizeof then) == 0;
}

static bool is_of_name_alone(const struct stamp *stamp)
{
    return stamp->vouched || stamp->error == -ENOENT || S_ISDIR(stamp->mode);
}

bool stamps_hold(struct text files, enum stamps_doubt doubt, struct process_id process,
                 struct guard *guard)
{
    struct vouchers vouchers = {.count = 0};
    while (files.size > 0) {
        struct stamp then;
        const char *path = take(&files, &then);
        if (doubt == DOUBT_FILES_ONLY && is_of_name_alone(&then))
            continue;
        if (then.vouched && folder_vouches(&vouchers, guard, path, then))
            continue;
        const struct stamp expected = then.vouched ? vouched_stamp(then.vouched) : then;
        const struct stamp now = stamp_now(guard, path);
        if (memcmp(&now, &expected, sizeof now) != 0)
            return false;
    }
    return !process.pid || process_is_running(process);
}
