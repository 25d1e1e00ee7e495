/* Folders' contents. A listing is taken whole at opendir, so no entry is skipped or repeated. */
#include <errno.h>
#include <stdlib.h>

#include "fs/handlers.h"

struct listing {
    LIST_ENTRY(listing) link;
    size_t size;
    char entries[];
};

struct opening {
    fuse_req_t request;
    struct inode *folder;
    struct buffer entries;
    struct listing *listing; /* It is the outcome. */
};

static void add(struct opening *opening, const char *name, mode_t type)
{
    /* The real number is only known after a lookup; this is what libfuse gives in that case. */
    const struct stat status = {.st_ino = UINT32_MAX, .st_mode = type};
    struct buffer *entries = &opening->entries;
    const size_t size = fuse_add_direntry(opening->request, NULL, 0, name, NULL, 0);
    buffer_reserve(entries, size);
    fuse_add_direntry(opening->request, entries->data + entries->size, size, name, &status,
                      (off_t)(entries->size + size));
    entries->size += size;
}

static int add_sessions(struct opening *opening)
{
    string_list ids = {0};
    const int error = sessions_list(&filesystem_of(opening->request)->config->state, &ids);
    FOR_EACH(id, &ids)
        add(opening, *id, S_IFDIR);
    return error;
}

static int add_session_files(struct opening *opening)
{
    struct filesystem *filesystem = filesystem_of(opening->request);
    const struct inode *folder = opening->folder;
    const int error = session_dir_check(filesystem, folder->dir->kind, folder->dir->name);
    if (error < 0)
        return error;
    for (unsigned number = 0; number < view_limit(); number++) {
        const struct view view = view_numbered(number);
        if (view_is_listed_in(&view, folder->holds))
            add(opening, view.name, S_IFREG);
    }
    for (enum view_folder holds = 0; folder->kind == INODE_SESSION_DIR && holds < VIEW_FOLDER_COUNT;
         holds++) {
        const char *name = view_folder_name(holds);
        if (has_view_folder(filesystem, holds) && name[0] != '.')
            add(opening, name, S_IFDIR);
    }
    for (enum setting setting = 0; has_settings(filesystem, folder) && setting < SETTING_COUNT;
         setting++)
        add(opening, setting_name(setting), S_IFREG);
    return 0;
}

static int take_listing(void *context)
{
    struct opening *opening = context;
    int error = 0;
    add(opening, ".", S_IFDIR);
    add(opening, "..", S_IFDIR);
    if (opening->folder->kind == INODE_ROOT) {
        add(opening, "procs", S_IFDIR);
        add(opening, "self", S_IFLNK);
        add(opening, "sessions", S_IFDIR);
    } else if (opening->folder->kind == INODE_SESSIONS) {
        error = add_sessions(opening);
    } else if (opening->folder->dir) {
        error = add_session_files(opening);
    }
    if (error < 0)
        return error;
    opening->listing = malloc(sizeof *opening->listing + opening->entries.size);
    if (!opening->listing)
        return -ENOMEM;
    opening->listing->size = opening->entries.size;
    memcpy(opening->listing->entries, opening->entries.data, opening->entries.size);
    return 0;
}

static struct listing *listing_of(const struct fuse_file_info *file)
{
    return (struct listing *)(uintptr_t)file->fh; // NOLINT(performance-no-int-to-ptr)
}

static void close_listing(struct filesystem *filesystem, struct listing *listing)
{
    pthread_mutex_lock(&filesystem->listings_lock);
    LIST_REMOVE(listing, link);
    pthread_mutex_unlock(&filesystem->listings_lock);
    free(listing);
}

void handle_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    struct opening opening = {request, inode_from_id(request, id)};
    const int error = arena_run(take_listing, &opening);
    if (error < 0) {
        reply_result(request, error);
        return;
    }
    struct filesystem *filesystem = filesystem_of(request);
    pthread_mutex_lock(&filesystem->listings_lock);
    LIST_INSERT_HEAD(&filesystem->listings, opening.listing, link);
    pthread_mutex_unlock(&filesystem->listings_lock);
    file->fh = (uintptr_t)opening.listing;
    if (fuse_reply_open(request, file) != 0)
        close_listing(filesystem, opening.listing);
}

void handle_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                    struct fuse_file_info *file)
{
    (void)id;
    const struct listing *listing = listing_of(file);
    /* The reply lets another thread free the listing, so it is sent from a copy. The kernel asks
     * again for an entry that is cut short. */
    char page[4096];
    const struct text slice = requested_slice((struct text){listing->entries, listing->size},
                                              size < sizeof page ? size : sizeof page, offset);
    fuse_reply_buf(request, memcpy(page, slice.data, slice.size), slice.size);
}

void handle_releasedir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)id;
    close_listing(filesystem_of(request), listing_of(file));
    reply_result(request, 0);
}

void close_all_listings(struct filesystem *filesystem)
{
    for (struct listing *one = LIST_FIRST(&filesystem->listings), *next; one; one = next) {
        next = LIST_NEXT(one, link);
        free(one);
    }
}
