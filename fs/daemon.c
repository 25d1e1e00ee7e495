#include "fs/daemon.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "fs/handlers.h"
#include "fs/maintenance.h"

/*
 * Threads start on demand. Many are allowed, because each stuck path keeps one. None is retired:
 * an idle one's buffer of 1 MiB is mostly untouched, but freeing it would wipe, and so touch, all.
 */
enum { MOST_THREADS = 1024, THREAD_STACK_BYTES = MEBIBYTE };

enum { FETCH_POLL_MICROSECONDS = 10000 };

/* The source names the state folder, so that commands find the sessions that this mount uses. */
static struct fuse_session *new_session(struct filesystem *filesystem)
{
    const struct mount_config *config = filesystem->config;
    const char *source =
        format("fsname=%s", config->only_session ? "session" : config->state.folder);
    const char *chosen = join(&config->fuse_options, ",");
    char *options = NULL;
    struct fuse_args arguments = FUSE_ARGS_INIT(0, NULL);
    struct fuse_session *session = NULL;
    if ((!chosen[0] || fuse_opt_add_opt(&options, chosen) == 0) &&
        fuse_opt_add_opt(&options, "subtype=mcpconf,noatime") == 0 &&
        (!config->only_session || fuse_opt_add_opt(&options, "ro") == 0) &&
        fuse_opt_add_opt_escaped(&options, source) == 0 &&
        fuse_opt_add_arg(&arguments, "mcpconf") == 0 && fuse_opt_add_arg(&arguments, "-o") == 0 &&
        fuse_opt_add_arg(&arguments, options) == 0)
        session = fuse_session_new(&arguments, &filesystem_operations, sizeof filesystem_operations,
                                   filesystem);
    fuse_opt_free_args(&arguments);
    free(options);
    return session;
}

static void on_secrets_changed(void *filesystem)
{
    request_maintenance(filesystem, false);
}

struct filesystem *daemon_mount(const struct mount_config *config)
{
    struct filesystem *filesystem = arena_alloc(sizeof *filesystem);
    *filesystem = (struct filesystem){
        .config = config,
        .pid = getpid(),
        .owner = geteuid(),
        .group = getegid(),
        .root = &filesystem->top,
        .top = {INODE_ROOT},
        .sessions = {INODE_SESSIONS},
        .procs = {INODE_PROCS},
        .self = {INODE_SELF},
        .xattr_folder = {INODE_XATTRS},
        .inodes = {.lock = PTHREAD_MUTEX_INITIALIZER},
        .listings_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    TAILQ_INIT(&filesystem->inodes.by_use);
    invalidator_init(&filesystem->invalidator, config->folder, config->only_session != NULL);
    secret_cache_init(&filesystem->secrets, on_secrets_changed, filesystem);
    clock_gettime(CLOCK_REALTIME, &filesystem->mounted);
    if (config->only_session) {
        struct session_dir *only =
            session_dir_get(&filesystem->inodes, DIR_OF_SESSION, config->only_session);
        if (!only)
            arena_exhausted();
        filesystem->root = &only->folders[IN_SESSION];
    }
    filesystem->fuse = new_session(filesystem);
    if (filesystem->fuse && fuse_set_signal_handlers(filesystem->fuse) == 0 &&
        fuse_session_mount(filesystem->fuse, config->folder) == 0)
        return filesystem;
    if (filesystem->fuse)
        fuse_session_destroy(filesystem->fuse);
    inode_table_destroy(&filesystem->inodes);
    return NULL;
}

/* Under a limit, locking everything would make allocations fail; versions lock themselves. */
static void lock_memory(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (setrlimit(RLIMIT_MEMLOCK, &limit) == 0) {
        mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT);
    } else if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_MEMLOCK, &limit);
    }
}

/* By default each thread reserves 8 MiB of stack and a 64 MiB heap, too much under `ulimit -v`. */
static void limit_thread_memory(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    mallopt(M_ARENA_MAX, 1);
}

/* The watchdog calls this while a thread is stuck, since libfuse's loop would wait for ever. */
static void exit_if_stopping(void *context)
{
    struct filesystem *filesystem = context;
    if (!fuse_session_exited(filesystem->fuse))
        return;
    fuse_session_unmount(filesystem->fuse);
    _exit(EXIT_SUCCESS);
}

static int run_loop(struct fuse_session *session)
{
    struct fuse_loop_config *config = fuse_loop_cfg_create();
    if (!config)
        return -ENOMEM;
    fuse_loop_cfg_set_max_threads(config, MOST_THREADS);
    const int result = fuse_session_loop_mt(session, config);
    fuse_loop_cfg_destroy(config);
    return result < 0 ? result : 0; /* A positive result is the signal that ended it. */
}

/* The daemon is ending anyway, and a signal would only cut short the wiping and tidying. */
static void block_signals(void)
{
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGHUP);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &ending, NULL);
}

int daemon_serve(struct filesystem *filesystem)
{
    lock_memory();
    limit_thread_memory();
    int error = watchdog_start(&filesystem->watchdog, exit_if_stopping, filesystem);
    if (error < 0) {
        fuse_session_unmount(filesystem->fuse);
        return error;
    }
    input_watch_init(&filesystem->inputs);
    struct maintenance maintenance;
    error = maintenance_start(&maintenance, filesystem);
    const bool has_maintenance = error == 0;
    if (has_maintenance)
        error = run_loop(filesystem->fuse);
    /* The loop has reset the flag, but exit_if_stopping() needs it if another thread gets stuck. */
    fuse_session_exit(filesystem->fuse);
    while (filesystem->fetching > 0)
        usleep(FETCH_POLL_MICROSECONDS);
    fuse_session_unmount(filesystem->fuse);
    if (has_maintenance)
        maintenance_stop(&maintenance);
    input_watch_close(&filesystem->inputs);
    secret_cache_destroy(&filesystem->secrets);
    watchdog_stop(&filesystem->watchdog);
    block_signals();
    fuse_remove_signal_handlers(filesystem->fuse);
    fuse_session_destroy(filesystem->fuse);
    close_all_listings(filesystem);
    inode_table_destroy(&filesystem->inodes);
    return error;
}
