#include "core/state/mount_record.h"

#include "core/base/digest.h"
#include "core/base/limits.h"
#include "core/state/sessions.h"
#include "core/system/io.h"

/* The FUSE options and the home, each ending in NUL, and then a session's record whose owner is the
 * daemon. */

static const char *record_path(const struct state *state, const char *folder)
{
    return format("%s/mounts/%s", state->folder, digest_of(text_of(folder)));
}

struct mount_record mount_record_load(const struct state *state, const char *folder)
{
    struct mount_record record = {0};
    struct text content = text_of("");
    io_read_file(record_path(state, folder), LIMIT_INPUT_BYTES, &content);
    const struct text options = text_take_until(&content, '\0');
    const struct text user_home = text_take_until(&content, '\0');
    struct session session;
    if (session_decode(content, &session) < 0)
        return record;
    if (options.size > 0)
        string_list_add(&record.fuse_options, text_string(options));
    record.settings = session.settings;
    record.user_home = text_string(user_home);
    record.daemon = session.owner;
    return record;
}

int mount_record_save(const struct state *state, const char *folder,
                      const struct mount_record *record)
{
    struct buffer content = {0};
    for (const char *const *field = NAMES(join(&record->fuse_options, ","), record->user_home);
         *field; field++)
        buffer_add(&content, (struct text){*field, strlen(*field) + 1});
    buffer_add(&content, session_encode(&(struct session){record->settings, record->daemon,
                                                          .pid_scope = state->pid_scope}));
    return state_save(state, record_path(state, folder), buffer_text(&content));
}

void mount_record_remove(const struct state *state, const char *folder)
{
    io_remove(record_path(state, folder));
}
