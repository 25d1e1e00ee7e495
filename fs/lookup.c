/* Looking up a name, and reading the link `self`. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "core/config/reader.h"
#include "fs/renders.h"
#include "fs/handlers.h"
#include "fs/threads.h"

static void lookup_in_root(fuse_req_t request, const char *name)
{
    struct filesystem *filesystem = filesystem_of(request);
    if (strcmp(name, "sessions") == 0)
        reply_entry(request, &filesystem->sessions);
    else if (strcmp(name, "procs") == 0)
        reply_entry(request, &filesystem->procs);
    else if (strcmp(name, "self") == 0)
        reply_entry(request, &filesystem->self);
    else if (strcmp(name, ".keep") == 0)
        reply_entry(request, &filesystem->xattr_folder);
    else
        reply_result(request, -ENOENT);
}

static void lookup_session_dir(fuse_req_t request, enum dir_kind kind, const char *name)
{
    struct filesystem *filesystem = filesystem_of(request);
    const int error = session_dir_check(filesystem, kind, name);
    if (error < 0) {
        reply_result(request, error);
        return;
    }
    struct session_dir *dir = session_dir_get(&filesystem->inodes, kind, name);
    reply_entry(request, dir ? &dir->folders[IN_SESSION] : NULL);
    request_maintenance(filesystem, false);
}

/* Finds a subfolder or a setting. */
static int find_in_session_dir(struct filesystem *filesystem, struct inode *folder,
                               const char *name, struct inode **found)
{
    struct session_dir *dir = folder->dir;
    for (enum view_folder holds = 0; holds < VIEW_FOLDER_COUNT; holds++)
        if (has_view_folder(filesystem, holds) && strcmp(name, view_folder_name(holds)) == 0) {
            session_dir_hold(&filesystem->inodes, dir);
            *found = &dir->folders[holds];
            return 0;
        }
    if (!has_settings(filesystem, folder))
        return -ENOENT;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (strcmp(name, setting_name(setting)) == 0) {
            struct version *version = NULL;
            const int error = setting_snapshot(filesystem, dir, setting, &version);
            *found = version ? &version->inode : NULL;
            return error;
        }
    return -ENOENT;
}

struct lookup {
    fuse_req_t request;
    struct session_dir *dir;
    struct view view;
};

static void lookup_generated(fuse_req_t request, struct session_dir *dir, const struct view *view);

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
    return thread_start_detached(look_up_again, context, sizeof(struct lookup));
}

/* This is the one request that touches the user's files, so it runs under the watchdog. */
static void lookup_generated(fuse_req_t request, struct session_dir *dir, const struct view *view)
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

static void lookup_for_invalidator(fuse_req_t request, const struct session_dir *dir,
                                   const struct view *view)
{
    struct version *old =
        invalidator_expected(&filesystem_of(request)->invalidator, dir, view->number);
    if (old)
        reply_entry(request, &old->inode);
    else
        reply_result(request, -ENOENT);
}

static void lookup_in_session_dir(fuse_req_t request, struct inode *folder, const char *name)
{
    const struct view view = view_named(folder->holds, name);
    if (view.name && is_from_invalidator(request)) {
        lookup_for_invalidator(request, folder->dir, &view);
        return;
    }
    if (view.name) {
        lookup_generated(request, folder->dir, &view);
        return;
    }
    struct inode *found = NULL;
    const int error = folder->kind == INODE_SESSION_DIR
                          ? find_in_session_dir(filesystem_of(request), folder, name, &found)
                          : -ENOENT;
    if (error < 0)
        reply_result(request, error);
    else
        reply_entry(request, found);
}

/* This happens if a link is pointed at the mount between a render and the check of its stamps. */
static bool is_from_own_thread(fuse_req_t request)
{
    const pid_t caller = fuse_req_ctx(request)->pid;
    return caller > 0 && tgkill(filesystem_of(request)->pid, caller, 0) == 0;
}

void handle_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct inode *folder = inode_from_id(request, parent);
    const bool shows_process =
        folder->kind == INODE_PROCS || (folder->dir && folder->dir->kind == DIR_OF_PROCESS);
    if (is_from_own_thread(request))
        reply_result(request, -EDEADLK);
    else if (shows_process && !is_from_owner(request))
        reply_result(request, -EACCES);
    else if (folder->kind == INODE_ROOT)
        lookup_in_root(request, name);
    else if (folder->kind == INODE_XATTRS)
        reply_result(request, -ENOENT);
    else if (folder->dir)
        lookup_in_session_dir(request, folder, name);
    else
        lookup_session_dir(request, shows_process ? DIR_OF_PROCESS : DIR_OF_SESSION, name);
}

static int reply_with_self(void *context)
{
    fuse_req_t request = context;
    struct reader reader;
    const pid_t thread = fuse_req_ctx(request)->pid;
    const int error =
        is_from_owner(request) ? reader_identify(thread, &reader) : reader_inspect(thread, &reader);
    if (error < 0)
        return error == -ESRCH ? -ENOENT : error;
    const char *id = reader_session(&reader, &filesystem_of(request)->config->state);
    fuse_reply_readlink(request, id ? format("sessions/%s", id) : format("procs/%d", reader.pid));
    return 0;
}

void handle_readlink(fuse_req_t request, fuse_ino_t id)
{
    (void)id; /* `self` is the only link. */
    const int error = is_from_own_thread(request) ? -EDEADLK : arena_run(reply_with_self, request);
    if (error < 0)
        reply_result(request, error);
}
