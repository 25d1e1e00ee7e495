#include "core/system/mounts.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/child.h"
#include "core/system/environment.h"
#include "core/system/io.h"

/* The kernel writes a space, tab, newline or backslash as three octal digits. */
static const char *unescaped(struct text field)
{
    struct buffer plain = {0};
    for (; field.size > 0; field = text_slice(field, 3, SIZE_MAX)) {
        buffer_add(&plain, text_take_until(&field, '\\'));
        if (field.size > 0)
            buffer_add_char(&plain, (char)strtol(text_string(text_slice(field, 0, 3)), NULL, 8));
    }
    return buffer_text(&plain).data;
}

static struct text take_field(struct text *line, int skipped)
{
    while (skipped-- > 0)
        text_take_until(line, ' ');
    return text_take_until(line, ' ');
}

/* ID PARENT MAJOR:MINOR ROOT FOLDER ... - TYPE SOURCE OPTIONS */
static void add_if_ours(mount_list *mounts, struct text line)
{
    static const char type[] = " - fuse.mcpconf ";
    const char *found = memmem(line.data, line.size, type, strlen(type));
    if (!found)
        return;
    struct text tail = text_between(found + strlen(type), text_end(line));
    const char *source = unescaped(take_field(&tail, 0));
    const char *user = strstr(text_string(tail), "user_id=");
    char *colon = NULL;
    const unsigned long device_major = strtoul(take_field(&line, 2).data, &colon, 10);
    *VECTOR_ADD(mounts) = (struct mount){
        .device = makedev((unsigned)device_major, (unsigned)strtoul(colon + 1, NULL, 10)),
        .folder = unescaped(take_field(&line, 1)),
        .state_folder = path_is_absolute(source) ? source : NULL,
        .options = text_string(tail),
        .owner = user ? (uid_t)strtoul(user + strlen("user_id="), NULL, 10) : 0,
    };
}

int mounts_list(mount_list *mounts)
{
    struct text table;
    const int error = io_read_file("/proc/self/mountinfo", LIMIT_INPUT_BYTES, &table);
    while (error == 0 && table.size > 0)
        add_if_ours(mounts, text_take_until(&table, '\n'));
    return error;
}

const char *mountpoint_canonical(const char *folder)
{
    /* Without a trailing slash, realpath() does not look inside the last folder. */
    const char *parent = path_parent(folder);
    const char *name = text_string(path_basename(folder));
    if (strcmp(name, "/") == 0)
        return name;
    char canonical[PATH_MAX];
    if (realpath(path_join(parent, name), canonical))
        return text_string(text_of(canonical));
    return path_from(mountpoint_canonical(parent), name);
}

const struct mount *mounts_find(const mount_list *mounts, const char *folder)
{
    const char *canonical = mounts->count > 0 ? mountpoint_canonical(folder) : folder;
    const struct mount *topmost = NULL;
    FOR_EACH(mount, mounts)
        if (strcmp(mount->folder, canonical) == 0)
            topmost = mount;
    return topmost;
}

const struct mount *mountpoint_find(const char *folder)
{
    mount_list mounts = {0};
    mounts_list(&mounts);
    return mounts_find(&mounts, folder);
}

bool mountpoint_answers(const struct mount *mount)
{
    return statvfs(mount->folder, &(struct statvfs){0}) == 0;
}

bool mountpoint_is_current(const struct mount *mount)
{
    unsigned char version;
    const char *path = path_join(mount->folder, DAEMON_FOLDER);
    return getxattr(path, PROTOCOL_ATTRIBUTE, &version, 1) == 1 && version == PROTOCOL_VERSION;
}

int mountpoint_unmount(const struct mount *mount)
{
    if (umount2(mount->folder, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
        return 0;
    const struct environment environment = environment_of_this_process();
    const struct child_plan plan = {
        string_list_of(NAMES("fusermount3", "-u", "-z", "--", mount->folder)),
        environment_entries(&environment), .errors = STREAM_OURS, .shares_group = true};
    const int error = child_run(&plan, WAIT_FOR_EVER, &(struct child *){0});
    if (error < 0)
        return error;
    const struct mount *left = mountpoint_find(mount->folder);
    return left && left->device == mount->device ? -EPERM : 0;
}

bool is_same_folder(const char *one, const char *other)
{
    return strcmp(one, other) == 0 ||
           strcmp(mountpoint_canonical(one), mountpoint_canonical(other)) == 0;
}
