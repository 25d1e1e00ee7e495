/* The table of FUSE requests, and those that need only the inode at hand. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "fs/handlers.h"

static void handle_init(void *filesystem, struct fuse_conn_info *connection)
{
    (void)filesystem;
    /* An inode never changes, so its pages need no checking; and with no OPEN request, a
       truncation must come as one of its own. */
    connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_ATOMIC_O_TRUNC);
}

static void handle_forget(fuse_req_t request, fuse_ino_t id, uint64_t count)
{
    if (id != FUSE_ROOT_ID)
        inode_release(filesystem_of(request), inode_from_id(request, id), count);
    fuse_reply_none(request);
}

/* ENOSYS tells the kernel never to send OPEN or RELEASE again: two round trips saved. */
static void handle_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)id;
    (void)file;
    reply_result(request, -ENOSYS);
}

/* For an ended session's folder, ESTALE makes the kernel drop its entry and look it up again. */
static int check_folder(struct filesystem *filesystem, struct inode *inode)
{
    if (!inode->dir || inode == filesystem->root || inode_is_file(inode))
        return 0;
    const int error = session_dir_check(filesystem, inode->dir->kind, inode->dir->name);
    if (error == -ENOENT)
        session_dir_forget_renders(&filesystem->inodes, inode->dir);
    return error == -ENOENT ? -ESTALE : error;
}

static void handle_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    struct filesystem *filesystem = filesystem_of(request);
    struct inode *inode = inode_from_id(request, id);
    const int error = check_folder(filesystem, inode);
    if (error < 0) {
        reply_result(request, error);
    } else if (!inode_is_file(inode)) {
        const struct stat status = inode_status(filesystem, inode);
        fuse_reply_attr(request, &status, inode_status_lifetime(inode));
    } else {
        /* The kernel names the open file only when it is about to read. */
        reply_file_status(request, version_of(inode), file != NULL);
    }
}

static void handle_access(fuse_req_t request, fuse_ino_t id, int wanted)
{
    struct inode *inode = inode_from_id(request, id);
    const mode_t mode = inode_status(filesystem_of(request), inode).st_mode;
    const bool is_denied = ((wanted & W_OK) && !((mode & S_IWUSR) && is_from_owner(request))) ||
                           ((wanted & X_OK) && !(mode & S_IXUSR));
    const int error = check_folder(filesystem_of(request), inode);
    reply_result(request, error == 0 && is_denied ? -EACCES : error);
}

static bool may_write(fuse_req_t request, const struct inode *inode)
{
    return inode->kind == INODE_SETTING && is_from_owner(request);
}

static void handle_write(fuse_req_t request, fuse_ino_t id, const char *data, size_t size,
                         off_t offset, struct fuse_file_info *file)
{
    struct inode *inode = inode_from_id(request, id);
    /* Even a refused write has passed through the kernel's pages. */
    version_of(inode)->was_written = true;
    const int error = may_write(request, inode) && !file->writepage
                          ? setting_write(filesystem_of(request), version_of(inode),
                                          (struct text){data, size}, offset, file->flags & O_APPEND)
                          : -EACCES;
    if (error < 0)
        reply_result(request, error);
    else
        fuse_reply_write(request, size);
}

/* Truncating a setting changes nothing by itself: the write that follows replaces the value. */
static void handle_setattr(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int changes,
                           struct fuse_file_info *file)
{
    (void)file;
    struct inode *inode = inode_from_id(request, id);
    struct stat status = inode_status(filesystem_of(request), inode);
    if (is_from_invalidator(request)) {
        /* With no link left, the old version looks as if a rename had replaced it. */
        invalidator_advance(&filesystem_of(request)->invalidator);
        status.st_nlink = 0;
        fuse_reply_attr(request, &status, inode_status_lifetime(inode));
    } else if (!may_write(request, inode)) {
        reply_result(request, -EACCES);
    } else if (changes & (FUSE_SET_ATTR_MODE | FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID)) {
        reply_result(request, -EPERM);
    } else {
        if (changes & FUSE_SET_ATTR_SIZE)
            status.st_size = wanted->st_size;
        fuse_reply_attr(request, &status, inode_status_lifetime(inode));
    }
}

/* Without handlers, these would fail as "Function not implemented". */

static void refuse_unlink(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    (void)parent, (void)name;
    reply_result(request, -EACCES);
}

static void refuse_mknod(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                         dev_t device)
{
    (void)mode, (void)device;
    refuse_unlink(request, parent, name);
}

static void refuse_symlink(fuse_req_t request, const char *target, fuse_ino_t parent,
                           const char *name)
{
    (void)target;
    refuse_unlink(request, parent, name);
}

static void refuse_link(fuse_req_t request, fuse_ino_t id, fuse_ino_t parent, const char *name)
{
    (void)id;
    refuse_unlink(request, parent, name);
}

static void refuse_rename(fuse_req_t request, fuse_ino_t parent, const char *name,
                          fuse_ino_t new_parent, const char *new_name, unsigned flags)
{
    (void)new_parent, (void)new_name, (void)flags;
    refuse_unlink(request, parent, name);
}

const struct fuse_lowlevel_ops filesystem_operations = {
    .init = handle_init,
    .lookup = handle_lookup,
    .forget = handle_forget,
    .getattr = handle_getattr,
    .setattr = handle_setattr,
    .access = handle_access,
    .readlink = handle_readlink,
    .open = handle_open,
    .read = handle_read,
    .write = handle_write,
    .getxattr = handle_getxattr,
    .setxattr = handle_setxattr,
    .opendir = handle_opendir,
    .readdir = handle_readdir,
    .releasedir = handle_releasedir,
    .mkdir = handle_mkdir,
    .rmdir = handle_rmdir,
    .mknod = refuse_mknod,
    .unlink = refuse_unlink,
    .symlink = refuse_symlink,
    .link = refuse_link,
    .rename = refuse_rename,
};
