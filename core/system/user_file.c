#include "core/system/user_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"

enum { MOST_LINKS = 40 };

/* Follows the links at the end of the path, even to a file that does not exist yet. */
static const char *real_path_of(const char *path)
{
    const char *target;
    for (int links = 0; links < MOST_LINKS && io_read_link(path, &target) == 0; links++)
        path = path_is_absolute(target) ? target : path_join(path_parent(path), target);
    return path;
}

int user_file_check(const char *path)
{
    const char *real = real_path_of(path);
    struct stat status;
    if (stat(real, &status) < 0)
        return errno == ENOENT ? 0 : -errno;
    /* A read-only file is refused by its mode, since access() would let root write it. */
    if (!(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        return -EACCES;
    return access(real, W_OK) == 0 && access(path_parent(real), W_OK) == 0 ? 0 : -errno;
}

/* Only a file that nobody has open for writing can be leased for reading. */
bool user_file_is_being_written(const char *path)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    /* A writer that comes meanwhile breaks the lease by a signal, and SIGURG ends no process. */
    const bool is_open = fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) < 0 &&
                         errno == EAGAIN && status_is_local(path_parent(real_path_of(path)));
    close(fd);
    return is_open;
}

/* It compares piece by piece, since a client's file may be too large to hold twice. */
static int check_unchanged(const char *path, struct text expected)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno != ENOENT ? -errno : expected.data ? -ESTALE : 0;
    char chunk[BUFSIZ];
    ssize_t size;
    while ((size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk))) > 0 &&
           (size_t)size <= expected.size && memcmp(chunk, expected.data, (size_t)size) == 0)
        expected = text_after(expected, (size_t)size);
    const bool is_same = size == 0 && expected.data && expected.size == 0;
    const int error = size < 0 ? -errno : is_same ? 0 : -ESTALE;
    explicit_bzero(chunk, sizeof chunk);
    close(fd);
    return error;
}

static int write_draft(const char *path, const text_list *parts, const struct stat *model)
{
    int *fd = arena_fd();
    *fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    int error = *fd < 0 ? -errno : 0;
    FOR_EACH(part, parts)
        error = error < 0 ? error : io_write_fd(*fd, *part);
    /* A group that the user is not in cannot be kept, and must not hand its rights to another. */
    const bool keeps_owner = error == 0 && fchown(*fd, model->st_uid, model->st_gid) == 0;
    const mode_t mode = model->st_mode & (keeps_owner ? ALLPERMS : S_IRWXU | S_IRWXO);
    if (error == 0 && (fchmod(*fd, mode) < 0 || fsync(*fd) < 0))
        error = -errno;
    arena_close(fd);
    return error;
}

/* Blanks fill up a shorter content, so that the file is well-formed before it is cut to size. */
static struct text padded(struct text content, size_t size)
{
    if (content.size >= size)
        return content;
    char *bytes = memset(arena_alloc(size), ' ', size);
    return (struct text){memcpy(bytes, content.data, content.size), size};
}

/* The space is reserved first, so that a full disk cannot stop the write halfway. */
static int overwrite(const char *path, struct text content, size_t old_size)
{
    int *fd = arena_fd();
    *fd = open(path, O_WRONLY | O_CLOEXEC);
    if (*fd < 0 ||
        (content.size > 0 && fallocate(*fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)content.size) < 0 &&
         errno != EOPNOTSUPP))
        return -errno;
    const int error = io_write_fd(*fd, padded(content, old_size));
    if (error == 0 && (ftruncate(*fd, (off_t)content.size) < 0 || fsync(*fd) < 0))
        return -errno;
    return error;
}

static int overwrite_or_restore(const char *path, const char *draft, struct text former)
{
    struct text content;
    if (io_read_file(draft, LIMIT_CLIENT_FILE_BYTES, &content) < 0)
        return -EIO;
    const int error = overwrite(path, content, former.size);
    if (error < 0)
        overwrite(path, former, 0);
    return error;
}

/* Names a draft. The name is fixed, so the next try removes one that a killed command has left. */
static const char *beside(const char *real, const char *suffix)
{
    return format("%s/.%s.mcpconf-%s", path_parent(real), text_string(path_basename(real)), suffix);
}

static void remove_drafts(const char *real)
{
    unlink(beside(real, "former"));
    unlink(beside(real, "draft"));
}

/* A rename would part a file from its other names, so such a one is overwritten in place. */
int user_file_replace(const char *path, struct text expected, const text_list *parts, mode_t mode)
{
    const char *real = real_path_of(path);
    const char *draft = beside(real, "draft");
    struct stat status = {.st_mode = mode, .st_uid = (uid_t)-1, .st_gid = (gid_t)-1};
    stat(real, &status);
    const bool is_in_place = status.st_nlink > 1 && expected.data;
    int error = user_file_check(real);
    if (error == 0)
        error = io_make_folders(path_parent(real));
    remove_drafts(real);
    if (error == 0)
        error = write_draft(draft, parts, &status);
    if (error == 0 && is_in_place)
        error = write_draft(beside(real, "former"), &(text_list){&expected, 1}, &status);
    if (error == 0)
        error = check_unchanged(real, expected);
    if (error == 0 && is_in_place)
        error = overwrite_or_restore(real, draft, expected);
    else if (error == 0 && rename(draft, real) < 0)
        error = -errno;
    remove_drafts(real);
    /* The next step may delete the only other copy, so the new name must outlast a power cut. */
    int folder = error == 0 ? open(path_parent(real), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder >= 0)
        fsync(folder);
    arena_close(&folder);
    return error;
}

/* Whether the file now has the start of the new content, followed by the rest of the former. */
static bool is_torn(struct text now, struct text former, struct text content)
{
    content = padded(content, former.size);
    size_t written = 0;
    while (written < now.size && written < content.size &&
           now.data[written] == content.data[written])
        written++;
    return !text_equals(now, former) && now.size >= former.size &&
           text_equals(text_after(now, written), text_after(former, MIN(written, former.size)));
}

int user_file_repair(const char *path)
{
    const char *real = real_path_of(path);
    struct text now, former, content;
    const bool was_cut_short =
        io_read_file(beside(real, "former"), LIMIT_CLIENT_FILE_BYTES, &former) == 0 &&
        io_read_file(beside(real, "draft"), LIMIT_CLIENT_FILE_BYTES, &content) == 0 &&
        io_read_file(real, LIMIT_CLIENT_FILE_BYTES, &now) == 0 && is_torn(now, former, content);
    const int error = was_cut_short ? overwrite(real, content, now.size) : 0;
    if (error == 0)
        remove_drafts(real);
    return error;
}

int user_file_remove(const char *path, struct text expected)
{
    const int error = check_unchanged(path, expected);
    return error < 0 ? error : io_remove(real_path_of(path));
}

int user_folder_lock(const char *folder)
{
    int *fd = arena_fd();
    const int error = io_make_folders(folder);
    if (error < 0)
        return error;
    *fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return *fd < 0 || TEMP_FAILURE_RETRY(flock(*fd, LOCK_EX)) < 0 ? -errno : 0;
}
