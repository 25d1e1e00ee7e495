#include "core/system/private_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "core/system/io.h"

static int open_private(const char *path, int flags)
{
    return open(path, flags | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

/* Some filesystems report a failed write only now. */
static int close_written(int fd, int error)
{
    return close(fd) < 0 && error == 0 ? -errno : error;
}

int private_folder(const char *path)
{
    struct stat status;
    const int error = io_make_folders(path);
    if (error < 0)
        return error;
    if (stat(path, &status) < 0)
        return -errno;
    if (status.st_uid != geteuid())
        return -EPERM;
    return (status.st_mode & ACCESSPERMS) == S_IRWXU || chmod(path, S_IRWXU) == 0 ? 0 : -errno;
}

static void unlock(void *resource)
{
    int *fd = resource;
    /* A child forked meanwhile shares the descriptor, so closing it might not unlock. */
    if (*fd >= 0)
        flock(*fd, LOCK_UN);
    arena_close(fd);
}

int private_lock(const char *path)
{
    int *fd = arena_resource(sizeof *fd, unlock);
    *fd = open_private(path, O_RDWR);
    return *fd < 0 || TEMP_FAILURE_RETRY(flock(*fd, LOCK_EX)) < 0 ? -errno : 0;
}

int private_try_lock(const char *path, int *fd)
{
    if (*fd < 0)
        *fd = open_private(path, O_RDWR);
    return *fd < 0 || flock(*fd, LOCK_EX | LOCK_NB) < 0 ? -errno : 0;
}

static int write_draft(const char *path, struct text content, enum durability durability)
{
    const int fd = open_private(path, O_WRONLY | O_TRUNC);
    if (fd < 0)
        return -errno;
    int error = io_write_fd(fd, content);
    /* Finer than the filesystem's own clock, so that a stamp tells any two versions apart. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    futimens(fd, (struct timespec[]){now, now});
    if (error == 0 && durability == SURVIVES_POWER_LOSS && fdatasync(fd) < 0)
        error = -errno;
    return close_written(fd, error);
}

int private_replace(const char *path, const char *draft, struct text content,
                    enum durability durability)
{
    int error = write_draft(draft, content, durability);
    if (error == 0 && rename(draft, path) < 0)
        error = -errno;
    if (error < 0)
        unlink(draft);
    return error;
}

int private_overwrite(const char *path, struct text content)
{
    const int fd = open_private(path, O_WRONLY);
    return fd < 0 ? -errno : close_written(fd, io_write_fd(fd, content));
}

static int append_line(int fd, struct text line, size_t most_bytes)
{
    struct stat status;
    struct rlimit limit;
    if (fstat(fd, &status) < 0 || getrlimit(RLIMIT_FSIZE, &limit) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode) || (size_t)status.st_size + line.size >= most_bytes)
        return -EOVERFLOW;
    /* A write that starts at the limit of `ulimit -f` would kill us with SIGXFSZ. */
    if (limit.rlim_cur / 2 < most_bytes)
        return -EFBIG;
    char last = '\n';
    const bool is_torn = pread(fd, &last, 1, status.st_size - 1) == 1 && last != '\n';
    const struct iovec parts[] = {{"\n", is_torn}, {(void *)line.data, line.size}};
    const ssize_t written = writev(fd, parts, COUNT_OF(parts));
    return written < 0 ? -errno : (size_t)written < is_torn + line.size ? -ENOSPC : 0;
}

int private_append_line(const char *path, struct text line, size_t most_bytes)
{
    const int fd = open_private(path, O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return errno == ELOOP || errno == EISDIR ? -EOVERFLOW : -errno;
    return close_written(fd, append_line(fd, line, most_bytes));
}
