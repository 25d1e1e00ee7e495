/*
 * A render's only way to the user's files. It stamps all that it sees, and follows a path one
 * name at a time, so that it can stop at the edge of an mcpconf mount and never opens a FIFO.
 *
 * Besides the usual errors:
 *   -EDEADLK    the path leads into an mcpconf mount
 *   -ENOLINK    a link on the way leads nowhere
 *   -EXDEV      a link leads out of the jail
 *   -ENXIO      a FIFO, socket or device
 *   -EFBIG      past the size limit
 *   -ETIMEDOUT  the guard refused the call
 */
#pragma once

#include <stdatomic.h>
#include <sys/stat.h>

#include "core/base/fault.h"
#include "core/system/mounts.h"
#include "core/system/process.h"

/*
 * Any system call on a user's path may never return, as on a dead network filesystem. The daemon
 * sets a guard before it starts its threads, which is told before and after each such call.
 */
void guard_set(bool (*enter)(const char *path), void (*leave)(void));

/* Returns whether the call may be made. */
bool guard_enter(const char *path);

/* Returns the call's result, as in `guard_enter(path) ? guard_leave(call(path)) : -ETIMEDOUT`. */
int guard_leave(int result);

/*
 * A render is one making of a generated file. A stamp is the statx() of one path that it looked at,
 * be that a file, a link, a folder or absent. While all of a render's stamps hold, that is, while
 * statx() still says the same, rendering again would give the same bytes.
 */
struct stamps {
    struct buffer paths;       /* It has no pointers in it, so the daemon can copy the bytes. */
    struct process_id process; /* If it is set, this process must still be running. */
    bool is_volatile;          /* A change could go unseen, so the render must not be reused. */
    /*
     * Set it while stamping a file from state_replace(), whose mtime is unique and so can be
     * trusted at once.
     */
    bool expects_own_times;
};

enum stamp_kind { STAMP_OF_FILE, STAMP_OF_LISTING, STAMP_OF_NAME };

/* Takes the next path from the bytes of `paths`, and tells what the render used of it. */
const char *stamps_take_path(struct text *paths, enum stamp_kind *kind);

enum stamps_scope {
    STAMPS_ALL,
    STAMPS_OF_FILES, /* The caller knows that no name has come or gone since they all held. */
};

/* Looks at the paths again. It does not allocate. */
bool stamps_hold(struct text paths, enum stamps_scope scope);

/*
 * An editor empties a file, or renames it away, before it writes it. A render that meets such a
 * file must not take it for an empty config, and so is done again shortly. To tell a file that has
 * just gone from one that never was, the daemon remembers those that it has read.
 */

enum { REMEMBERED_FILES = 65536 };

/*
 * A table of the paths' hashes, which any thread may use. A zeroed one remembers nothing. Of two
 * paths with one slot, the later is kept.
 */
struct saves {
    atomic_uint_least32_t had_content[REMEMBERED_FILES];
};

void saves_remember(struct saves *saves, const char *path, bool has_content);

/* Whether the file or folder has changed so lately that a save may be under way. */
bool saves_may_be_under_way(const struct stat *status);

/* Sleeps a moment, and returns true, until the patience for one request is used up. */
bool saves_wait(unsigned *tries);

/* What one render has seen of the filesystem. A zeroed one is ready for use. */
struct files {
    /* If set, a sandbox can write to this canonical folder, so links in it may not lead out. */
    const char *jail;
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

/* Call this before listing a folder, so that a name that comes or goes outdates the render. */
void files_stamp_listing(struct files *files, const char *folder);

bool files_is_folder(struct files *files, const char *path);

/* Whether the canonical path is inside `jail`. */
bool files_is_jailed(const struct files *files, const char *path);

/* Returns whether the error only says that nothing is there. */
bool file_is_absent(int error);

/*
 * The same, but true of a broken link too. Such a link says that a file should be there, so this
 * is only for files whose absence cannot change an account.
 */
bool file_leads_nowhere(int error);

/* Describes an error of the functions above, with its cure. */
struct fault file_fault(int error);
