#include "core/state/state.h"

#include <errno.h>

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"

#define FORMAT_VERSION "1"

const char *state_default_folder(const struct environment *environment)
{
    return path_join(environment_folder(environment, "XDG_STATE_HOME", ".local/state"), "mcpconf");
}

static int check_format(const char *folder)
{
    struct text version;
    const int error = io_read_file(path_join(folder, "format"), LIMIT_INPUT_BYTES, &version);
    if (error < 0)
        return error;
    version = text_trim(version);
    if (text_is(version, FORMAT_VERSION))
        return 0;
    /* Each record names its own format, so a torn marker is as good as none, and is rewritten. */
    const bool is_number = version.size > 0 && text_span(version, ASCII_DIGITS) == version.size;
    return is_number && version.data[0] != '0' ? -EPROTO : -ENOENT;
}

int state_open(const char *folder, struct state *state)
{
    struct pid_scope pid_scope;
    int error = check_format(folder);
    /* An unreachable folder matters only to those who go on to use it. */
    if (error != -EPROTO)
        error = process_pid_scope(&pid_scope);
    if (error == 0)
        *state = (struct state){folder, pid_scope};
    return error;
}

struct locked_work {
    const struct state *state;
    int (*work)(void *context);
    void *context;
};

static int lock_and_work(void *context)
{
    const struct locked_work *locked = context;
    const char *folder = locked->state->folder;
    int error = check_format(folder) == -EPROTO ? -EPROTO : private_folder(folder);
    if (error == 0)
        error = private_lock(path_join(folder, "lock"));
    if (error < 0)
        return error;
    error = check_format(folder);
    if (error == -ENOENT)
        error = state_replace(locked->state, path_join(folder, "format"),
                              text_of(FORMAT_VERSION "\n"), SURVIVES_POWER_LOSS);
    return error == 0 && locked->work ? locked->work(locked->context) : error;
}

int state_write_locked(const struct state *state, int (*work)(void *context), void *context)
{
    return arena_run(lock_and_work, &(struct locked_work){state, work, context});
}

int state_prepare(const struct state *state)
{
    return state_write_locked(state, NULL, NULL);
}

int state_replace(const struct state *state, const char *path, struct text content,
                  enum durability durability)
{
    const char *draft = path_join(state->folder, "draft");
    const int error = io_make_folders(path_parent(path));
    return error < 0 ? error : private_replace(path, draft, content, durability);
}

struct saving {
    const struct state *state;
    const char *path;
    struct text content;
};

static int save(void *context)
{
    const struct saving *saving = context;
    return state_replace(saving->state, saving->path, saving->content, SURVIVES_CRASH);
}

int state_save(const struct state *state, const char *path, struct text content)
{
    return state_write_locked(state, save, &(struct saving){state, path, content});
}

const char *state_fetch_locks(const struct state *state)
{
    return path_join(state->folder, "fetching");
}

const char *state_describe_error(const char *folder, int error)
{
    switch (-error) {
    case EPROTO:
        return format("%s was written by a newer version of mcpconf, and is left untouched; "
                      "upgrade, or set XDG_STATE_HOME to another folder",
                      folder);
    case EPERM:
        return format("the state folder %s belongs to another user; "
                      "chown it, or set XDG_STATE_HOME to a folder of your own",
                      folder);
    case EUCLEAN:
        return "the session's record is damaged; remove the session and make it again";
    case EDQUOT:
        return format("%s is full: a quota, or the limit of %d sessions, is reached; "
                      "remove some with `mcpconf session rm`",
                      folder, LIMIT_SESSIONS);
    default:
        return format("cannot use the state folder %s: %s", folder, strerror(-error));
    }
}
