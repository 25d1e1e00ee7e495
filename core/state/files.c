#include "core/state/files.h"

#include <errno.h>
#include <limits.h>
#include <sys/sysmacros.h>

#include "core/base/digest.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"

static bool (*on_enter)(const char *path);
static void (*on_leave)(void);

void guard_set(bool (*enter)(const char *path), void (*leave)(void))
{
    on_enter = enter;
    on_leave = leave;
}

bool guard_enter(const char *path)
{
    return !on_enter || on_enter(path);
}

int guard_leave(int result)
{
    if (on_leave)
        on_leave();
    return result;
}

static const int64_t second_ns = 1000000000, microsecond_ns = 1000;
static const int64_t clock_tick_margin_ns = 25000000;

/*
 * In `stamps.paths`, each stamp is followed by its path and a NUL. The struct has no padding, so
 * memcmp() can compare two.
 */
struct stamp {
    int16_t error;
    uint16_t kind; /* It is an enum stamp_kind. */
    uint32_t mode;
    uint64_t device;
    uint64_t inode;
    int64_t size;
    int64_t modified_ns;
    int64_t changed_ns;
};

static struct stamp stamp_of(int error, const struct stat *status, bool is_listing)
{
    const enum stamp_kind kind = is_listing                               ? STAMP_OF_LISTING
                                 : error == 0 && S_ISREG(status->st_mode) ? STAMP_OF_FILE
                                                                          : STAMP_OF_NAME;
    /* A folder's times follow its entries, which matter only to a render that listed them. */
    if (error < 0 || (S_ISDIR(status->st_mode) && !is_listing))
        return (struct stamp){(int16_t)error, (uint16_t)kind, error < 0 ? 0 : S_IFDIR};
    return (struct stamp){0,
                          (uint16_t)kind,
                          status->st_mode,
                          status->st_dev,
                          status->st_ino,
                          status->st_size,
                          nanoseconds(status->st_mtim),
                          nanoseconds(status->st_ctim)};
}

/*
 * A second edit within one tick of the filesystem's clock would leave the same stamp. So the stamp
 * of a file that has only just changed proves nothing.
 */
static bool is_too_recent(const struct stamp *stamp)
{
    const bool counts_whole_seconds = stamp->changed_ns % second_ns == 0;
    const int64_t margin = clock_tick_margin_ns + (counts_whole_seconds ? 2 * second_ns : 0);
    return stamp->changed_ns > nanoseconds(clock_of_files()) - margin;
}

static int look(const char *path, enum status_source source, struct stat *status)
{
    return guard_enter(path) ? guard_leave(status_of(path, source, status)) : -ETIMEDOUT;
}

/* A stamp must be added before the file is read, or the folder listed. */
static void add(struct stamps *stamps, const char *path, struct stamp stamp)
{
    const int error = stamp.error;
    const bool is_passing_error =
        error < 0 && error != -ENOENT && error != -ENOTDIR && error != -EACCES;
    /*
     * A recent stamp can still be trusted if private_replace() has set the mtime from the fine
     * clock, and the filesystem has kept its last digits.
     */
    const bool is_unique = stamps->expects_own_times && stamp.modified_ns != stamp.changed_ns &&
                           stamp.modified_ns % microsecond_ns != 0;
    stamps->is_volatile |= is_passing_error || (!is_unique && is_too_recent(&stamp));
    buffer_add(&stamps->paths, (struct text){(const char *)&stamp, sizeof stamp});
    buffer_add_terminated(&stamps->paths, path);
}

static const char *take(struct text *paths, struct stamp *stamp)
{
    const char *path = paths->data + sizeof *stamp;
    memcpy(stamp, paths->data, sizeof *stamp);
    *paths = text_after(*paths, sizeof *stamp + strlen(path) + 1);
    return path;
}

const char *stamps_take_path(struct text *paths, enum stamp_kind *kind)
{
    struct stamp stamp;
    const char *path = take(paths, &stamp);
    *kind = stamp.kind;
    return path;
}

bool stamps_hold(struct text paths, enum stamps_scope scope)
{
    while (paths.size > 0) {
        struct stamp then;
        const char *path = take(&paths, &then);
        const bool is_listing = then.kind == STAMP_OF_LISTING;
        if (scope == STAMPS_OF_FILES && !is_listing &&
            (then.error == -ENOENT || S_ISDIR(then.mode)))
            continue;
        struct stat status = {0};
        const struct stamp now =
            stamp_of(look(path, STATUS_AS_LSTAT, &status), &status, is_listing);
        if (memcmp(&now, &then, sizeof now) != 0)
            return false;
    }
    return true;
}

enum { PATIENCE_MS = 500, PAUSE_MS = 2 };

static bool saves_had_content(struct saves *saves, const char *path)
{
    const uint32_t hash = quick_hash(text_of(path));
    return saves && saves->had_content[hash % REMEMBERED_FILES] == hash;
}

void saves_remember(struct saves *saves, const char *path, bool has_content)
{
    const uint32_t hash = quick_hash(text_of(path));
    if (saves && (has_content || saves_had_content(saves, path)))
        saves->had_content[hash % REMEMBERED_FILES] = has_content ? hash : 0;
}

bool saves_may_be_under_way(const struct stat *status)
{
    const int64_t age_ms = (nanoseconds(clock_of_files()) - nanoseconds(status->st_ctim)) / 1000000;
    return age_ms > -PATIENCE_MS && age_ms < PATIENCE_MS;
}

bool saves_wait(unsigned *tries)
{
    if (++*tries > PATIENCE_MS / PAUSE_MS)
        return false;
    clock_pause(PAUSE_MS);
    return true;
}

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
    /* A disk has a major number and FUSE has none, so most paths need no look at the mounts. */
    if (major(device) != 0)
        return 0;
    const int error = files->has_mounts ? 0 : mounts_list(&files->mounts);
    files->has_mounts = error == 0;
    FOR_EACH(mount, &files->mounts)
        if (mount->device == device)
            return -EDEADLK;
    return error;
}

/* Whether an editor has likely renamed this absent file away, and is about to write it anew. */
static bool has_just_gone(struct files *files, const char *path)
{
    /*
     * If we never read the file, the only sign of a save is the backup that Vim and Emacs rename it
     * to.
     */
    struct stat backup;
    if (!saves_had_content(files->saves, path))
        return look(format("%s~", path), STATUS_AS_CACHED, &backup) == 0 &&
               saves_may_be_under_way(&backup);
    /*
     * The folder's time tells when the file went. The render saw the folder earlier, so it is
     * looked at anew.
     */
    struct stat folder;
    const bool is_recent =
        look(path_parent(path), STATUS_AS_CACHED, &folder) == 0 && saves_may_be_under_way(&folder);
    saves_remember(files->saves, path, is_recent);
    return is_recent;
}

static void stamp(struct files *files, struct seen_path *seen)
{
    if (seen->is_stamped)
        return;
    seen->is_stamped = true;
    add(&files->stamps, seen->path, stamp_of(seen->error, &seen->status, false));
    files->met_a_save |= seen->error == -ENOENT && has_just_gone(files, seen->path);
}

static struct seen_path *look_once(struct files *files, struct text path)
{
    struct seen_path *seen = table_slot(&files->seen, path, sizeof *seen);
    if (seen->path)
        return seen;
    seen->path = text_string(path);
    seen->error = look(seen->path, STATUS_AS_CACHED, &seen->status);
    if (seen->error == 0)
        seen->error = check_not_a_mount(files, seen->status.st_dev);
    if (seen->error == 0 && S_ISLNK(seen->status.st_mode))
        seen->error = guard_enter(seen->path) ? guard_leave(io_read_link(seen->path, &seen->target))
                                              : -ETIMEDOUT;
    /* This is what /dev/stdin and a shell's <(command) lead to. */
    if (seen->target && starts_with(seen->target, "pipe:["))
        seen->error = -ENXIO;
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

bool files_is_jailed(const struct files *files, const char *path)
{
    return files->jail && path_is_within(path, files->jail);
}

int files_locate(struct files *files, const char *path, struct file *file)
{
    struct seen_path *here = look_once(files, text_of("/"));
    struct text rest = text_of(path);
    bool followed_jailed_link = false;
    size_t after_links = SIZE_MAX; /* So many bytes at the end of `rest` are no link's target. */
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
        followed_jailed_link |= files_is_jailed(files, next->path);
        after_links = rest.size < after_links ? rest.size : after_links;
        rest = text_of(path_join(next->target, text_string(rest)));
        if (path_is_absolute(next->target))
            here = look_once(files, text_of("/"));
    }
    stamp(files, here);
    if (followed_jailed_link && here->error != -EDEADLK && !files_is_jailed(files, here->path))
        return -EXDEV;
    if (file_is_absent(here->error) && rest.size >= after_links)
        return -ENOLINK;
    if (here->error == 0)
        *file = (struct file){.path = here->path, .mode = here->status.st_mode};
    return here->error;
}

int files_read(struct files *files, const char *path, struct file *file)
{
    struct file found = {0};
    int error = files_locate(files, path, &found);
    if (error < 0)
        return error;
    if (!S_ISREG(found.mode))
        return S_ISDIR(found.mode) ? -EISDIR : -ENXIO;
    /* A sandbox may have swapped a folder for a link since the walk. */
    const enum refused_links refused = files->jail ? NO_LINK_ON_THE_WAY : NO_LINK_AT_THE_END;
    error =
        guard_enter(found.path)
            ? guard_leave(io_read_canonical(found.path, refused, LIMIT_INPUT_BYTES, &found.content))
            : -ETIMEDOUT;
    files->stamps.is_volatile |= error < 0 && error != -EFBIG;

    /* A file is in mid-save if it has gone or been resized since the walk, or was just emptied. */
    const struct stat *seen = &look_once(files, text_of(found.path))->status;
    files->met_a_save |=
        error == -ENOENT ||
        (error == 0 && (seen->st_size > 0 ? found.content.size != (size_t)seen->st_size
                                          : saves_may_be_under_way(seen)));
    if (found.content.size > 0)
        saves_remember(files->saves, found.path, true);
    if (error == 0)
        *file = found;
    return error;
}

void files_stamp_listing(struct files *files, const char *folder)
{
    struct file found = {0};
    if (files_locate(files, folder, &found) == 0 && S_ISDIR(found.mode))
        add(&files->stamps, found.path,
            stamp_of(0, &look_once(files, text_of(found.path))->status, true));
}

bool files_is_folder(struct files *files, const char *path)
{
    struct file file = {0};
    return files_locate(files, path, &file) == 0 && S_ISDIR(file.mode);
}

bool file_is_absent(int error)
{
    return error == -ENOENT || error == -ENOTDIR;
}

bool file_leads_nowhere(int error)
{
    return file_is_absent(error) || error == -ENOLINK;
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
        {ENOLINK, {"a symbolic link in its path leads nowhere", "repair the link, or remove it"}},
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
