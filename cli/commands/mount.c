#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands/table.h"
#include "cli/mount_checks.h"
#include "cli/outdated.h"
#include "core/base/path.h"
#include "core/state/mount_record.h"
#include "core/system/io.h"
#include "fs/daemon.h"
#include "fs/error_log.h"

static enum exit_status refuse(struct fault fault)
{
    return complain("%s; %s", fault.cause, fault.cure);
}

static enum exit_status report_live_mount(const struct invocation *invocation,
                                          const struct mount *mount)
{
    if (!(invocation->given & (FLAGS_INPUTS | FLAG_SESSION))) {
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
    if (invocation->given & (FLAGS_INPUTS | FLAG_SESSION | FLAG_OPTION))
        return;
    const struct mount_record last = mount_record_load(&config->state, config->folder);
    config->settings = last.settings;
    config->fuse_options = last.fuse_options;
}

/* Its sessions are in the store, and its readers keep what they have open. Only its flags could be
 * lost. */
static bool take_over_if_outdated(const struct invocation *invocation,
                                  const struct mount_config *config, const struct mount *mount)
{
    if (config->only_session || !mount->state_folder ||
        strcmp(mount->state_folder, config->state.folder) != 0 || !mount_is_outdated(mount))
        return false;
    struct mount_record record = {.user_home = environment_home(&invocation->process.environment)};
    return outdated_mount_flags(mount, &record) &&
           mount_record_save(&config->state, config->folder, &record) == 0;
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
        if (mountpoint_answers(mount) && !take_over_if_outdated(invocation, config, mount))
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
    return invocation->given & FLAG_FOREGROUND ? serve_in_foreground(config, lock)
                                               : serve_in_background(config, lock);
}

enum exit_status command_mount(const struct invocation *invocation)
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
        .fuse_options = invocation->fuse_options,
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
