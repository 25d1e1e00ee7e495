#include "fs/inodes.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

static int by_kind_and_name(const void *left, const void *right)
{
    const struct session_dir *one = left;
    const struct session_dir *other = right;
    return one->kind != other->kind ? (int)one->kind - (int)other->kind
                                    : strcmp(one->name, other->name);
}

static struct session_dir *add_session_dir(struct inode_table *inodes,
                                           const struct session_dir *key)
{
    const size_t name_size = strlen(key->name) + 1;
    struct session_dir *dir = malloc(sizeof *dir + name_size);
    if (!dir)
        return NULL;
    *dir = (struct session_dir){
        .kind = key->kind,
        .name = memcpy(dir + 1, key->name, name_size),
        .serial = ++inodes->next_serial,
    };
    for (enum view_folder holds = 0; holds < VIEW_FOLDER_COUNT; holds++)
        dir->folders[holds] =
            (struct inode){holds == IN_SESSION ? INODE_SESSION_DIR : INODE_VIEWS, dir, holds};
    if (!tsearch(dir, &inodes->by_name, by_kind_and_name)) {
        free(dir);
        return NULL;
    }
    LIST_INSERT_HEAD(&inodes->all, dir, link);
    inodes->dir_count++;
    return dir;
}

struct session_dir *session_dir_get(struct inode_table *inodes, enum dir_kind kind,
                                    const char *name)
{
    const struct session_dir key = {kind, name};
    pthread_mutex_lock(&inodes->lock);
    struct session_dir *const *found = tfind(&key, &inodes->by_name, by_kind_and_name);
    struct session_dir *dir = found ? *found : add_session_dir(inodes, &key);
    if (dir)
        dir->references++;
    pthread_mutex_unlock(&inodes->lock);
    return dir;
}

void session_dir_hold(struct inode_table *inodes, struct session_dir *dir)
{
    pthread_mutex_lock(&inodes->lock);
    dir->references++;
    pthread_mutex_unlock(&inodes->lock);
}

static void free_session_dir(struct inode_table *inodes, struct session_dir *dir)
{
    if (!dir->is_retired)
        tdelete(dir, &inodes->by_name, by_kind_and_name);
    LIST_REMOVE(dir, link);
    inodes->dir_count--;
    free(dir);
}

void session_dir_release(struct inode_table *inodes, struct session_dir *dir, uint64_t count)
{
    pthread_mutex_lock(&inodes->lock);
    dir->references -= count;
    if (dir->references == 0)
        free_session_dir(inodes, dir);
    pthread_mutex_unlock(&inodes->lock);
}

struct version *version_new(struct inode_table *inodes, struct inode inode, unsigned index,
                            struct text content)
{
    struct version *version = malloc(sizeof *version + content.size);
    if (!version)
        return NULL;
    *version = (struct version){inode, .references = 1, .index = index, .size = content.size};
    memcpy(version->bytes, content.data, content.size);
    /* Secrets stay here for long. Past RLIMIT_MEMLOCK this fails, and they may be swapped. */
    if (inode.kind == INODE_GENERATED)
        mlock(version->bytes, content.size);
    pthread_mutex_lock(&inodes->lock);
    inode.dir->references++;
    LIST_INSERT_HEAD(&inodes->versions, version, link);
    pthread_mutex_unlock(&inodes->lock);
    return version;
}

struct version *version_hold(struct version *version)
{
    version->references++;
    return version;
}

void version_release(struct inode_table *inodes, struct version *version, uint64_t count)
{
    if (!version || atomic_fetch_sub(&version->references, count) > count)
        return;
    pthread_mutex_lock(&inodes->lock);
    LIST_REMOVE(version, link);
    pthread_mutex_unlock(&inodes->lock);
    version_release(inodes, version->fetched, 1);
    session_dir_release(inodes, version->inode.dir, 1);
    free(version);
}

void render_release(struct inode_table *inodes, struct render *render)
{
    if (!render || --render->references > 0)
        return;
    version_release(inodes, render->version, 1);
    free(render);
}

struct render **session_dir_slot(struct session_dir *dir, unsigned view_number)
{
    struct render **slot = &dir->latest;
    while (*slot && (*slot)->version->index != view_number)
        slot = &(*slot)->next;
    return slot;
}

static size_t bytes_of(const struct render *render)
{
    return sizeof *render + render->stamps_size + sizeof *render->version + render->version->size;
}

void render_list(struct inode_table *inodes, struct render *render)
{
    struct session_dir *dir = render->version->inode.dir;
    render->next = dir->latest;
    dir->latest = render;
    TAILQ_INSERT_HEAD(&inodes->by_use, render, by_use);
    inodes->cached_bytes += bytes_of(render);
}

void render_unlist(struct inode_table *inodes, struct render *render)
{
    *session_dir_slot(render->version->inode.dir, render->version->index) = render->next;
    TAILQ_REMOVE(&inodes->by_use, render, by_use);
    inodes->cached_bytes -= bytes_of(render);
}

struct render *render_take_oldest(struct inode_table *inodes)
{
    pthread_mutex_lock(&inodes->lock);
    struct render *oldest = TAILQ_LAST(&inodes->by_use, render_queue);
    if (oldest == TAILQ_FIRST(&inodes->by_use))
        oldest = NULL;
    if (oldest)
        render_unlist(inodes, oldest);
    pthread_mutex_unlock(&inodes->lock);
    return oldest;
}

void render_drop(struct inode_table *inodes, struct render *render)
{
    pthread_mutex_lock(&inodes->lock);
    const bool is_listed =
        *session_dir_slot(render->version->inode.dir, render->version->index) == render;
    if (is_listed)
        render_unlist(inodes, render);
    pthread_mutex_unlock(&inodes->lock);
    if (is_listed)
        render_release(inodes, render);
}

void session_dir_forget_renders(struct inode_table *inodes, struct session_dir *dir)
{
    pthread_mutex_lock(&inodes->lock);
    struct render *dropped = dir->latest;
    while (dir->latest)
        render_unlist(inodes, dir->latest);
    pthread_mutex_unlock(&inodes->lock);
    for (struct render *next; dropped; dropped = next) {
        next = dropped->next;
        render_release(inodes, dropped);
    }
}

void session_dir_retire(struct inode_table *inodes, enum dir_kind kind, const char *name)
{
    const struct session_dir key = {kind, name};
    pthread_mutex_lock(&inodes->lock);
    struct session_dir *const *found = tfind(&key, &inodes->by_name, by_kind_and_name);
    struct session_dir *dir = found ? *found : NULL;
    if (dir) {
        tdelete(dir, &inodes->by_name, by_kind_and_name);
        dir->is_retired = true;
        dir->references++;
    }
    pthread_mutex_unlock(&inodes->lock);
    if (dir) {
        session_dir_forget_renders(inodes, dir);
        session_dir_release(inodes, dir, 1);
    }
}

struct session_dir **session_dirs_snapshot(struct inode_table *inodes, size_t *count)
{
    pthread_mutex_lock(&inodes->lock);
    struct session_dir **all =
        inodes->dir_count ? calloc(inodes->dir_count, sizeof(struct session_dir *)) : NULL;
    *count = 0;
    for (struct session_dir *one = LIST_FIRST(&inodes->all); all && one;
         one = LIST_NEXT(one, link)) {
        one->references++;
        all[(*count)++] = one;
    }
    pthread_mutex_unlock(&inodes->lock);
    return all;
}

void inode_table_destroy(struct inode_table *inodes)
{
    for (struct session_dir *dir = LIST_FIRST(&inodes->all), *next; dir; dir = next) {
        next = LIST_NEXT(dir, link);
        for (struct render *render = dir->latest, *later; render; render = later) {
            later = render->next;
            free(render);
        }
        free_session_dir(inodes, dir);
    }
    for (struct version *version = LIST_FIRST(&inodes->versions), *next; version; version = next) {
        next = LIST_NEXT(version, link);
        free(version);
    }
}
