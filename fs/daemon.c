#include "fs/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fs/filesystem.h"

/*
 * Threads start on demand. Many are allowed, because each stuck path keeps one. None is retired:
 * an idle one's buffer of 1 MiB is mostly untouched, but freeing it would wipe, and so touch, all.
 */
enum { MOST_THREADS = 1024, THREAD_STACK_BYTES = MEBIBYTE };

struct this_mount this_mount;
static struct fuse_session *session;

/* Only our own file is ever cut, never one that the user sent stderr to. */
static bool has_own_log;

void daemon_log_to(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    has_own_log = dup2(fd, STDERR_FILENO) >= 0;
    arena_close(&fd);
}

void error_log_add(const struct inode *file, const char *reason)
{
    struct stat status;
    if (has_own_log && fstat(STDERR_FILENO, &status) == 0 && status.st_size > MEBIBYTE &&
        ftruncate(STDERR_FILENO, 0) < 0)
        perror("mcpconf: cannot shorten the log");
    char when[32];
    strftime(when, sizeof when, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    fprintf(stderr, "%s mcpconf: %s/%s: cannot serve %s: %s\n", when,
            file->dir->kind == DIR_OF_SESSION ? "sessions" : "procs", file->dir->name,
            view_numbered(file->index).name, reason);
}

int thread_start(pthread_t *thread, void *(*work)(void *context), void *context)
{
    const sigset_t before = signals_block_all();
    const int error = pthread_create(thread, NULL, work, context);
    signals_restore(before);
    return -error;
}

/* The source names the state folder, so that commands find the sessions that this mount uses. */
static struct fuse_session *new_session(const struct mount_config *config)
{
    const char *source = backslashed(config->state.folder, ",\\");
    string_list options = {0};
    string_list_add_all(&options, config->fuse_options);
    string_list_add(&options, format("subtype=mcpconf,noatime,fsname=%s",
                                     config->only_session ? "session,ro" : source));
    char *words[] = {"mcpconf", "-o", (char *)join(&options, ","), NULL};
    struct fuse_args arguments = FUSE_ARGS_INIT(3, words);
    struct fuse_session *made =
        fuse_session_new(&arguments, &filesystem_operations, sizeof filesystem_operations, NULL);
    fuse_opt_free_args(&arguments);
    return made;
}

bool daemon_mount(const struct mount_config *config)
{
    static struct inode top = {INODE_ROOT};
    this_mount = (struct this_mount){*config, getpid(), geteuid(), getegid(), .root = &top};
    clock_gettime(CLOCK_REALTIME, &this_mount.mounted);
    if (config->only_session)
        this_mount.root = session_dir_get(DIR_OF_SESSION, config->only_session)->folders;
    session = new_session(config);
    return session && fuse_set_signal_handlers(session) == 0 &&
           fuse_session_mount(session, config->folder) == 0;
}

/* Under a limit, locking everything would make allocations fail; versions lock themselves. */
static void lock_memory(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (setrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT);
    else if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit.rlim_max, limit.rlim_max});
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

void exit_if_stopping(void)
{
    if (!fuse_session_exited(session))
        return;
    fuse_session_unmount(session);
    _exit(EXIT_SUCCESS);
}

static int run_loop(void)
{
    struct fuse_loop_config *config = fuse_loop_cfg_create();
    if (!config)
        return -ENOMEM;
    fuse_loop_cfg_set_max_threads(config, MOST_THREADS);
    const int result = fuse_session_loop_mt(session, config);
    fuse_loop_cfg_destroy(config);
    /* The loop has reset the flag, but exit_if_stopping() needs it if another thread gets stuck. */
    fuse_session_exit(session);
    operations_finish();
    return result < 0 ? result : 0; /* A positive result is the signal that ended it. */
}

int daemon_serve(void)
{
    lock_memory();
    limit_thread_memory();
    input_watch_open();
    const int watchdog_error = watchdog_start();
    const int start_error = watchdog_error < 0 ? watchdog_error : maintenance_start();
    const int error = start_error < 0 ? start_error : run_loop();
    fuse_session_unmount(session);
    if (start_error == 0)
        maintenance_stop();
    if (watchdog_error == 0)
        watchdog_stop();
    /* The daemon is ending anyway, and a signal would only cut short the wiping and tidying. */
    signals_block_all();
    secret_cache_wipe("", (struct text){0});
    versions_wipe();
    fuse_remove_signal_handlers(session);
    fuse_session_destroy(session);
    return error;
}
