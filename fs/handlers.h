/* The FUSE requests that take real work. libfuse calls them on any of its threads. */
#pragma once

#include "fs/filesystem.h"

extern const struct fuse_lowlevel_ops filesystem_operations;

/* lookup.c */
void handle_lookup(fuse_req_t request, fuse_ino_t parent, const char *name);
void handle_readlink(fuse_req_t request, fuse_ino_t id);

/* read.c */
void handle_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                 struct fuse_file_info *file);
void reply_file_status(fuse_req_t request, struct version *version, bool is_about_to_read);

/* xattr_ops.c */
void handle_getxattr(fuse_req_t request, fuse_ino_t id, const char *name, size_t size);
void handle_setxattr(fuse_req_t request, fuse_ino_t id, const char *name, const char *value,
                     size_t size, int flags);

/* listing.c */
void handle_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
void handle_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                    struct fuse_file_info *file);
void handle_releasedir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file);
void close_all_listings(struct filesystem *filesystem);

/* session_ops.c */
void handle_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode);
void handle_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name);
bool has_settings(const struct filesystem *filesystem, const struct inode *folder);
int setting_snapshot(struct filesystem *filesystem, struct session_dir *dir, enum setting setting,
                     struct version **version);
int setting_write(struct filesystem *filesystem, struct version *opened, struct text written,
                  off_t offset, bool appends);
