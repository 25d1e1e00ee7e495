/* The requests that go to the session store: mkdir, rmdir, and the settings' files. */
#include <errno.h>

#include "fs/handlers.h"

struct operation {
    struct filesystem *filesystem;
    const char *id;
    struct session_dir *dir;
    enum setting setting;
    struct version *version;
    struct text written;
    size_t offset;
    bool continues_line;
};

static const struct state *state_of(const struct operation *operation)
{
    return &operation->filesystem->config->state;
}

static int create_session(void *context)
{
    const struct operation *operation = context;
    return session_create(state_of(operation), operation->id, &(struct session){0});
}

static int remove_session(void *context)
{
    const struct operation *operation = context;
    return session_remove(state_of(operation), operation->id);
}

static int change_sessions(fuse_req_t request, fuse_ino_t parent, const char *id,
                           int (*change)(void *context))
{
    if (inode_from_id(request, parent)->kind != INODE_SESSIONS || !is_from_owner(request))
        return -EACCES;
    struct filesystem *filesystem = filesystem_of(request);
    const int error = arena_run(change, &(struct operation){filesystem, id});
    if (error == 0)
        session_dir_retire(&filesystem->inodes, DIR_OF_SESSION, id);
    return error;
}

void handle_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
    (void)mode;
    struct filesystem *filesystem = filesystem_of(request);
    const int error = change_sessions(request, parent, name, create_session);
    if (error < 0) {
        reply_result(request, error);
        return;
    }
    struct session_dir *dir = session_dir_get(&filesystem->inodes, DIR_OF_SESSION, name);
    reply_entry(request, dir ? &dir->folders[IN_SESSION] : NULL);
    request_maintenance(filesystem, false);
}

void handle_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    reply_result(request, change_sessions(request, parent, name, remove_session));
}

bool has_settings(const struct filesystem *filesystem, const struct inode *folder)
{
    return folder->kind == INODE_SESSION_DIR && folder->dir->kind == DIR_OF_SESSION &&
           !filesystem->config->only_session;
}

static int take_snapshot(void *context)
{
    struct operation *operation = context;
    struct session session;
    const int error = session_load(state_of(operation), operation->id, &session);
    if (error < 0 && error != -EUCLEAN)
        return error;
    struct stat record = {0};
    stat(session_record_path(state_of(operation), operation->id), &record);
    const char *content =
        error < 0 ? "damaged" : settings_file_content(&session.settings, operation->setting);
    struct version *version =
        version_new(&operation->filesystem->inodes, (struct inode){INODE_SETTING, operation->dir},
                    operation->setting, text_of(content));
    if (!version)
        return -ENOMEM;
    version->has_failed = error < 0;
    version->modified = record.st_mtim;
    operation->version = version;
    return 0;
}

/* Every lookup gets an inode of its own, so one writer's truncation is seen by no reader. */
int setting_snapshot(struct filesystem *filesystem, struct session_dir *dir, enum setting setting,
                     struct version **version)
{
    struct operation operation = {filesystem, dir->name, dir, setting};
    const int error = arena_run(take_snapshot, &operation);
    if (error == 0)
        *version = operation.version;
    return error;
}

static int apply_write(struct session *session, const void *context)
{
    const struct operation *operation = context;
    const char *value = session->settings.value[operation->setting];
    const size_t offset = operation->continues_line && value ? strlen(value) : operation->offset;
    return settings_write(&session->settings, operation->setting, offset, operation->written);
}

static int write_setting(void *context)
{
    const struct operation *operation = context;
    return session_update(state_of(operation), operation->id, apply_write, operation);
}

int setting_write(struct filesystem *filesystem, struct version *opened, struct text written,
                  off_t offset, bool appends)
{
    /* An append's offset is the size at open, which another writer may have changed since. */
    struct operation operation = {
        .filesystem = filesystem,
        .id = opened->inode.dir->name,
        .setting = opened->index,
        .written = written,
        .offset = appends ? SIZE_MAX : (size_t)offset,
        .continues_line = appends && opened->ends_mid_line,
    };
    const int error = arena_run(write_setting, &operation);
    if (error == 0)
        opened->ends_mid_line = !text_ends_with(written, "\n");
    return error;
}
