/*
 * A lookup cannot tell `ls -l` from `cat`, so it never fetches a secret. A file that needs one
 * looks empty, as those in /proc do, until it is read. A thread that is no handler then
 * fetches.
 */
#include <errno.h>
#include <stdlib.h>

#include "fs/cache.h"
#include "fs/handlers.h"
#include "fs/threads.h"

struct postponed {
    fuse_req_t request;
    struct filesystem *filesystem;
    struct version *pending;
    struct read_range part;
    void (*answer)(fuse_req_t request, struct version *version, struct read_range part);
};

static void *fetch_and_answer(void *context)
{
    const struct postponed postponed = *(struct postponed *)context;
    free(context);
    struct filesystem *filesystem = postponed.filesystem;
    struct view view = view_numbered(postponed.pending->index);
    memcpy(view.server, postponed.pending->bytes, postponed.pending->size);
    struct guarded_work work;
    struct version *fetched = NULL;
    watchdog_begin(&work, &filesystem->watchdog, NULL, NULL);
    const int error =
        cache_fetch_version(filesystem, postponed.pending->inode.dir, &view, &work.guard, &fetched);
    watchdog_end(&work);

    struct version *earlier = NULL;
    if (error == 0 &&
        !atomic_compare_exchange_strong(&postponed.pending->settled, &earlier, fetched))
        version_release(&filesystem->inodes, fetched, 1);
    if (error == 0)
        postponed.answer(postponed.request, postponed.pending, postponed.part);
    else
        reply_result(postponed.request, error);
    version_release(&filesystem->inodes, postponed.pending, 1);
    filesystem->fetching--;
    return NULL;
}

void answer_once_settled(fuse_req_t request, struct version *version, struct read_range part,
                         void (*answer)(fuse_req_t request, struct version *version,
                                        struct read_range part))
{
    if (!version->is_pending || version->settled) {
        answer(request, version, part);
        return;
    }
    struct filesystem *filesystem = filesystem_of(request);
    struct postponed *postponed = malloc(sizeof *postponed);
    pthread_t thread;
    filesystem->fetching++;
    version_hold(version);
    if (postponed)
        *postponed = (struct postponed){request, filesystem, version, part, answer};
    if (postponed && thread_start(&thread, fetch_and_answer, postponed) == 0) {
        pthread_detach(thread);
        return;
    }
    free(postponed);
    version_release(&filesystem->inodes, version, 1);
    filesystem->fetching--;
    reply_result(request, -ENOMEM);
}
