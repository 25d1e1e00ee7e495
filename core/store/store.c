#include "core/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"

#define FORMAT_VERSION "1"

const char *store_default_folder(const struct environment *environment)
{
    return path_join(environment_folder(environment, "XDG_STATE_HOME", ".local/state"), "mcpconf");
}

static int check_format(const char *folder)
{
    struct text version;
    const int error = io_read_file(path_join(folder, "format"), LIMIT_INPUT_BYTES, &version);
    if (error < 0)
        return error;
    return text_is(text_trim(version), FORMAT_VERSION) ? 0 : -EPROTO;
}

int store_open(const char *folder, struct store *store)
{
    struct realm realm;
    int error = check_format(folder);
    /* An unreachable store matters only to those who go on to use it. */
    if (error != -EPROTO)
        error = process_realm(&realm);
    if (error == 0)
        *store = (struct store){folder, realm};
    return error;
}

static int make_private_folder(const char *folder)
{
    struct stat status;
    const int error = io_make_folders(folder);
    if (error < 0)
        return error;
    if (stat(folder, &status) < 0)
        return -errno;
    if (status.st_uid != geteuid())
        return -EPERM;
    return (status.st_mode & ACCESSPERMS) == S_IRWXU || chmod(folder, S_IRWXU) == 0 ? 0 : -errno;
}

struct locked_work {
    const struct store *store;
    int (*work)(void *context);
    void *context;
};

static int lock_and_work(void *context)
{
    const struct locked_work *job = context;
    const char *folder = job->store->folder;
    int error = check_format(folder) == -EPROTO ? -EPROTO : make_private_folder(folder);
    if (error < 0)
        return error;

    int *lock = arena_fd();
    *lock = open(path_join(folder, "lock"), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (*lock < 0 || TEMP_FAILURE_RETRY(flock(*lock, LOCK_EX)) < 0)
        return -errno;
    error = check_format(folder);
    if (error == -ENOENT)
        error = store_replace(job->store, path_join(folder, "format"), text_of(FORMAT_VERSION "\n"),
                              SURVIVES_POWER_LOSS);
    if (error == 0 && job->work)
        error = job->work(job->context);
    /* A child forked meanwhile shares the descriptor, so closing it might not unlock. */
    flock(*lock, LOCK_UN);
    return error;
}

int store_write_locked(const struct store *store, int (*work)(void *context), void *context)
{
    return arena_run(lock_and_work, &(struct locked_work){store, work, context});
}

int store_prepare(const struct store *store)
{
    return store_write_locked(store, NULL, NULL);
}

static int write_draft(const char *path, struct text content, enum durability durability)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return -errno;
    int error = io_write_fd(fd, content);
    /* Finer than the filesystem's own clock, so that a stamp tells any two versions apart. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    futimens(fd, (struct timespec[]){now, now});
    if (error == 0 && durability == SURVIVES_POWER_LOSS && fdatasync(fd) < 0)
        error = -errno;
    return close(fd) < 0 && error == 0 ? -errno : error;
}

int store_replace(const struct store *store, const char *path, struct text content,
                  enum durability durability)
{
    const char *draft = path_join(store->folder, "draft");
    int error = io_make_folders(path_parent(path));
    if (error == 0)
        error = write_draft(draft, content, durability);
    if (error == 0 && rename(draft, path) < 0)
        error = -errno;
    if (error < 0)
        unlink(draft);
    return error;
}

const char *store_describe_error(const char *folder, int error)
{
    switch (-error) {
    case EPROTO:
        return format("%s was written by a newer version of mcpconf, and is left untouched; "
                      "upgrade, or set XDG_STATE_HOME to another folder",
                      folder);
    case EPERM:
        return format("the state folder %s belongs to another user; "
                      "chown it, or set XDG_STATE_HOME to a folder of your own",
                      folder);
    case EUCLEAN:
        return "the session's record is damaged; remove the session and make it again";
    case EDQUOT:
        return format("%s is full: a quota, or the limit of %d sessions, is reached; "
                      "remove some with `mcpconf session rm`",
                      folder, LIMIT_SESSIONS);
    default:
        return format("cannot use the state folder %s: %s", folder, strerror(-error));
    }
}
