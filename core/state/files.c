#include "core/state/files.h"

#include <errno.h>
#include <limits.h>
#include <sys/sysmacros.h>

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"
#include "core/system/status.h"

enum { MOST_LINKS = 40 };

/* One canonical path, looked at once in a render. */
struct seen_path {
    const char *path;
    int error;
    struct stat status;
    const char *target; /* of a symlink */
    bool is_stamped;
};

static int check_not_a_mount(struct files *files, dev_t device)
{
    /* A disk has a major number; FUSE has none. */
    if (major(device) != 0)
        return 0;
    const int error = files->has_mounts ? 0 : mounts_list(&files->mounts);
    files->has_mounts = error == 0;
    FOR_EACH(mount, &files->mounts)
        if (mount->device == device)
            return -EDEADLK;
    return error;
}

static int read_target(struct guard *guard, struct seen_path *link)
{
    int error = guard_enter(guard, link->path);
    if (error < 0)
        return error;
    error = io_read_link(link->path, &link->target);
    guard_leave(guard);
    if (error < 0)
        return error;
    /* What /dev/stdin and the shell's <(command) lead to. */
    return text_starts_with(text_of(link->target), "pipe:[") ? -ENXIO : 0;
}

static bool has_just_gone(struct files *files, const char *path)
{
    /* Without a memory of the file, only the backup that Vim and Emacs rename it to can tell. */
    struct stat backup;
    if (!saves_had_content(files->saves, path))
        return stamps_look(files->guard, format("%s~", path), &backup) == 0 &&
               saves_may_be_under_way(&backup);
    /* Looked at anew: the folder was seen before the file went. */
    struct stat folder;
    const bool is_recent = stamps_look(files->guard, path_parent(path), &folder) == 0 &&
                           saves_may_be_under_way(&folder);
    saves_remember(files->saves, path, is_recent);
    return is_recent;
}

static void stamp(struct files *files, struct seen_path *seen)
{
    if (seen->is_stamped)
        return;
    seen->is_stamped = true;
    stamps_add(&files->stamps, seen->path, seen->error, &seen->status);
    files->met_a_save |= seen->error == -ENOENT && has_just_gone(files, seen->path);
}

static struct seen_path *look_once(struct files *files, struct text path)
{
    struct seen_path *seen = table_get(&files->seen, path);
    if (seen)
        return seen;
    seen = arena_alloc(sizeof *seen);
    seen->path = text_string(path);
    table_put(&files->seen, path, seen);
    seen->error = stamps_look(files->guard, seen->path, &seen->status);
    if (seen->error == 0)
        seen->error = check_not_a_mount(files, seen->status.st_dev);
    if (seen->error == 0 && S_ISLNK(seen->status.st_mode))
        seen->error = read_target(files->guard, seen);
    if (seen->error < 0 || !S_ISDIR(seen->status.st_mode))
        stamp(files, seen);
    return seen;
}

static struct seen_path *step(struct files *files, const struct seen_path *folder, struct text name)
{
    if (text_is(name, ".."))
        return look_once(files, text_of(path_parent(folder->path)));
    char path[PATH_MAX];
    const size_t folder_size = folder->path[1] ? strlen(folder->path) : 0;
    if (folder_size + 1 + name.size >= sizeof path)
        return NULL;
    memcpy(path, folder->path, folder_size);
    path[folder_size] = '/';
    memcpy(path + folder_size + 1, name.data, name.size);
    return look_once(files, (struct text){path, folder_size + 1 + name.size});
}

static bool in_jail(const struct files *files, const char *path)
{
    return files->jail && path_is_within(path, files->jail);
}

int files_locate(struct files *files, const char *path, struct file *file)
{
    struct seen_path *here = look_once(files, text_of("/"));
    struct text rest = text_of(path);
    bool followed_jailed_link = false;
    for (int links = 0; here->error == 0 && rest.size > 0;) {
        const struct text name = text_take_until(&rest, '/');
        if (name.size == 0 || text_is(name, "."))
            continue;
        struct seen_path *next = step(files, here, name);
        if (!next)
            return -ENAMETOOLONG;
        if (next->error < 0 || !next->target) {
            here = next;
            continue;
        }
        if (++links > MOST_LINKS)
            return -ELOOP;
        followed_jailed_link |= in_jail(files, next->path);
        rest = text_of(path_join(next->target, text_string(rest)));
        if (path_is_absolute(next->target))
            here = look_once(files, text_of("/"));
    }
    stamp(files, here);
    if (followed_jailed_link && here->error != -EDEADLK && !in_jail(files, here->path))
        return -EXDEV;
    if (here->error == 0)
        *file = (struct file){.path = here->path, .mode = here->status.st_mode};
    return here->error;
}

static int read_located(struct files *files, struct file *file)
{
    int error = guard_enter(files->guard, file->path);
    if (error < 0)
        return error;
    /* A sandbox may have swapped a folder for a link since the walk. */
    const enum refused_links refused = files->jail ? NO_LINK_ON_THE_WAY : NO_LINK_AT_THE_END;
    error = io_read_canonical(file->path, refused, LIMIT_INPUT_BYTES, &file->content);
    guard_leave(files->guard);
    return error;
}

static void watch_for_save(struct files *files, const struct file *file, int error)
{
    const struct stat *seen =
        &((const struct seen_path *)table_get(&files->seen, text_of(file->path)))->status;
    const bool has_changed = error == -ENOENT || (error == 0 && seen->st_size > 0 &&
                                                  file->content.size != (size_t)seen->st_size);
    const bool is_emptied = error == 0 && seen->st_size == 0 && saves_may_be_under_way(seen);
    files->met_a_save |= has_changed || is_emptied;
    if (error == 0 && file->content.size > 0)
        saves_remember(files->saves, file->path, true);
}

int files_read(struct files *files, const char *path, struct file *file)
{
    struct file found = {0};
    int error = files_locate(files, path, &found);
    if (error < 0)
        return error;
    if (!S_ISREG(found.mode))
        return S_ISDIR(found.mode) ? -EISDIR : -ENXIO;
    error = read_located(files, &found);
    files->stamps.is_volatile |= error < 0 && error != -EFBIG;
    watch_for_save(files, &found, error);
    if (error == 0)
        *file = found;
    return error;
}

bool files_is_folder(struct files *files, const char *path)
{
    struct file file = {0};
    return files_locate(files, path, &file) == 0 && S_ISDIR(file.mode);
}

bool files_is_jailed(const struct files *files, const struct file *file)
{
    return in_jail(files, file->path);
}

bool file_is_absent(int error)
{
    return error == -ENOENT || error == -ENOTDIR;
}

struct fault file_fault(int error)
{
    static const struct {
        int error;
        struct fault fault;
    } known[] = {
        {ENOENT, {"there is no such file", "create it, or correct the path"}},
        {ENOTDIR, {"a folder in its path is a file", "correct the path"}},
        {EACCES, {"permission to read it is denied", "check its owner and mode, and its folders'"}},
        {EISDIR, {"it is a folder, not a regular file", "name a file in it instead"}},
        {ENXIO,
         {"it is a pipe, socket or device, not a regular file",
          "name a file; secrets can also come from the environment, as with `sops exec-env`"}},
        {ELOOP, {"its symbolic links form a loop", "repair the link"}},
        {EFBIG, {"it is too large: past the limit of 16 MiB", "check that this is the right file"}},
        {EDEADLK,
         {"it leads into an mcpconf mount", "name the original file, not a generated one"}},
        {EXDEV,
         {"it links out of the workspace, which a per-session mount does not follow",
          "name the real file instead"}},
        {ETIMEDOUT,
         {"its filesystem has stopped answering",
          "bring that filesystem back, or keep the file on a local disk"}},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].error == -error)
            return known[i].fault;
    return (struct fault){strerrordesc_np(-error), "check the file and its filesystem"};
}
