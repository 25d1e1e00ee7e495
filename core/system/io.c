#include "core/system/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/base/path.h"

enum { GUESSED_PROC_FILE_BYTES = 2048 };
enum { FOR_READING = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY };

void arena_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void release_fd(void *fd)
{
    arena_close(fd);
}

int *arena_fd(void)
{
    int *fd = arena_resource(sizeof *fd, release_fd);
    *fd = -1;
    return fd;
}

int io_read_fd(int fd, size_t limit, struct text *content)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    if ((size_t)status.st_size > limit)
        return -EFBIG;
    struct buffer buffer = {0};
    buffer_reserve(&buffer, status.st_size ? (size_t)status.st_size + 1 : GUESSED_PROC_FILE_BYTES);
    for (ssize_t size = 1; size > 0; buffer.size += (size_t)size) {
        if (buffer.size > limit)
            return -EFBIG;
        buffer_reserve(&buffer, 1);
        const size_t room = buffer.capacity - buffer.size - 1;
        if ((size = TEMP_FAILURE_RETRY(read(fd, buffer.data + buffer.size, room))) < 0)
            return -errno;
    }
    *content = buffer_text(&buffer);
    return 0;
}

int io_read_canonical(const char *path, enum refused_links refused, size_t limit,
                      struct text *content)
{
    const struct open_how how = {.flags = FOR_READING, .resolve = RESOLVE_NO_SYMLINKS};
    int *fd = arena_fd();
    *fd = refused == NO_LINK_ON_THE_WAY
              ? (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how)
              : open(path, FOR_READING | (refused == NO_LINK_AT_THE_END ? O_NOFOLLOW : 0));
    const int error = *fd < 0 ? -errno : io_read_fd(*fd, limit, content);
    arena_close(fd);
    return error;
}

int io_read_file(const char *path, size_t limit, struct text *content)
{
    return io_read_canonical(path, LINKS_ARE_FOLLOWED, limit, content);
}

struct text io_content(const char *path, size_t limit)
{
    struct text content;
    return io_read_file(path, limit, &content) == 0 ? content : text_of("");
}

int io_read_link(const char *path, const char **target)
{
    char bytes[PATH_MAX];
    const ssize_t size = readlink(path, bytes, sizeof bytes);
    if (size < 0)
        return -errno;
    *target = text_string((struct text){bytes, (size_t)size});
    return 0;
}

int io_remove(const char *path)
{
    return unlink(path) < 0 ? -errno : 0;
}

sigset_t signals_block_all(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

void signals_restore(sigset_t mask)
{
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

int io_replace_link(const char *path, const char *target)
{
    int error = io_make_folders(path_parent(path));
    if (error < 0 || symlink(target, path) == 0)
        return error;
    const char *draft = format("%s/.mcpconf-%d", path_parent(path), gettid());
    /* A signal between the two steps would leave the draft behind for good. */
    const sigset_t before = signals_block_all();
    unlink(draft);
    error = symlink(target, draft) == 0 && rename(draft, path) == 0 ? 0 : -errno;
    if (error < 0)
        unlink(draft);
    signals_restore(before);
    return error;
}

int io_write_fd(int fd, struct text content)
{
    while (content.size > 0) {
        const ssize_t size = TEMP_FAILURE_RETRY(write(fd, content.data, content.size));
        if (size < 0)
            return -errno;
        content = text_after(content, (size_t)size);
    }
    return 0;
}

int io_make_folders(const char *path)
{
    if (mkdir(path, S_IRWXU) == 0 || errno == EEXIST)
        return 0;
    const int error = errno == ENOENT ? io_make_folders(path_parent(path)) : -errno;
    return error < 0 || mkdir(path, S_IRWXU) == 0 || errno == EEXIST ? error : -errno;
}

static void close_folder(void *resource)
{
    DIR **folder = resource;
    if (*folder)
        closedir(*folder);
}

int io_list_folder(const char *path, string_list *names)
{
    DIR **folder = arena_resource(sizeof(DIR *), close_folder);
    *folder = opendir(path);
    if (!*folder)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(*folder));)
        if (entry->d_name[0] != '.')
            string_list_add(names, text_string(text_of(entry->d_name)));
    string_list_sort(names);
    return 0;
}

static void release_matches(void *matches)
{
    globfree(matches);
}

string_list io_glob(const char *folder, const char *pattern)
{
    glob_t *matches = arena_resource(sizeof *matches, release_matches);
    glob(path_join(backslashed(folder, "*?[]{}\\"), pattern), GLOB_BRACE, NULL, matches);
    string_list paths = {0};
    for (size_t i = 0; i < matches->gl_pathc; i++)
        string_list_add(&paths, text_string(text_of(matches->gl_pathv[i])));
    return paths;
}

int status_of(const char *path, enum status_source source, struct stat *status)
{
    const int flags = AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT |
                      (source == STATUS_AS_CACHED ? AT_STATX_DONT_SYNC : AT_STATX_SYNC_AS_STAT);
    struct statx found;
    if (statx(AT_FDCWD, path, flags, STATX_BASIC_STATS, &found) < 0)
        return -errno;
    *status = (struct stat){
        .st_dev = makedev(found.stx_dev_major, found.stx_dev_minor),
        .st_ino = found.stx_ino,
        .st_mode = found.stx_mode,
        .st_uid = found.stx_uid,
        .st_size = (off_t)found.stx_size,
        .st_mtim = {found.stx_mtime.tv_sec, found.stx_mtime.tv_nsec},
        .st_ctim = {found.stx_ctime.tv_sec, found.stx_ctime.tv_nsec},
    };
    return 0;
}

bool status_is_local(const char *folder)
{
    struct statfs found;
    if (statfs(folder, &found) < 0)
        return false;
    const unsigned type = (unsigned)found.f_type;
    return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
           type == TMPFS_MAGIC;
}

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
    if (error < 0 || stat(path, &status) < 0)
        return error < 0 ? error : -errno;
    if (status.st_uid != geteuid())
        return -EPERM;
    return (status.st_mode & ACCESSPERMS) == S_IRWXU || chmod(path, S_IRWXU) == 0 ? 0 : -errno;
}

/* flock() has no time-out, so a limited wait polls. */
int private_lock(const char *path, double seconds, int *fd)
{
    enum { PAUSE_MILLISECONDS = 10 };
    const double deadline = clock_seconds() + seconds;
    if (*fd < 0 && (*fd = open_private(path, O_RDWR)) < 0)
        return -errno;
    while (flock(*fd, seconds == WAIT_FOR_EVER ? LOCK_EX : LOCK_EX | LOCK_NB) < 0) {
        if (errno != EINTR && (errno != EWOULDBLOCK || clock_seconds() >= deadline))
            return -errno;
        clock_pause(PAUSE_MILLISECONDS);
    }
    return 0;
}

void private_unlock(int *fd)
{
    if (*fd >= 0)
        flock(*fd, LOCK_UN);
    arena_close(fd);
}

int private_replace(const char *path, const char *draft, struct text content,
                    enum durability durability)
{
    const int fd = open_private(draft, O_WRONLY | O_TRUNC);
    if (fd < 0)
        return -errno;
    int error = io_write_fd(fd, content);
    /* The filesystem's clock moves in ticks. This finer time lets a stamp tell versions apart. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    futimens(fd, (struct timespec[]){now, now});
    if (error == 0 && durability == SURVIVES_POWER_LOSS && fdatasync(fd) < 0)
        error = -errno;
    if ((error = close_written(fd, error)) == 0 && rename(draft, path) < 0)
        error = -errno;
    if (error < 0)
        unlink(draft);
    return error;
}

int private_save(const char *path, struct text content)
{
    const int error = io_make_folders(path_parent(path));
    return error < 0
               ? error
               : private_replace(path, format("%s.draft", path), content, SURVIVES_POWER_LOSS);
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

void private_listen(const char *path, int *fd)
{
    struct stat status;
    arena_close(fd);
    mkfifo(path, S_IRUSR | S_IWUSR);
    *fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    /* Any other file, as a backup may restore in its place, would be ready all the time. */
    if (*fd >= 0 && (fstat(*fd, &status) < 0 || !S_ISFIFO(status.st_mode)))
        arena_close(fd);
}

void private_wake_listeners(const char *path)
{
    arena_close(&(int){open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC)});
}
