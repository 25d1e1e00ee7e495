/*
 * Whole files and folders, and how our own private ones are locked and written. Failure is a
 * negative errno.
 */
#pragma once

#include <signal.h>
#include <sys/stat.h>

#include "core/base/text.h"
#include "core/system/clock.h"

/*
 * Gives a place for a descriptor, which holds -1 at first. The descriptor is closed by
 * arena_close(), or at the latest when the arena ends, so abandoned work leaks none.
 */
int *arena_fd(void);
void arena_close(int *fd);

/* Fails with -EFBIG past `limit` bytes. The content is NUL-terminated. */
int io_read_fd(int fd, size_t limit, struct text *content);
int io_read_file(const char *path, size_t limit, struct text *content);
int io_write_fd(int fd, struct text content);

/* Gives a file's content, or nothing if it cannot be read. */
struct text io_content(const char *path, size_t limit);

enum refused_links { LINKS_ARE_FOLLOWED, NO_LINK_AT_THE_END, NO_LINK_ON_THE_WAY };

/*
 * This is io_read_file() for a path whose links were resolved already. It fails with -ELOOP if
 * someone has put a link there since.
 */
int io_read_canonical(const char *path, enum refused_links refused, size_t limit,
                      struct text *content);

int io_read_link(const char *path, const char **target);
int io_remove(const char *path);

/* Makes the link and its folders, replacing any file there in one step. */
int io_replace_link(const char *path, const char *target);

/* Makes a folder and its parents, for their owner alone. */
int io_make_folders(const char *path);

/* Gives a folder's names, sorted, without hidden ones. It stays open until the arena ends. */
int io_list_folder(const char *path, string_list *names);

/* The paths in a folder that match a shell's pattern, braces and all. */
string_list io_glob(const char *folder, const char *pattern);

/* What a file is, without opening it. These do not allocate. */

enum status_source {
    STATUS_AS_CACHED, /* The kernel answers from its cache, so a mount's root wakes no daemon. */
    STATUS_AS_LSTAT,
};

/*
 * Gives the device, inode, mode, owner, size, mtime and ctime. It does not follow a final link, and
 * triggers no automount.
 */
int status_of(const char *path, enum status_source source, struct stat *status);

/* Whether only this kernel changes the folder's filesystem, so that inotify hears of it all. */
bool status_is_local(const char *folder);

/* Files and folders that are ours alone, and how they are written. */

/* Makes the folder, or closes it to others. Fails with -EPERM if it is another user's. */
int private_folder(const char *path);

/*
 * Locks the file, making it if need be, and fails with -EWOULDBLOCK if another process holds it for
 * that many seconds. `*fd` is from arena_fd(), and closing it lets go of the lock.
 */
int private_lock(const char *path, double seconds, int *fd);

/* Lets go of the lock even if a forked child still shares the descriptor, and closes that. */
void private_unlock(int *fd);

enum durability { SURVIVES_CRASH, SURVIVES_POWER_LOSS };

/* Writes `draft` and renames it to `path`. No two versions of a file get the same mtime. */
int private_replace(const char *path, const char *draft, struct text content,
                    enum durability durability);

/* The same for a lasting file: it makes the folder, uses PATH.draft, and survives a power cut. */
int private_save(const char *path, struct text content);

/* Writes over the start of a file, in place: cheap, but a crash may tear it. */
int private_overwrite(const char *path, struct text content);

/*
 * Appends a line in one write(), so that writers never mix, and first ends a line that was torn.
 * Fails with -EOVERFLOW if the file would pass `most_bytes`, or is no regular file.
 */
int private_append_line(const char *path, struct text line, size_t most_bytes);

/*
 * A FIFO by which one process wakes any number of others, with none of the user's few inotify
 * instances. A listener opens it for reading. When a waker has opened and closed the other end,
 * poll() reports a hang-up to every listener, until that one listens anew. `*fd` is -1 on failure.
 */
void private_listen(const char *path, int *fd);
void private_wake_listeners(const char *path);

/* Blocks every signal in this thread, and gives the former mask for signals_restore(). */
sigset_t signals_block_all(void);
void signals_restore(sigset_t mask);
