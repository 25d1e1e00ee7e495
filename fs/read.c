/*
 * Reading a file's bytes and size.
 *
 * A lookup cannot tell `ls -l` from `cat`, so it never fetches a secret. A file that needs one is
 * pending: it looks empty, as those in /proc do, until it is read. A new thread then fetches, so
 * that a slow manager ties up none of libfuse's.
 */
#include <errno.h>
#include <stdlib.h>

#include "fs/renders.h"
#include "fs/handlers.h"
#include "fs/threads.h"

struct reading {
    fuse_req_t request;
    struct version *opened;
    bool wants_status; /* Otherwise it wants the bytes in the range below. */
    size_t size;
    off_t offset;
};

/* Gives a reference to what the version shows. Whoever wrote a setting reads back its new value. */
static struct version *shown_version(struct filesystem *filesystem, struct version *opened)
{
    struct version *now = NULL;
    if (opened->inode.kind == INODE_SETTING && opened->was_written)
        setting_snapshot(filesystem, opened->inode.dir, opened->index, &now);
    struct version *fetched = opened->fetched;
    return now ? now : version_hold(fetched ? fetched : opened);
}

static void answer(const struct reading *reading)
{
    struct filesystem *filesystem = filesystem_of(reading->request);
    struct version *shown = shown_version(filesystem, reading->opened);
    if (reading->wants_status) {
        const struct stat status = inode_status(filesystem, &shown->inode);
        fuse_reply_attr(reading->request, &status, inode_status_lifetime(&reading->opened->inode));
    } else if (shown->has_failed) {
        reply_result(reading->request, -EIO);
    } else {
        const struct text slice =
            requested_slice(version_text(shown), reading->size, reading->offset);
        fuse_reply_buf(reading->request, slice.data, slice.size);
    }
    version_release(&filesystem->inodes, shown, 1);
}

static int fetch(struct filesystem *filesystem, struct version *pending)
{
    const struct view view = version_view(pending);
    struct guarded_work work;
    struct version *fetched = NULL;
    watchdog_begin(&work, &filesystem->watchdog, NULL, NULL);
    const int error =
        cache_fetch_version(filesystem, pending->inode.dir, &view, &work.guard, &fetched);
    watchdog_end(&work);
    /* Of two reads at once, both must get the same bytes. */
    if (error == 0 &&
        !atomic_compare_exchange_strong(&pending->fetched, &(struct version *){0}, fetched))
        version_release(&filesystem->inodes, fetched, 1);
    return error;
}

static void end_fetch(struct filesystem *filesystem, struct version *pending)
{
    version_release(&filesystem->inodes, pending, 1);
    filesystem->fetching--;
}

static void *fetch_and_answer(void *context)
{
    struct reading *reading = context;
    struct filesystem *filesystem = filesystem_of(reading->request);
    const int error = fetch(filesystem, reading->opened);
    if (error == 0)
        answer(reading);
    else
        reply_result(reading->request, error);
    end_fetch(filesystem, reading->opened);
    free(reading);
    return NULL;
}

static void answer_once_fetched(const struct reading *reading)
{
    if (!reading->opened->is_pending || reading->opened->fetched) {
        answer(reading);
        return;
    }
    struct filesystem *filesystem = filesystem_of(reading->request);
    filesystem->fetching++;
    version_hold(reading->opened);
    if (!thread_start_detached(fetch_and_answer, reading, sizeof *reading)) {
        end_fetch(filesystem, reading->opened);
        reply_result(reading->request, -ENOMEM);
    }
}

void handle_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                 struct fuse_file_info *file)
{
    (void)file;
    struct version *opened = version_of(inode_from_id(request, id));
    answer_once_fetched(&(struct reading){request, opened, .size = size, .offset = offset});
}

void reply_file_status(fuse_req_t request, struct version *version, bool is_about_to_read)
{
    const struct reading reading = {request, version, .wants_status = true};
    if (is_about_to_read)
        answer_once_fetched(&reading);
    else
        answer(&reading);
}
