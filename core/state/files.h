/*
 * A render's only way to the user's files. It stamps all that it sees, and follows a path one
 * name at a time, so that it can stop at the edge of an mcpconf mount and never opens a FIFO.
 *
 * Besides the usual errors:
 *   -EDEADLK    the path leads into an mcpconf mount
 *   -EXDEV      a link leads out of the jail
 *   -ENXIO      a FIFO, socket or device
 *   -EFBIG      past the size limit
 *   -ETIMEDOUT  the guard refused the call
 */
#pragma once

#include "core/base/fault.h"
#include "core/state/saves.h"
#include "core/state/stamps.h"
#include "core/system/mounts.h"

/* A zeroed one is ready for use. */
struct files {
    struct guard *guard;
    const char *jail;    /* Links in this canonical folder may not lead out of it. */
    struct saves *saves; /* It is NULL outside the daemon. */
    bool met_a_save;     /* An input was in mid-save, so the render should be repeated. */
    struct stamps stamps;
    struct table seen;
    mount_list mounts;
    bool has_mounts;
};

struct file {
    const char *path; /* It is canonical. */
    mode_t mode;
    struct text content;
};

/* Both take an absolute path. files_locate() gives no content. */
int files_locate(struct files *files, const char *path, struct file *file);
int files_read(struct files *files, const char *path, struct file *file);

bool files_is_folder(struct files *files, const char *path);
bool files_is_jailed(const struct files *files, const struct file *file);

/* Returns whether the error only says that nothing is there. */
bool file_is_absent(int error);

/* Describes an error of the functions above, with its cure. */
struct fault file_fault(int error);
