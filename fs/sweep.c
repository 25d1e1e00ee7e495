/*
 * The kernel keeps an entry, and so our memory, until someone finds it stale. Nobody returns to
 * the folder of a finished `cat self/mcp.json`, so a child process does. It is not done by a
 * thread, nor by libfuse's invalidation calls, because either can block in the kernel on a
 * request of our own, and then not even kill -9 would end the daemon.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fs/handlers.h"

enum { FEWEST_WORTH_SWEEPING = 128 };

struct sweep {
    struct filesystem *filesystem;
    struct subject **subjects;
    size_t count;
};

static void visit_from_child(const string_list *paths)
{
    const pid_t child = fork();
    if (child == 0) {
        close_range(0, ~0U, 0);
        FOR_EACH(path, paths)
            lstat(*path, &(struct stat){0});
        _exit(EXIT_SUCCESS);
    }
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

static int sweep_all(void *context)
{
    const struct sweep *sweep = context;
    struct filesystem *filesystem = sweep->filesystem;
    string_list paths = {0};
    for (size_t i = 0; i < sweep->count; i++) {
        struct subject *subject = sweep->subjects[i];
        if (!subject->is_retired &&
            subject_check(filesystem, subject->kind, subject->name) != -ENOENT)
            continue;
        subject_forget_renders(&filesystem->subjects, subject);
        string_list_add(&paths, format("%s/%s/%s", filesystem->config->folder,
                                       subject_parent_name(subject), subject->name));
    }
    if (paths.count > 0)
        visit_from_child(&paths);
    return (int)paths.count;
}

void sweep_if_due(struct filesystem *filesystem)
{
    struct subjects *subjects = &filesystem->subjects;
    pthread_mutex_lock(&subjects->lock);
    const size_t count = subjects->count;
    pthread_mutex_unlock(&subjects->lock);
    size_t due_at = filesystem->next_sweep_at;
    if (count < due_at ||
        !atomic_compare_exchange_strong(&filesystem->next_sweep_at, &due_at, SIZE_MAX))
        return;

    struct sweep sweep = {filesystem};
    sweep.subjects = subjects_snapshot(subjects, &sweep.count);
    const int ended = arena_run(sweep_all, &sweep);
    for (size_t i = 0; i < sweep.count; i++)
        subject_release(subjects, sweep.subjects[i], 1);
    free(sweep.subjects);
    const size_t living = ended > 0 ? sweep.count - (size_t)ended : count;
    filesystem->next_sweep_at = 2 * living + FEWEST_WORTH_SWEEPING;
}
