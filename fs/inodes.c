#include "fs/inodes.h"

#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "fs/this_mount.h"

/* The lock guards these, and the release of a folder. No other lock is taken under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *dirs_by_name;
static LIST_HEAD(, session_dir) dirs;
static LIST_HEAD(, version) versions;
static atomic_size_t dir_count;
static uint64_t last_serial;

static int by_kind_and_name(const void *left, const void *right)
{
    const struct session_dir *one = left, *other = right;
    return one->kind != other->kind ? (int)one->kind - (int)other->kind
                                    : strcmp(one->name, other->name);
}

struct session_dir *session_dir_get(enum dir_kind kind, const char *name)
{
    struct session_dir *new = malloc(sizeof *new + strlen(name) + 1);
    if (!new)
        arena_exhausted();
    *new = (struct session_dir){kind, memcpy(new + 1, name, strlen(name) + 1)};
    for (enum view_folder index = 0; index < VIEW_FOLDER_COUNT; index++)
        new->folders[index] =
            (struct inode){index == IN_SESSION ? INODE_SESSION_DIR : INODE_VIEWS, index, new};

    pthread_mutex_lock(&lock);
    struct session_dir *const *found = tsearch(new, &dirs_by_name, by_kind_and_name);
    struct session_dir *dir = found ? *found : NULL;
    if (dir && dir->references++ == 0) {
        dir->serial = ++last_serial;
        LIST_INSERT_HEAD(&dirs, dir, link);
        dir_count++;
    }
    pthread_mutex_unlock(&lock);
    if (dir != new)
        free(new);
    if (!dir)
        arena_exhausted();
    return dir;
}

struct version *version_new(struct inode inode, struct text content)
{
    struct version *version = malloc(sizeof *version + content.size);
    if (!version)
        arena_exhausted();
    content.data = memcpy(version + 1, content.data, content.size);
    /* Secrets stay here for long. Past RLIMIT_MEMLOCK this fails, and they may be swapped. */
    if (inode.kind == INODE_GENERATED)
        mlock(content.data, content.size);
    *version = (struct version){inode, .references = 1, .content = content};
    if (inode.dir)
        inode.dir->references++;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&versions, version, link);
    pthread_mutex_unlock(&lock);
    return version;
}

struct version *version_hold(struct version *version)
{
    version->references++;
    return version;
}

struct inode *inode_hold(struct inode *inode)
{
    if (inode->kind >= INODE_GENERATED)
        version_hold((struct version *)inode);
    else if (inode->dir)
        inode->dir->references++;
    return inode;
}

static void release_dir(struct session_dir *dir, uint64_t count)
{
    if (!dir || atomic_fetch_sub(&dir->references, count) > count)
        return;
    if (!dir->is_retired)
        tdelete(dir, &dirs_by_name, by_kind_and_name);
    LIST_REMOVE(dir, link);
    dir_count--;
    free(dir);
}

void inode_release(struct inode *inode, uint64_t count)
{
    struct version *version = inode->kind >= INODE_GENERATED ? (struct version *)inode : NULL;
    if (version && atomic_fetch_sub(&version->references, count) > count)
        return;
    pthread_mutex_lock(&lock);
    if (version)
        LIST_REMOVE(version, link);
    release_dir(inode->dir, version ? 1 : count);
    pthread_mutex_unlock(&lock);
    if (version)
        version_release(version->fetched);
    free(version);
}

void version_release(struct version *version)
{
    if (version)
        inode_release(&version->inode, 1);
}

struct session_dir *session_dir_next(struct session_dir *dir)
{
    pthread_mutex_lock(&lock);
    struct session_dir *next = dir ? LIST_NEXT(dir, link) : LIST_FIRST(&dirs);
    if (next)
        next->references++;
    release_dir(dir, 1);
    pthread_mutex_unlock(&lock);
    return next;
}

size_t session_dir_count(void)
{
    return dir_count;
}

void session_dir_retire(struct session_dir *dir)
{
    pthread_mutex_lock(&lock);
    if (!atomic_exchange(&dir->is_retired, true))
        tdelete(dir, &dirs_by_name, by_kind_and_name);
    pthread_mutex_unlock(&lock);
}

bool session_dir_exists(enum dir_kind kind, const char *name)
{
    if (kind == DIR_OF_SESSION)
        return session_exists(&this_mount.config.state, name);
    const long pid = strtol(name, NULL, 10);
    struct process_family family;
    return !name[strspn(name, ASCII_DIGITS)] && name[0] != '0' && pid <= INT_MAX &&
           process_family((pid_t)pid, &family) == 0 && family.user == this_mount.owner;
}

const char *session_dir_path(const struct session_dir *dir)
{
    if (this_mount.config.only_session)
        return this_mount.config.folder;
    return format("%s/%s/%s", this_mount.config.folder,
                  dir->kind == DIR_OF_SESSION ? "sessions" : "procs", dir->name);
}

void versions_wipe(void)
{
    struct version *version;
    LIST_FOREACH(version, &versions, link)
        explicit_bzero(version + 1, version->content.size);
}
