#include "fs/filesystem.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static const double for_ever = 1e9;

/* Each session_dir has a block of inode numbers. All versions of a file have the same number. */
enum {
    FIRST_FOLDER_NUMBER = INODE_SETTING + 1,
    FIRST_SETTING_NUMBER = FIRST_FOLDER_NUMBER + VIEW_FOLDER_COUNT,
    FIRST_VIEW_NUMBER = FIRST_SETTING_NUMBER + SETTING_COUNT,
};

static const struct {
    mode_t mode;
    bool caches_entry;  /* The kernel need not look its name up again. */
    bool caches_status; /* The kernel need not ask for its attributes again. */
} kinds[] = {
    [INODE_ROOT] = {S_IFDIR | 0500, true, true},
    [INODE_SESSIONS] = {S_IFDIR | 0700, true, true},
    [INODE_PROCS] = {S_IFDIR | 0500, true, true},
    [INODE_SELF] = {S_IFLNK | 0777, true, true},
    [INODE_XATTRS] = {S_IFDIR | 0700, true, true},
    /* A path through a session's folder costs no request. stat() does, and so sees it end. */
    [INODE_SESSION_DIR] = {S_IFDIR | 0700, true, false},
    [INODE_VIEWS] = {S_IFDIR | 0500, true, false},
    [INODE_GENERATED] = {S_IFREG | 0400, false, true},
    [INODE_SETTING] = {S_IFREG | 0600, false, true},
};

struct filesystem *filesystem_of(fuse_req_t request)
{
    return fuse_req_userdata(request);
}

struct inode *inode_from_id(fuse_req_t request, fuse_ino_t id)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a node id is the inode's address
    return id == FUSE_ROOT_ID ? filesystem_of(request)->root : (struct inode *)(uintptr_t)id;
}

bool is_from_owner(fuse_req_t request)
{
    return fuse_req_ctx(request)->uid == filesystem_of(request)->owner;
}

bool is_from_invalidator(fuse_req_t request)
{
    return invalidator_is_child(&filesystem_of(request)->invalidator, fuse_req_ctx(request)->pid);
}

bool has_view_folder(const struct filesystem *filesystem, enum view_folder folder)
{
    return folder != IN_SESSION &&
           (!filesystem->config->only_session || view_folder_suits_sandbox(folder));
}

void request_maintenance(struct filesystem *filesystem, bool is_urgent)
{
    struct maintenance_wakeup *wakeup = &filesystem->wakeup;
    const bool is_news = !atomic_exchange(&wakeup->is_due, true);
    if ((is_urgent && !atomic_exchange(&wakeup->is_urgent, true)) || is_news)
        eventfd_write(wakeup->fd, 1);
}

struct stat inode_status(const struct filesystem *filesystem, struct inode *inode)
{
    const struct session_dir *dir = inode->dir;
    const ino_t block = 1 + (dir ? dir->serial * (FIRST_VIEW_NUMBER + view_limit()) : 0);
    struct stat status = {
        .st_ino = block + (dir ? FIRST_FOLDER_NUMBER + inode->holds : inode->kind),
        .st_mode = kinds[inode->kind].mode,
        .st_nlink = 1,
        .st_uid = filesystem->owner,
        .st_gid = filesystem->group,
        .st_mtim = filesystem->mounted,
    };
    if (inode_is_file(inode)) {
        const struct version *version = version_of(inode);
        status.st_ino = block + version->index +
                        (inode->kind == INODE_SETTING ? FIRST_SETTING_NUMBER : FIRST_VIEW_NUMBER);
        status.st_size = (off_t)version->size;
        status.st_blocks = (status.st_size + S_BLKSIZE - 1) / S_BLKSIZE;
        status.st_mtim = version->modified;
    } else if (dir && (dir->kind == DIR_OF_PROCESS || inode == filesystem->root)) {
        status.st_mode &= ~(mode_t)S_IWUSR;
    }
    status.st_atim = status.st_ctim = status.st_mtim;
    return status;
}

double inode_status_lifetime(const struct inode *inode)
{
    const bool is_pending =
        inode->kind == INODE_GENERATED && ((const struct version *)inode)->is_pending;
    return kinds[inode->kind].caches_status && !is_pending ? for_ever : 0;
}

void inode_release(struct filesystem *filesystem, struct inode *inode, uint64_t count)
{
    if (inode_is_file(inode))
        version_release(&filesystem->inodes, version_of(inode), count);
    else if (inode->dir)
        session_dir_release(&filesystem->inodes, inode->dir, count);
}

void reply_entry(fuse_req_t request, struct inode *inode)
{
    if (!inode) {
        reply_result(request, -ENOMEM);
        return;
    }
    struct filesystem *filesystem = filesystem_of(request);
    const struct fuse_entry_param entry = {
        .ino = (uintptr_t)inode,
        .attr = inode_status(filesystem, inode),
        .attr_timeout = inode_status_lifetime(inode),
        .entry_timeout = kinds[inode->kind].caches_entry ? for_ever : 0,
    };
    if (fuse_reply_entry(request, &entry) != 0)
        inode_release(filesystem, inode, 1);
}

struct text requested_slice(struct text content, size_t size, off_t offset)
{
    const struct text rest =
        text_after(content, (size_t)offset < content.size ? (size_t)offset : content.size);
    return (struct text){rest.data, size < rest.size ? size : rest.size};
}

void reply_result(fuse_req_t request, int result)
{
    fuse_reply_err(request, -result);
}

struct check {
    const struct state *state;
    enum dir_kind kind;
    const char *name;
};

static int check_in_arena(void *context)
{
    const struct check *check = context;
    if (check->kind == DIR_OF_SESSION)
        return session_exists(check->state, check->name) ? 0 : -ENOENT;
    const struct text name = text_of(check->name);
    const long pid = strtol(check->name, NULL, 10);
    if (text_span(name, ASCII_DIGITS) < name.size || name.data[0] == '0' || pid > INT_MAX)
        return -ENOENT;
    struct process_family family;
    return process_family((pid_t)pid, &family) == 0 && family.user == geteuid() ? 0 : -ENOENT;
}

int session_dir_check(struct filesystem *filesystem, enum dir_kind kind, const char *name)
{
    return arena_run(check_in_arena, &(struct check){&filesystem->config->state, kind, name});
}
