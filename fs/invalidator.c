#include "fs/invalidator.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum access { LOOK, TOUCH };

static _Noreturn void run_child(const string_list *paths, enum access access, int gate)
{
    dup2(gate, STDIN_FILENO);
    close_range(STDIN_FILENO + 1, ~0U, 0);
    /* Not before the daemon knows who we are. */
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

static void access_paths(struct filesystem *filesystem, const string_list *paths,
                         enum access access)
{
    int gate[2];
    if (paths->count == 0 || pipe2(gate, O_CLOEXEC) < 0)
        return;
    const pid_t child = fork();
    if (child == 0)
        run_child(paths, access, gate[0]);
    filesystem->invalidator = child;
    close(gate[0]);
    close(gate[1]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    filesystem->invalidator = 0;
}

void invalidate_paths(struct filesystem *filesystem, const string_list *paths)
{
    access_paths(filesystem, paths, LOOK);
}

struct batch {
    struct filesystem *filesystem;
    const struct stale_versions *versions;
    enum access access;
};

static int access_versions(void *context)
{
    const struct batch *batch = context;
    string_list paths = {0};
    const struct stale_version *stale;
    STAILQ_FOREACH(stale, batch->versions, link)
        string_list_add(&paths, version_path(batch->filesystem, stale->version));
    access_paths(batch->filesystem, &paths, batch->access);
    return 0;
}

static void expect(struct filesystem *filesystem, struct stale_version *first)
{
    pthread_mutex_lock(&filesystem->maintenance.lock);
    filesystem->next_stale = first;
    pthread_mutex_unlock(&filesystem->maintenance.lock);
}

void invalidate_versions(struct filesystem *filesystem, const struct stale_versions *evicted)
{
    arena_run(access_versions, &(struct batch){filesystem, evicted, LOOK});
}

void invalidate_and_notify(struct filesystem *filesystem, const struct stale_versions *replaced)
{
    expect(filesystem, STAILQ_FIRST(replaced));
    arena_run(access_versions, &(struct batch){filesystem, replaced, TOUCH});
    expect(filesystem, NULL);
    /* With its name gone too, a watcher of the old version hears that it was deleted. */
    invalidate_versions(filesystem, replaced);
}

bool is_from_invalidator(fuse_req_t request)
{
    const pid_t invalidator = filesystem_of(request)->invalidator;
    return invalidator > 0 && fuse_req_ctx(request)->pid == invalidator;
}

static struct stale_version *next_for(struct stale_version *stale, const struct session_dir *dir,
                                      unsigned number)
{
    while (stale && (stale->version->inode.dir != dir || stale->version->index != number))
        stale = STAILQ_NEXT(stale, link);
    return stale;
}

void answer_invalidator_lookup(fuse_req_t request, struct session_dir *dir, const struct view *view)
{
    struct filesystem *filesystem = filesystem_of(request);
    pthread_mutex_lock(&filesystem->maintenance.lock);
    struct stale_version *next = next_for(filesystem->next_stale, dir, view->number);
    struct version *old = next ? version_hold(next->version) : NULL;
    filesystem->next_stale = next ? next : filesystem->next_stale;
    pthread_mutex_unlock(&filesystem->maintenance.lock);
    if (old)
        reply_entry(request, &old->inode);
    else
        reply_result(request, -ENOENT);
}

void answer_invalidator_touch(fuse_req_t request, struct inode *inode)
{
    struct filesystem *filesystem = filesystem_of(request);
    pthread_mutex_lock(&filesystem->maintenance.lock);
    if (filesystem->next_stale)
        filesystem->next_stale = STAILQ_NEXT(filesystem->next_stale, link);
    pthread_mutex_unlock(&filesystem->maintenance.lock);
    struct stat status = inode_status(filesystem, inode);
    status.st_nlink = 0;
    fuse_reply_attr(request, &status, inode_status_lifetime(inode));
}
