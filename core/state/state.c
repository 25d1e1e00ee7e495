#include "core/state/state.h"

#include <errno.h>

#include "core/base/digest.h"
#include "core/base/limits.h"
#include "core/base/path.h"

#define FORMAT_VERSION "1"

const char *state_path(const struct state *state, const char *subfolder, const char *key)
{
    return format("%s/%s/%s", state->folder, subfolder, digest_of(text_of(key)));
}

/*
 * Fails with -EPROTO if the file `format` has another version's number. A garbled one counts as
 * missing and is written anew, which is safe because each record names its own format too.
 */
static int check_format(const char *folder)
{
    struct text version;
    const int error = io_read_file(path_join(folder, "format"), LIMIT_INPUT_BYTES, &version);
    if (error < 0 || text_is(version = text_trim(version), FORMAT_VERSION))
        return error;
    const bool is_number = version.size > 0 && text_span(version, ASCII_DIGITS) == version.size;
    return is_number && version.data[0] != '0' ? -EPROTO : -ENOENT;
}

int state_open(const char *folder, struct state *state)
{
    state->folder = folder;
    /* An unreachable folder matters only to those who go on to use it. */
    return check_format(folder) == -EPROTO ? -EPROTO : process_pid_scope(&state->pid_scope);
}

int state_lock(const struct state *state, int *lock)
{
    const char *folder = state->folder;
    int error = check_format(folder) == -EPROTO ? -EPROTO : private_folder(folder);
    if (error == 0)
        error = private_lock(path_join(folder, "lock"), WAIT_FOR_EVER, lock);
    if (error < 0)
        return error;
    error = check_format(folder);
    return error == -ENOENT ? state_replace(state, path_join(folder, "format"),
                                            text_of(FORMAT_VERSION "\n"), SURVIVES_POWER_LOSS)
                            : error;
}

int state_replace(const struct state *state, const char *path, struct text content,
                  enum durability durability)
{
    const char *draft = path_join(state->folder, "draft");
    const int error = io_make_folders(path_parent(path));
    return error < 0 ? error : private_replace(path, draft, content, durability);
}

int state_save(const struct state *state, const char *path, struct text content)
{
    int *lock = arena_fd();
    int error = state_lock(state, lock);
    if (error == 0)
        error = state_replace(state, path, content, SURVIVES_CRASH);
    private_unlock(lock);
    return error;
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
