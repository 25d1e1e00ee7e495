#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands/command_table.h"
#include "cli/mount_checks.h"
#include "cli/versions.h"
#include "core/base/path.h"
#include "core/state/mount_record.h"
#include "core/system/io.h"
#include "fs/daemon.h"
#include "fs/error_log.h"

static struct {
    bool foreground;
    bool has_mount_options; /* -o was given, even if libfuse gets none of it */
    string_list fuse_options;
} options;

static enum exit_status refuse(struct fault fault)
{
    return complain("%s; %s", fault.cause, fault.cure);
}

static enum exit_status report_live_mount(const struct invocation *invocation,
                                          const struct mount *mount)
{
    if (!has_setting_flags(invocation) && !invocation->session) {
        complain("%s is already mounted", mount->folder);
        return STATUS_OK;
    }
    return complain("%s is already mounted, and nothing was changed; to use these options, first "
                    "run: mcpconf unmount %s",
                    mount->folder, path_quoted(mount->folder));
}

/* libfuse has said what failed; the checks may know what to do about it. */
static enum exit_status explain_failure(const struct mount_config *config)
{
    struct fault fault = check_fuse_device();
    if (!fault.cause)
        fault = check_fusermount();
    if (fault.cause)
        return refuse(fault);
    return complain("cannot mount %s; `mcpconf doctor` may tell why", config->folder);
}

/* NULL on failure. */
static struct filesystem *mount_and_record(const struct mount_config *config)
{
    struct filesystem *filesystem = daemon_mount(config);
    struct mount_record record = {config->settings, config->fuse_options,
                                  environment_home(&config->process.environment)};
    if (filesystem && !config->only_session && process_identify(getpid(), &record.daemon) == 0)
        mount_record_save(&config->state, config->folder, &record);
    return filesystem;
}

static enum exit_status serve(struct filesystem *filesystem)
{
    const struct mount_config *config = filesystem->config;
    const int error = chdir("/") < 0 ? -errno : daemon_serve(filesystem);
    if (error == 0 && mount_record_load(&config->state, config->folder).daemon.pid == getpid())
        mount_record_remove(&config->state, config->folder);
    return error < 0 ? complain("the mount failed: %s", strerror(-error)) : STATUS_OK;
}

static enum exit_status serve_in_foreground(const struct mount_config *config, int *lock)
{
    struct filesystem *filesystem = mount_and_record(config);
    arena_close(lock);
    return filesystem ? serve(filesystem) : explain_failure(config);
}

static enum exit_status become_daemon(const struct mount_config *config, int ready)
{
    enum { READY_FD = STDERR_FILENO + 1 };
    setsid();
    dup3(ready, READY_FD, O_CLOEXEC);
    close_range(READY_FD + 1, ~0U, 0);
    struct filesystem *filesystem = mount_and_record(config);
    if (!filesystem)
        return explain_failure(config);

    const int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    close(nothing);
    error_log_to_file(&config->state);
    io_write_fd(READY_FD, text_of("y"));
    close(READY_FD);
    return serve(filesystem);
}

static enum exit_status serve_in_background(const struct mount_config *config, int *lock)
{
    int ready[2];
    const pid_t daemon = pipe2(ready, O_CLOEXEC) == 0 ? fork() : -1;
    if (daemon < 0)
        return complain("cannot start the daemon: %s", strerror(errno));
    if (daemon == 0) {
        arena_close(lock);
        return become_daemon(config, ready[1]);
    }
    close(ready[1]);
    char answer = 0;
    const bool is_mounted = TEMP_FAILURE_RETRY(read(ready[0], &answer, 1)) == 1;
    close(ready[0]);
    if (!is_mounted) {
        waitpid(daemon, NULL, 0);
        return STATUS_FAILED;
    }
    if (!mountpoint_answers(&(struct mount){config->folder}))
        return complain("the mount does not answer; see %s", error_log_path(&config->state));
    return STATUS_OK;
}

/* Of several commands that start at once, one mounts and the others find that mount. */
static int lock_mounting(const struct state *state, int *lock)
{
    const int error = state_prepare(state);
    if (error < 0)
        return error;
    *lock = open(path_join(state->folder, "mount-lock"), O_RDWR | O_CREAT | O_CLOEXEC,
                 S_IRUSR | S_IWUSR);
    return *lock < 0 || TEMP_FAILURE_RETRY(flock(*lock, LOCK_EX)) < 0 ? -errno : 0;
}

static void take_last_flags(const struct invocation *invocation, struct mount_config *config)
{
    if (has_setting_flags(invocation) || invocation->session || options.has_mount_options)
        return;
    const struct mount_record last = mount_record_load(&config->state, config->folder);
    config->settings = last.settings;
    config->fuse_options = last.fuse_options;
}

static bool take_over_if_outdated(const struct mount_config *config, const struct mount *mount)
{
    return !config->only_session && mount->state_folder &&
           strcmp(mount->state_folder, config->state.folder) == 0 && mount_is_outdated(mount) &&
           mount_prepare_takeover(&config->state, mount,
                                  environment_home(&config->process.environment));
}

/* /tmp is everybody's, so the folder in it must be this user's alone. */
static struct fault prepare_fallback(const struct invocation *invocation, const char *folder)
{
    const char *fallback = fallback_mount_folder(invocation);
    if (strcmp(chosen_mount_folder(invocation), fallback) != 0)
        return (struct fault){0};
    if (strcmp(path_parent(folder), path_join(mountpoint_canonical("/tmp"),
                                              text_string(path_basename(path_parent(fallback))))) !=
            0 ||
        private_folder(path_parent(fallback)) < 0)
        return (struct fault){format("%s is not a folder of your own", path_parent(fallback)),
                              "set XDG_RUNTIME_DIR or MCPCONF_MOUNT"};
    rmdir(former_mount_folder(invocation));
    io_replace_link(former_mount_folder(invocation), fallback);
    return (struct fault){0};
}

static enum exit_status mount_locked(const struct invocation *invocation,
                                     struct mount_config *config, int *lock)
{
    for (const struct mount *mount; (mount = mountpoint_find(config->folder));) {
        const struct fault foreign = check_mount_owner(mount);
        if (foreign.cause)
            return refuse(foreign);
        if (mountpoint_answers(mount) && !take_over_if_outdated(config, mount))
            return report_live_mount(invocation, mount);
        const int error = mountpoint_unmount(mount);
        if (error < 0)
            return complain("cannot clear the dead mount on %s: %s; `mcpconf doctor` may tell why",
                            mount->folder, strerror(-error));
    }
    take_last_flags(invocation, config);
    struct fault fault = prepare_fallback(invocation, config->folder);
    if (!fault.cause) {
        io_make_folders(config->folder);
        fault = check_mount_folder(config->folder);
    }
    if (fault.cause)
        return refuse(fault);
    return options.foreground ? serve_in_foreground(config, lock)
                              : serve_in_background(config, lock);
}

static enum exit_status command_mount(const struct invocation *invocation)
{
    if (invocation->session && invocation->arguments.count == 0) {
        complain("a per-session mount needs a folder of its own: mcpconf mount --session ID DIR");
        return STATUS_USAGE;
    }
    const struct process_env *here = &invocation->process;
    struct mount_config config = {
        .folder = mountpoint_canonical(chosen_mount_folder(invocation)),
        .program = invocation->program,
        .only_session = invocation->session,
        .settings = invocation->settings,
        .process = *here,
        .fuse_options = options.fuse_options,
    };
    const char *state_path = state_folder(invocation);
    const struct fault nesting = check_state_outside(config.folder, state_path);
    if (nesting.cause)
        return refuse(nesting);
    if (!open_state(state_path, &config.state))
        return STATUS_FAILED;
    if (config.only_session && !session_exists(&config.state, config.only_session))
        return complain_of_session(&config.state, config.only_session, -ENOENT);

    int *lock = arena_fd();
    const int error = lock_mounting(&config.state, lock);
    if (error < 0)
        return complain("%s", state_describe_error(state_path, error));
    return mount_locked(invocation, &config, lock);
}

/*
 * The generic options of mount(8) that libfuse does not get: most versions refuse most of them,
 * and none has a use here. ro, noexec, sync and their like pass, and take effect.
 */
static bool is_dropped(struct text name)
{
    static const char *const for_mount_8[] = {
        "",        "defaults", "auto",    "noauto", "nofail",  "_netdev",
        "comment", "helper",   "uhelper", "user",   "nouser",  "users",
        "nousers", "owner",    "noowner", "group",  "nogroup", NULL};
    static const char *const about_times[] = {
        "atime",       "diratime",      "nodiratime", "relatime",   "norelatime",
        "strictatime", "nostrictatime", "lazytime",   "nolazytime", NULL};
    /* nosymfollow would break `self`. */
    static const char *const others[] = {"dev",       "suid",        "iversion", "noiversion",
                                         "mand",      "nomand",      "silent",   "loud",
                                         "symfollow", "nosymfollow", NULL};
    const char *word = text_string(name);
    return is_one_of(word, for_mount_8) || is_one_of(word, about_times) ||
           is_one_of(word, others) || text_starts_with(name, "x-") || text_starts_with(name, "X-");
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
        if (flag && !flag->take(invocation, text_string(value)))
            return false;
        if (!flag && !is_dropped(name))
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
    .synopsis = "[DIR] [-f] [-o OPT] [--session ID] [INPUTS]",
    .summary = "mount all sessions, or one read-only; -f stays in the foreground",
    .run = command_mount,
    .flags = flags,
    .most_arguments = 1,
    .skips_revival = true,
};
