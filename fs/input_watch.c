#include "fs/input_watch.h"

#include <errno.h>
#include <limits.h>
#include <stdalign.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "core/files/stamps.h"
#include "core/system/status.h"

/* Writes are heard of through the file itself, so those to its neighbours wake nobody. */
enum {
    OF_FOLDER = IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF | IN_ONLYDIR,
    OF_FILE = IN_MODIFY | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF | IN_DONT_FOLLOW,
};

static void tell_of_limit(struct input_watch *watch)
{
    if (!watch->has_told_of_limit)
        fputs("mcpconf: cannot serve every watcher: a limit in /proc/sys/fs/inotify is reached\n",
              stderr);
    watch->has_told_of_limit = true;
}

/* In a folder like /tmp, other people's files would wake us all day. */
static bool is_shared_folder(const char *path)
{
    struct stat status;
    return status_of(path, STATUS_AS_CACHED, &status) == 0 && (status.st_mode & S_ISVTX);
}

static void add(struct input_watch *watch, const char *path, uint32_t events, struct guard *guard)
{
    if (guard_enter(guard, path) < 0)
        return;
    const bool is_full = !is_shared_folder(path) &&
                         inotify_add_watch(watch->fd, path, events | IN_MASK_ADD) < 0 &&
                         errno == ENOSPC;
    guard_leave(guard);
    if (is_full)
        tell_of_limit(watch);
}

static uint32_t bit_of(const char *name)
{
    return quick_hash(text_of(name)) % NAME_FILTER_BITS;
}

void input_watch_add(struct input_watch *watch, const struct render *render, struct guard *guard)
{
    if (watch->fd < 0 && (watch->fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) < 0) {
        tell_of_limit(watch);
        return;
    }
    char last_folder[PATH_MAX] = "";
    for (struct text stamps = {render->stamps, render->stamps_size}; stamps.size > 0;) {
        bool is_file;
        const char *path = stamps_take_path(&stamps, &is_file);
        const char *name = strrchr(path, '/') + 1;
        const struct text folder = text_between(path, name);
        watch->names[bit_of(name) / 8] |= (uint8_t)(1U << bit_of(name) % 8);
        if (!text_is(folder, last_folder)) {
            *(char *)mempcpy(last_folder, folder.data, folder.size) = '\0';
            add(watch, last_folder, OF_FOLDER, guard);
        }
        if (is_file)
            add(watch, path, OF_FILE, guard);
    }
}

bool input_watch_drain(struct input_watch *watch)
{
    alignas(struct inotify_event) char events[4096];
    bool matters = false;
    for (ssize_t size; watch->fd >= 0 && (size = read(watch->fd, events, sizeof events)) > 0;)
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            matters |= event->len == 0 ||
                       (watch->names[bit_of(event->name) / 8] >> bit_of(event->name) % 8 & 1);
            at += sizeof *event + event->len;
        }
    return matters;
}

void input_watch_close(struct input_watch *watch)
{
    if (watch->fd >= 0)
        close(watch->fd);
}
