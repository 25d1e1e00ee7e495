/* Looking up a generated file: the one request that touches the user's files, and so is watched. */
#include <stdlib.h>

#include "fs/cache.h"
#include "fs/handlers.h"

struct lookup {
    fuse_req_t request;
    struct session_dir *dir;
    struct view view;
};

static void *look_up_again(void *context)
{
    const struct lookup lookup = *(struct lookup *)context;
    free(context);
    lookup_generated(lookup.request, lookup.dir, &lookup.view);
    return NULL;
}

/* The second attempt fails at once on the stuck path, and so can name it. */
static bool hand_over(void *context)
{
    struct lookup *copy = malloc(sizeof *copy);
    pthread_t thread;
    if (copy)
        *copy = *(const struct lookup *)context;
    if (!copy || pthread_create(&thread, NULL, look_up_again, copy) != 0) {
        free(copy);
        return false;
    }
    pthread_detach(thread);
    return true;
}

void lookup_generated(fuse_req_t request, struct session_dir *dir, const struct view *view)
{
    struct filesystem *filesystem = filesystem_of(request);
    /* Once another thread has answered, the kernel no longer holds the folder for us. */
    session_dir_hold(&filesystem->inodes, dir);

    struct lookup lookup = {request, dir, *view};
    struct guarded_work work;
    struct version *version = NULL;
    watchdog_begin(&work, &filesystem->watchdog, hand_over, &lookup);
    const int error = cache_current_version(filesystem, dir, view, &work.guard, &version);
    if (!watchdog_end(&work))
        version_release(&filesystem->inodes, version, 1);
    else if (error < 0)
        reply_result(request, error);
    else
        reply_entry(request, &version->inode);

    session_dir_release(&filesystem->inodes, dir, 1);
}
