#include "fs/error_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "core/base/limits.h"
#include "core/base/path.h"

/* Only our own file is ever cut, never one that the user sent stderr to. */
static bool is_own_file;

static void start_over_if_large(void)
{
    struct stat status;
    if (is_own_file && fstat(STDERR_FILENO, &status) == 0 && status.st_size > MEBIBYTE &&
        ftruncate(STDERR_FILENO, 0) < 0)
        perror("mcpconf: cannot shorten the log");
}

void error_log_add(const struct session_dir *dir, const struct view *view, const char *reason)
{
    char when[32];
    strftime(when, sizeof when, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    start_over_if_large();
    fprintf(stderr, "%s mcpconf: %s/%s: cannot serve %s: %s\n", when, session_dir_parent_name(dir),
            dir->name, view->name, reason);
}

const char *error_log_path(const struct state *state)
{
    return path_join(state->folder, "log");
}

int error_log_to_file(const struct state *state)
{
    const int fd =
        open(error_log_path(state), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return -errno;
    is_own_file = dup2(fd, STDERR_FILENO) >= 0;
    close(fd);
    return 0;
}
