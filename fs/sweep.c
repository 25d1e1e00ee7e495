/*
 * The kernel keeps an entry, and so our memory, until someone finds it stale. Nobody returns to
 * the folder of a finished `cat self/mcp.json`, so a visit does.
 */
#include <errno.h>
#include <stdlib.h>

#include "fs/handlers.h"
#include "fs/invalidator.h"

enum { FEWEST_WORTH_SWEEPING = 128 };

struct sweep {
    struct filesystem *filesystem;
    struct session_dir **inodes;
    size_t count;
};

static int sweep_all(void *context)
{
    const struct sweep *sweep = context;
    struct filesystem *filesystem = sweep->filesystem;
    string_list paths = {0};
    for (size_t i = 0; i < sweep->count; i++) {
        struct session_dir *dir = sweep->inodes[i];
        if (!dir->is_retired && session_dir_check(filesystem, dir->kind, dir->name) != -ENOENT)
            continue;
        session_dir_forget_renders(&filesystem->inodes, dir);
        string_list_add(&paths, format("%s/%s/%s", filesystem->config->folder,
                                       session_dir_parent_name(dir), dir->name));
    }
    invalidate_paths(filesystem, &paths);
    return (int)paths.count;
}

void sweep_if_due(struct filesystem *filesystem)
{
    struct inode_table *inodes = &filesystem->inodes;
    pthread_mutex_lock(&inodes->lock);
    const size_t count = inodes->count;
    pthread_mutex_unlock(&inodes->lock);
    if (count < filesystem->next_sweep_at)
        return;

    struct sweep sweep = {filesystem};
    sweep.inodes = session_dirs_snapshot(inodes, &sweep.count);
    const int ended = arena_run(sweep_all, &sweep);
    for (size_t i = 0; i < sweep.count; i++)
        session_dir_release(inodes, sweep.inodes[i], 1);
    free(sweep.inodes);
    const size_t living = ended > 0 ? sweep.count - (size_t)ended : count;
    filesystem->next_sweep_at = 2 * living + FEWEST_WORTH_SWEEPING;
}
