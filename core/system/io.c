#include "core/system/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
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
    for (;;) {
        buffer_reserve(&buffer, 1);
        const ssize_t size = TEMP_FAILURE_RETRY(
            read(fd, buffer.data + buffer.size, buffer.capacity - buffer.size - 1));
        if (size < 0)
            return -errno;
        if (size == 0)
            break;
        buffer.size += (size_t)size;
        if (buffer.size > limit)
            return -EFBIG;
    }
    *content = buffer_text(&buffer);
    return 0;
}

/* Takes what open() gave, errno included. */
static int read_and_close(int *fd, size_t limit, struct text *content)
{
    const int error = *fd < 0 ? -errno : io_read_fd(*fd, limit, content);
    arena_close(fd);
    return error;
}

int io_read_file(const char *path, size_t limit, struct text *content)
{
    int *fd = arena_fd();
    *fd = open(path, FOR_READING);
    return read_and_close(fd, limit, content);
}

int io_read_canonical(const char *path, enum refused_links refused, size_t limit,
                      struct text *content)
{
    const struct open_how how = {.flags = FOR_READING, .resolve = RESOLVE_NO_SYMLINKS};
    int *fd = arena_fd();
    *fd = refused == NO_LINK_AT_THE_END
              ? open(path, FOR_READING | O_NOFOLLOW)
              : (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    return read_and_close(fd, limit, content);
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

int io_rename(const char *path, const char *new_path)
{
    return rename(path, new_path) < 0 ? -errno : 0;
}

int io_remove(const char *path)
{
    return unlink(path) < 0 ? -errno : 0;
}

/* A signal between the two steps would leave the draft behind for good. */
static int replace_by_draft(const char *path, const char *draft, const char *target)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    unlink(draft);
    const int error = symlink(target, draft) == 0 && rename(draft, path) == 0 ? 0 : -errno;
    if (error < 0)
        unlink(draft);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int io_replace_link(const char *path, const char *target)
{
    const char *folder = path_parent(path);
    const int error = io_make_folders(folder);
    if (error < 0 || symlink(target, path) == 0)
        return error;
    return errno == EEXIST
               ? replace_by_draft(path, format("%s/.mcpconf-%d", folder, gettid()), target)
               : -errno;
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
    if (errno != ENOENT)
        return -errno;
    const int error = io_make_folders(path_parent(path));
    if (error < 0)
        return error;
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST ? 0 : -errno;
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

static const char *escape_wildcard(struct text text, size_t index)
{
    return strchr("*?[]{}\\", text.data[index]) ? format("\\%c", text.data[index]) : NULL;
}

static void release_matches(void *matches)
{
    globfree(matches);
}

string_list io_glob(const char *folder, const char *pattern)
{
    glob_t *matches = arena_resource(sizeof *matches, release_matches);
    glob(path_join(text_string(text_escaped(text_of(folder), escape_wildcard)), pattern),
         GLOB_BRACE, NULL, matches);
    string_list paths = {0};
    for (size_t i = 0; i < matches->gl_pathc; i++)
        string_list_add(&paths, text_string(text_of(matches->gl_pathv[i])));
    return paths;
}
