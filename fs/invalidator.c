#include "fs/invalidator.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ANNOUNCED = 16384 };

enum access { LOOK, TOUCH };

void stale_versions_add(struct stale_versions *list, struct version *version)
{
    struct stale_version *stale = malloc(sizeof *stale);
    if (!stale)
        return;
    stale->version = version_hold(version);
    STAILQ_INSERT_TAIL(list, stale, link);
}

void stale_versions_release(struct inode_table *inodes, struct stale_versions *list)
{
    for (struct stale_version *stale = STAILQ_FIRST(list), *next; stale; stale = next) {
        next = STAILQ_NEXT(stale, link);
        version_release(inodes, stale->version, 1);
        free(stale);
    }
    STAILQ_INIT(list);
}

void invalidator_init(struct invalidator *invalidator, const char *mount_folder,
                      bool is_per_session)
{
    *invalidator =
        (struct invalidator){mount_folder, is_per_session, .lock = PTHREAD_MUTEX_INITIALIZER};
    STAILQ_INIT(&invalidator->announced);
}

struct view version_view(const struct version *version)
{
    struct view view = view_numbered(version->index);
    memcpy(view.server, version->server, sizeof view.server);
    return view;
}

bool version_can_be_watched(const struct version *version)
{
    return version->inode.dir->kind == DIR_OF_SESSION && version_view(version).kind->is_public;
}

void invalidator_announce(struct invalidator *invalidator, struct version *replaced)
{
    if (!version_can_be_watched(replaced))
        return;
    pthread_mutex_lock(&invalidator->lock);
    if (invalidator->announced_count++ < MOST_ANNOUNCED)
        stale_versions_add(&invalidator->announced, replaced);
    pthread_mutex_unlock(&invalidator->lock);
}

static _Noreturn void run_child(const string_list *paths, enum access access, int gate)
{
    dup2(gate, STDIN_FILENO);
    close_range(STDIN_FILENO + 1, ~0U, 0);
    /* The parent closes the gate once its handlers know this process by its id. */
    if (read(STDIN_FILENO, &(char){0}, 1) < 0)
        _exit(EXIT_FAILURE);
    FOR_EACH(path, paths) {
        if (access == TOUCH)
            utimensat(AT_FDCWD, *path,
                      (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_nsec = UTIME_NOW}}, 0);
        else
            lstat(*path, &(struct stat){0});
    }
    _exit(EXIT_SUCCESS);
}

static void access_paths(struct invalidator *invalidator, const string_list *paths,
                         enum access access)
{
    int gate[2];
    if (paths->count == 0 || pipe2(gate, O_CLOEXEC) < 0)
        return;
    const pid_t child = fork();
    if (child == 0)
        run_child(paths, access, gate[0]);
    invalidator->child = child;
    close(gate[0]);
    close(gate[1]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    invalidator->child = 0;
}

void invalidator_look_at(struct invalidator *invalidator, const string_list *folders)
{
    access_paths(invalidator, folders, LOOK);
}

static const char *path_of(const struct invalidator *invalidator, const struct version *version)
{
    const struct session_dir *dir = version->inode.dir;
    const struct view view = version_view(version);
    return invalidator->is_per_session
               ? format("%s/%s", invalidator->mount_folder, view_path(&view))
               : format("%s/%s/%s/%s", invalidator->mount_folder, session_dir_parent_name(dir),
                        dir->name, view_path(&view));
}

struct batch {
    struct invalidator *invalidator;
    const struct stale_versions *versions;
    enum access access;
};

static int access_versions(void *context)
{
    const struct batch *batch = context;
    string_list paths = {0};
    const struct stale_version *stale;
    STAILQ_FOREACH(stale, batch->versions, link)
        string_list_add(&paths, path_of(batch->invalidator, stale->version));
    access_paths(batch->invalidator, &paths, batch->access);
    return 0;
}

void invalidator_forget(struct invalidator *invalidator, const struct stale_versions *versions)
{
    arena_run(access_versions, &(struct batch){invalidator, versions, LOOK});
}

void invalidator_notify(struct invalidator *invalidator, struct stale_versions *notified)
{
    pthread_mutex_lock(&invalidator->lock);
    STAILQ_CONCAT(notified, &invalidator->announced);
    invalidator->announced_count = 0;
    invalidator->expected = STAILQ_FIRST(notified);
    pthread_mutex_unlock(&invalidator->lock);

    arena_run(access_versions, &(struct batch){invalidator, notified, TOUCH});

    pthread_mutex_lock(&invalidator->lock);
    invalidator->expected = NULL;
    pthread_mutex_unlock(&invalidator->lock);
    /* Once its name is gone too, a watcher of the old version hears that it was deleted. */
    invalidator_forget(invalidator, notified);
}

bool invalidator_is_child(const struct invalidator *invalidator, pid_t caller)
{
    return caller > 0 && caller == invalidator->child;
}

struct version *invalidator_expected(struct invalidator *invalidator, const struct session_dir *dir,
                                     unsigned view_number)
{
    pthread_mutex_lock(&invalidator->lock);
    /* The child never reaches the versions of a session that has been removed. */
    struct stale_version *next = invalidator->expected;
    while (next && (next->version->inode.dir != dir || next->version->index != view_number))
        next = STAILQ_NEXT(next, link);
    if (next)
        invalidator->expected = next;
    struct version *old = next ? version_hold(next->version) : NULL;
    pthread_mutex_unlock(&invalidator->lock);
    return old;
}

void invalidator_advance(struct invalidator *invalidator)
{
    pthread_mutex_lock(&invalidator->lock);
    if (invalidator->expected)
        invalidator->expected = STAILQ_NEXT(invalidator->expected, link);
    pthread_mutex_unlock(&invalidator->lock);
}
