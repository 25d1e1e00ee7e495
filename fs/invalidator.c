/*
 * Makes the kernel drop stale versions, and tell their watchers.
 *
 * inotify on FUSE reports only what is done through the mount. So a short-lived child process
 * touches each replaced file there. The handlers know that child by its pid. They answer its lookup
 * with the old version, and its touch with a link count of 0, so the kernel reports to the old
 * inode's watchers what it would after a rename.
 *
 * It is a process, because a thread of ours, or libfuse's invalidation calls, could block in the
 * kernel on a request to ourselves, and then not even kill -9 would end the daemon. The child opens
 * nothing, so it never makes an unmount fail with EBUSY.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "fs/filesystem.h"

static _Atomic pid_t child; /* It is 0 while there is none. */

/*
 * The queue has a reference to each announced version. The child touches the first `in_batch` of
 * them, and `expected` is the one that it comes to next.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct version *queue[16384];
static size_t queued, in_batch, expected;

void invalidator_announce(struct version *replaced)
{
    pthread_mutex_lock(&lock);
    if (replaced->inode.dir->kind == DIR_OF_SESSION && queued < COUNT_OF(queue))
        queue[queued++] = version_hold(replaced);
    pthread_mutex_unlock(&lock);
}

bool invalidator_is_child(pid_t caller)
{
    return caller > 0 && caller == child;
}

struct version *invalidator_expected(struct inode file)
{
    struct version *old = NULL;
    pthread_mutex_lock(&lock);
    /* The child never reaches the versions of a session that has been removed. */
    for (size_t i = expected; !old && i < in_batch; i++)
        if (queue[i]->inode.dir == file.dir && queue[i]->inode.index == file.index) {
            expected = i;
            old = version_hold(queue[i]);
        }
    pthread_mutex_unlock(&lock);
    return old;
}

void invalidator_advance(void)
{
    pthread_mutex_lock(&lock);
    expected++;
    pthread_mutex_unlock(&lock);
}

enum access { LOOK, TOUCH };

static _Noreturn void run_child(const string_list *paths, enum access access, int gate)
{
    dup2(gate, STDIN_FILENO);
    close_range(STDIN_FILENO + 1, ~0U, 0);
    /* The parent closes the gate once its handlers know this process by its id. */
    if (read(STDIN_FILENO, &(char){0}, 1) < 0)
        _exit(EXIT_FAILURE);
    FOR_EACH(path, paths)
        if (access == TOUCH)
            utimensat(AT_FDCWD, *path,
                      (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_nsec = UTIME_NOW}}, 0);
        else
            lstat(*path, &(struct stat){0});
    _exit(EXIT_SUCCESS);
}

static void access_paths(const string_list *paths, enum access access)
{
    int gate[2];
    if (paths->count == 0 || pipe2(gate, O_CLOEXEC) < 0)
        return;
    const pid_t pid = fork();
    if (pid == 0)
        run_child(paths, access, gate[0]);
    child = pid;
    close(gate[0]);
    close(gate[1]);
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    child = 0;
}

void invalidator_forget(const string_list *paths)
{
    access_paths(paths, LOOK);
}

const char *version_path(const struct version *version)
{
    const struct view view = view_numbered(version->inode.index);
    return path_join(session_dir_path(version->inode.dir), view_path(&view));
}

/*
 * VS Code watches the folder of a link, and so wakes only when the link itself is made anew. This
 * does nothing unless `mcpconf link` has made a link to the session's launch file for this client.
 */
static void renew_link(const char *id, const struct client *client)
{
    struct session session;
    if (!starts_with(id, LINK_SESSION_PREFIX) || !client->linked_file ||
        session_load(&this_mount.config.state, id, &session) < 0 ||
        !session.settings.value[SETTING_CWD])
        return;
    const char *link = path_join(session.settings.value[SETTING_CWD], client->linked_file);
    const char *ending = format("/sessions/%s/launch/%s", id, client->format.file_name);
    const char *target = "";
    if (!guard_enter(link))
        return;
    if (io_read_link(link, &target) == 0 && text_ends_with(text_of(target), ending))
        io_replace_link(link, target);
    guard_leave(0);
}

int invalidator_renew_links(void *unused)
{
    (void)unused;
    const string_list records =
        io_glob(this_mount.config.state.folder, "sessions/" LINK_SESSION_PREFIX "*");
    FOR_EACH(record, &records)
        for (const struct client *const *client = clients; *client; client++)
            renew_link(text_string(path_basename(*record)), *client);
    return 0;
}

/* Makes a batch of so many versions at most, and gives its size. */
static size_t set_batch(size_t most)
{
    pthread_mutex_lock(&lock);
    const size_t size = in_batch = queued < most ? queued : most;
    expected = 0;
    pthread_mutex_unlock(&lock);
    return size;
}

/* Other threads only append to the queue, so its start can be read without the lock. */
static int notify_batch(void *context)
{
    const size_t *size = context;
    string_list paths = {0};
    for (size_t i = 0; i < *size; i++)
        string_list_add(&paths, version_path(queue[i]));
    access_paths(&paths, TOUCH);
    set_batch(0);
    /* Once its name is gone too, a watcher of the old version hears that it was deleted. */
    access_paths(&paths, LOOK);
    for (size_t i = 0; i < *size; i++) {
        const struct view view = view_numbered(queue[i]->inode.index);
        if (view.folder == IN_LAUNCH)
            renew_link(queue[i]->inode.dir->name, view.client);
    }
    return 0;
}

void invalidator_notify(void)
{
    size_t size = set_batch(SIZE_MAX);
    arena_run(notify_batch, &size);
    set_batch(0);
    for (size_t i = 0; i < size; i++)
        version_release(queue[i]);
    pthread_mutex_lock(&lock);
    queued -= size;
    memmove(queue, queue + size, queued * sizeof(struct version *));
    pthread_mutex_unlock(&lock);
}
