/* `mount`, `unmount`, and `path`, which tells where a file in the mount is. */
#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands/command_table.h"
#include "cli/mounting.h"
#include "core/base/path.h"
#include "core/system/child.h"
#include "fs/daemon.h"

static struct {
    bool foreground;
    bool has_mount_options; /* -o was given, even if libfuse gets none of it */
    string_list fuse_options;
} options;

/* Mounts, and records the flags for a later daemon. */
static void mount_and_record(const struct mount_config *config)
{
    if (!daemon_mount(config)) {
        /* libfuse has said what failed; the checks may know what to do about it. */
        die_on_fault(check_fuse_device());
        die_on_fault(check_fusermount());
        die("cannot mount %s; `mcpconf doctor` may tell why", config->folder);
    }
    struct mount_record record = {config->settings, config->fuse_options,
                                  environment_home(&config->process.environment)};
    if (!config->only_session && process_identify(getpid(), &record.daemon) == 0)
        mount_record_save(&config->state, config->folder, &record);
}

static enum exit_status serve(const struct mount_config *config)
{
    const int error = chdir("/") < 0 ? -errno : daemon_serve();
    if (error == 0 && mount_record_load(&config->state, config->folder).daemon.pid == getpid())
        mount_record_remove(&config->state, config->folder);
    return error < 0 ? complain("the mount failed: %s", strerror(-error)) : STATUS_OK;
}

static enum exit_status serve_in_background(const struct mount_config *config, int *lock)
{
    enum { READY_FD = STDERR_FILENO + 1 };
    const char *log = path_join(config->state.folder, "log");
    int ready;
    const pid_t daemon = fork_with_pipe(&ready);
    if (daemon < 0)
        die("cannot start the daemon: %s", strerror(-daemon));
    if (daemon == 0) {
        arena_close(lock);
        setsid();
        dup3(ready, READY_FD, O_CLOEXEC);
        close_range(READY_FD + 1, ~0U, 0);
        mount_and_record(config);
        process_leave_streams();
        daemon_log_to(log);
        io_write_fd(READY_FD, text_of("y"));
        close(READY_FD);
        return serve(config);
    }
    if (TEMP_FAILURE_RETRY(read(ready, &(char){0}, 1)) != 1) {
        waitpid(daemon, NULL, 0);
        return STATUS_FAILED;
    }
    if (!mountpoint_answers(&(struct mount){config->folder}))
        die("the mount does not answer; see %s", log);
    return STATUS_OK;
}

/*
 * A daemon of another version is replaced. Its sessions are in the state folder, and its flags in
 * its record. Without that record it must stay, or its sessions could get another profile.
 */
static bool prepare_to_replace(const struct mount_config *config, const struct mount *mount)
{
    if (config->only_session || !mount->state_folder ||
        strcmp(mount->state_folder, config->state.folder) != 0 || mountpoint_is_current(mount))
        return false;
    struct mount_record record = mount_record_load(&config->state, mount->folder);
    /* A daemon that ends removes the record that names it. */
    record.daemon = (struct process_id){0};
    return record.user_home && mount_record_save(&config->state, mount->folder, &record) == 0;
}

/* /tmp is everybody's, so the folder in it must be this user's alone. */
static void prepare_fallback(const struct invocation *invocation, const char *fallback)
{
    const char *own = path_parent(fallback);
    const char *expected = path_join(mountpoint_canonical("/tmp"), text_string(path_basename(own)));
    if (strcmp(path_parent(mountpoint_canonical(fallback)), expected) != 0 ||
        private_folder(own) < 0)
        die("%s is not a folder of your own; set XDG_RUNTIME_DIR or MCPCONF_MOUNT", own);
    /* The link gives scripts a fixed path to a folder whose name is a digest. */
    const char *link = path_join(state_folder(invocation), "mount");
    rmdir(link);
    io_replace_link(link, fallback);
}

/* Of several commands that start at once, one mounts and the others find that mount. */
static int *lock_mounting(const struct state *state)
{
    int *lock = arena_fd();
    int error = state_lock(state, lock);
    private_unlock(lock);
    if (error == 0)
        error = private_lock(path_join(state->folder, "mount-lock"), WAIT_FOR_EVER, lock);
    if (error < 0)
        die("%s", state_describe_error(state->folder, error));
    return lock;
}

/* Unmounts what is dead or to be replaced. Gives the mount that stays on the folder, or NULL. */
static const struct mount *clear_folder(const struct mount_config *config)
{
    const struct mount *mount;
    while ((mount = mountpoint_find(config->folder))) {
        die_on_fault(check_mount_owner(mount));
        if (mountpoint_answers(mount) && !prepare_to_replace(config, mount))
            break;
        const int error = mountpoint_unmount(mount);
        if (error < 0)
            die("cannot clear the dead mount on %s: %s; `mcpconf doctor` may tell why",
                mount->folder, strerror(-error));
    }
    return mount;
}

static const char *chosen_folder(const struct invocation *invocation)
{
    const string_list *arguments = &invocation->arguments;
    return arguments->count > 0 ? argument_path(invocation, arguments->items[0])
                                : default_mount_folder(invocation);
}

static enum exit_status command_mount(const struct invocation *invocation)
{
    if (invocation->session && invocation->arguments.count == 0)
        die_of_usage(
            "a per-session mount needs a folder of its own: mcpconf mount --session ID DIR");
    const char *chosen = chosen_folder(invocation), *folder = mountpoint_canonical(chosen);
    die_on_fault(check_state_outside(folder, state_folder(invocation)));
    const struct state *state = require_state(invocation);
    if (invocation->session && !session_exists(state, invocation->session))
        return complain_of_session(state, invocation->session, -ENOENT);
    struct mount_config config = {folder,
                                  invocation->program,
                                  invocation->session,
                                  *state,
                                  invocation->settings,
                                  invocation->process,
                                  options.fuse_options};

    int *lock = lock_mounting(state);
    const bool has_flags = has_setting_flags(invocation) || invocation->session;
    if (clear_folder(&config)) {
        if (has_flags)
            die("%s is already mounted, and nothing was changed; to use these options, first "
                "run: mcpconf unmount %s",
                folder, path_quoted(folder));
        complain("%s is already mounted", folder);
        return STATUS_OK;
    }
    /* A `mount` with no flags takes those of a daemon that was killed or replaced there. */
    if (!has_flags && !options.has_mount_options) {
        const struct mount_record last = mount_record_load(state, folder);
        config.settings = last.settings;
        config.fuse_options = last.fuse_options;
    }
    if (strcmp(chosen, fallback_mount_folder(invocation)) == 0)
        prepare_fallback(invocation, chosen);
    io_make_folders(folder);
    die_on_fault(check_mount_folder(folder));
    if (!options.foreground)
        return serve_in_background(&config, lock);
    mount_and_record(&config);
    arena_close(lock);
    return serve(&config);
}

/*
 * The generic options of mount(8) that libfuse does not get: most versions refuse most of them,
 * and none has a use here. ro, noexec, sync and their like pass, and take effect.
 */
static bool is_dropped(const char *name)
{
    static const char *const dropped[] = {
        // clang-format off
        /* These are for mount(8) itself. */
        "", "defaults", "auto", "noauto", "nofail", "_netdev", "comment", "helper", "uhelper",
        "user", "nouser", "users", "nousers", "owner", "noowner", "group", "nogroup",
        /* These are about times. */
        "atime", "diratime", "nodiratime", "relatime", "norelatime", "strictatime", "nostrictatime",
        "lazytime", "nolazytime",
        /* Of the rest, nosymfollow would break `self`. */
        "dev", "suid", "iversion", "noiversion", "mand", "nomand", "silent", "loud", "symfollow",
        "nosymfollow", NULL
        // clang-format on
    };
    return is_one_of(name, dropped) || starts_with(name, "x-") || starts_with(name, "X-");
}

/* A value in double quotes may hold commas, as in comment="a, b". */
static struct text take_mount_option(struct text *list)
{
    const char *start = list->data;
    struct text value = text_after(*list, text_span_until(*list, "=,"));
    if (text_skip(&value, "=\"") && text_contains(value, "\"")) {
        text_take_until(&value, '"');
        *list = value;
    }
    return text_between(start, text_end(text_take_until(list, ',')));
}

/* As in fstab, where -o profile=work is the only way to say --profile work. */
static bool take_mount_options(struct invocation *invocation, const char *list)
{
    const flag_list ours = flags_of((const struct flag[]){INPUT_FLAGS, SESSION_FLAG, {0}});
    options.has_mount_options = true;
    for (struct text rest = text_of(list); rest.size > 0;) {
        struct text value = take_mount_option(&rest);
        const char *option = text_string(value);
        const struct text name = text_take_until(&value, '=');
        const struct flag *flag = flag_named(&ours, name);
        if (flag && !flag_apply(flag, invocation, text_string(value)))
            return false;
        if (!flag && !is_dropped(text_string(name)))
            string_list_add(&options.fuse_options, option);
    }
    return true;
}

static const struct flag flags[] = {
    INPUT_FLAGS,
    SESSION_FLAG,
    {"foreground", 'f', .on = &options.foreground},
    {.letter = 'o', .take = take_mount_options},
    {0},
};

const struct command mount_command = {
    .name = "mount",
    .run = command_mount,
    .flags = flags,
    .most_arguments = 1,
    .skips_revival = true,
};

static enum exit_status command_unmount(const struct invocation *invocation)
{
    const char *folder = chosen_folder(invocation);
    const struct mount *mount = mountpoint_find(folder);
    if (!mount)
        die("there is no mcpconf mount on %s", folder);
    const int error = mountpoint_unmount(mount);
    if (error < 0) {
        die_on_fault(check_mount_owner(mount));
        die_on_fault(check_fusermount());
        die("cannot unmount %s: %s", folder, strerror(-error));
    }
    if (mount->state_folder)
        mount_record_remove(&(struct state){mount->state_folder}, mount->folder);
    return STATUS_OK;
}

const struct command unmount_command = {
    .name = "unmount",
    .run = command_unmount,
    .most_arguments = 1,
    .skips_revival = true,
};

static enum exit_status command_path(const struct invocation *invocation)
{
    const char *mount = default_mount_folder(invocation);
    const char *id = invocation->arguments.count > 0 ? invocation->arguments.items[0] : NULL;
    if (id && !check_session_id(id))
        return STATUS_USAGE;
    if (isatty(STDERR_FILENO) && !mountpoint_find(mount))
        complain("%s is not mounted yet; run: mcpconf mount", mount);
    const char *path =
        path_join(id ? session_folder(mount, id) : path_join(mount, "self"), "mcp.json");
    puts(isatty(STDOUT_FILENO) ? printable(path) : path);
    return STATUS_OK;
}

const struct command path_command = {
    .name = "path",
    .run = command_path,
    .most_arguments = 1,
    .complete = complete_sessions,
};
