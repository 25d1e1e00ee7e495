#include "cli/mounting.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/mount_checks.h"
#include "cli/versions.h"
#include "core/base/limits.h"
#include "core/system/child.h"
#include "core/system/io.h"

/* The mount outlives this run and serves other sessions, so it gets no possible secret. */
static string_list harmless_environment(const struct environment *environment)
{
    static const char *const kept[] = {"HOME",
                                       "USER",
                                       "PATH",
                                       "LANG",
                                       "XDG_CONFIG_HOME",
                                       "XDG_STATE_HOME",
                                       "XDG_DATA_HOME",
                                       "XDG_CACHE_HOME",
                                       "XDG_RUNTIME_DIR",
                                       "XDG_CONFIG_DIRS",
                                       "XDG_DATA_DIRS"};
    string_list entries = {0};
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        const char *value = environment_get(environment, text_of(kept[i]));
        if (value)
            string_list_add(&entries, format("%s=%s", kept[i], value));
    }
    string_list_add(&entries, NULL);
    return entries;
}

static int spawn_mount(const char *program, const char *folder, const string_list *environment,
                       int messages, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addchdir_np(&actions, "/");

    posix_spawnattr_t attributes;
    child_attributes_init(&attributes, 0);

    const char *const argv[] = {"mcpconf", "mount", folder, NULL};
    const int error = posix_spawn(child, program, &actions, &attributes, (char *const *)argv,
                                  (char *const *)environment->items);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return -error;
}

/* Gives what the mount command said, which matters only if it failed. */
static struct text start_mount(const struct invocation *invocation, const char *folder)
{
    const string_list environment = harmless_environment(&invocation->process.environment);
    int messages[2];
    pid_t child = 0;
    if (pipe2(messages, O_CLOEXEC) < 0)
        return text_of(format("mcpconf: cannot start the mount: %s\n", strerror(errno)));
    const int error = spawn_mount(invocation->program, folder, &environment, messages[1], &child);
    close(messages[1]);
    struct text said = text_of("");
    io_read_fd(messages[0], LIMIT_INPUT_BYTES, &said);
    close(messages[0]);
    if (error < 0)
        return text_of(format("mcpconf: cannot start the mount: %s\n", strerror(-error)));
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return said;
}

static const struct mount *live_mount_on(const char *folder)
{
    const struct mount *mount = mountpoint_find(folder);
    return mount && !check_mount_owner(mount).cause && mountpoint_answers(mount) ? mount : NULL;
}

static const struct mount *find_or_start(const struct invocation *invocation, const char *folder,
                                         struct text *said)
{
    const struct mount *mount = live_mount_on(folder);
    if (mount && !(mount->state_folder && mount_is_outdated(mount)))
        return mount;
    *said = start_mount(invocation, folder);
    return live_mount_on(folder);
}

static bool serves_all_sessions(const struct mount *mount)
{
    if (!mount->state_folder)
        complain("%s is a per-session mount; set MCPCONF_MOUNT to another folder", mount->folder);
    return mount->state_folder != NULL;
}

const struct mount *automount(const struct invocation *invocation, const char *folder)
{
    struct text said = text_of("");
    const struct mount *mount = find_or_start(invocation, folder, &said);
    if (!mount)
        print_text(stderr, said);
    return mount && serves_all_sessions(mount) ? mount : NULL;
}

bool automount_if_possible(const struct invocation *invocation, const char *folder,
                           const struct mount **mount)
{
    struct text said = text_of("");
    *mount = find_or_start(invocation, folder, &said);
    if (*mount && !serves_all_sessions(*mount))
        return false;
    if (*mount && mount_protocol(*mount) == PROTOCOL_VERSION)
        return true;
    struct fault fault =
        *mount ? (struct fault){"another version of mcpconf has the mount"} : check_fuse_device();
    *mount = NULL;
    if (!fault.cause)
        fault = check_fusermount();
    text_skip(&said, "mcpconf: ");
    complain("cannot mount, so this run has a snapshot in memory: %s",
             fault.cause ? fault.cause : text_string(text_take_until(&said, '\n')));
    return true;
}

void automount_quietly(const struct invocation *invocation, const struct state *state)
{
    if (!live_mount(invocation, state) && !check_fuse_device().cause)
        find_or_start(invocation, default_mount_folder(invocation), &(struct text){0});
}

void automount_revive(const struct invocation *invocation)
{
    const char *folder = default_mount_folder(invocation);
    const struct mount *mount = mountpoint_find(folder);
    if (mount && mount->state_folder && !check_mount_owner(mount).cause &&
        (!mountpoint_answers(mount) || mount_is_outdated(mount)))
        start_mount(invocation, folder);
}
