/* The FUSE requests. Each that may allocate is served as a struct call, in an arena of its own. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/config/request.h"
#include "fs/filesystem.h"

/* A request's arguments. It uses only those that its kind has. */
struct call {
    /* It returns ANSWERED, or the result to answer with: 0 or a negative errno. */
    int (*handle)(const struct call *call);
    fuse_req_t request;
    struct inode *inode;
    const char *name;
    unsigned view_number;
    struct text data;
    size_t size;
    off_t offset;
    struct fuse_file_info *file;
    int access;
    bool wants_status; /* It is a GETATTR, and not a READ. */
};

enum { ANSWERED = 1 };

static int dispatch(void *context)
{
    const struct call *call = context;
    return call->handle(call);
}

static void serve(struct call call)
{
    const int result = arena_run(dispatch, &call);
    if (result != ANSWERED)
        fuse_reply_err(call.request, -result);
}

static atomic_uint detached_calls;

static void *serve_and_free(void *context)
{
    struct call *call = context;
    serve(*call);
    inode_release(call->inode, 1);
    free(call);
    detached_calls--;
    return NULL;
}

/* Serves a copy of the call in a new thread. Its name, data and file do not last that long. */
static bool serve_detached(const void *original)
{
    struct call *call = malloc(sizeof *call);
    if (!call)
        return false;
    *call = *(const struct call *)original;
    inode_hold(call->inode);
    detached_calls++;
    pthread_t thread;
    if (thread_start(&thread, serve_and_free, call) == 0) {
        pthread_detach(thread);
        return true;
    }
    detached_calls--;
    inode_release(call->inode, 1);
    free(call);
    return false;
}

void operations_finish(void)
{
    enum { PAUSE_MILLISECONDS = 10 };
    while (detached_calls > 0)
        clock_pause(PAUSE_MILLISECONDS);
}

/* A node id, like the handle of an open folder, is an inode's address. */
static struct inode *inode_of(uint64_t id)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return id == FUSE_ROOT_ID ? this_mount.root : (struct inode *)(uintptr_t)id;
}

static struct version *version_of(struct inode *file)
{
    return (struct version *)file;
}

static bool is_from_owner(fuse_req_t request)
{
    return fuse_req_ctx(request)->uid == this_mount.owner;
}

/*
 * One of our own threads comes here if a link among its inputs was pointed at the mount since the
 * render. Serving it could deadlock.
 */
static bool is_from_own_thread(fuse_req_t request)
{
    const pid_t caller = fuse_req_ctx(request)->pid;
    return caller > 0 && tgkill(this_mount.pid, caller, 0) == 0;
}

/* Attributes */

static const double for_ever = 1e9;

/* Each session_dir has a block of inode numbers. All versions of a file have the same number. */
enum {
    FIRST_SETTING_NUMBER = INODE_SESSION_DIR + VIEW_FOLDER_COUNT,
    FIRST_VIEW_NUMBER = FIRST_SETTING_NUMBER + SETTING_COUNT,
};

static const struct {
    mode_t mode;
    unsigned first_number;
    bool caches_entry;  /* The kernel need not look its name up again. */
    bool caches_status; /* The kernel need not ask for its attributes again. */
} kinds[] = {
    [INODE_ROOT] = {S_IFDIR | 0500, INODE_ROOT, true, true},
    [INODE_SESSIONS] = {S_IFDIR | 0700, INODE_SESSIONS, true, true},
    [INODE_PROCS] = {S_IFDIR | 0500, INODE_PROCS, true, true},
    [INODE_SELF] = {S_IFLNK | 0777, INODE_SELF, true, true},
    [INODE_XATTRS] = {S_IFDIR | 0700, INODE_XATTRS, true, true},
    /* A path through a session's folder costs no request. stat() does, and so sees it end. */
    [INODE_SESSION_DIR] = {S_IFDIR | 0700, INODE_SESSION_DIR, true, false},
    [INODE_VIEWS] = {S_IFDIR | 0500, INODE_SESSION_DIR, true, false},
    [INODE_GENERATED] = {S_IFREG | 0400, FIRST_VIEW_NUMBER, false, true},
    [INODE_SETTING] = {S_IFREG | 0600, FIRST_SETTING_NUMBER, false, true},
};

static bool is_file(const struct inode *inode)
{
    return S_ISREG(kinds[inode->kind].mode);
}

static struct stat inode_status(struct inode *inode)
{
    const struct session_dir *dir = inode->dir;
    const ino_t block = 1 + (dir ? dir->serial * (FIRST_VIEW_NUMBER + view_limit()) : 0);
    struct stat status = {
        .st_ino = block + kinds[inode->kind].first_number + inode->index,
        .st_mode = kinds[inode->kind].mode,
        .st_nlink = 1,
        .st_uid = this_mount.owner,
        .st_gid = this_mount.group,
        .st_size = is_file(inode) ? (off_t)version_of(inode)->content.size : 0,
        .st_mtim = is_file(inode) ? version_of(inode)->modified : this_mount.mounted,
    };
    if (dir && (dir->kind == DIR_OF_PROCESS || inode == this_mount.root))
        status.st_mode &= ~(mode_t)S_IWUSR;
    status.st_blocks = (status.st_size + S_BLKSIZE - 1) / S_BLKSIZE;
    status.st_atim = status.st_ctim = status.st_mtim;
    return status;
}

/* Gives the seconds for which the kernel may cache the inode's status. */
static double status_lifetime(struct inode *inode)
{
    const bool is_pending = is_file(inode) && version_of(inode)->is_pending;
    return kinds[inode->kind].caches_status && !is_pending ? for_ever : 0;
}

static int reply_status(const struct call *call, struct stat status)
{
    fuse_reply_attr(call->request, &status, status_lifetime(call->inode));
    return ANSWERED;
}

/* Answers a lookup, passing one reference on to the kernel. */
static int reply_entry(const struct call *call, struct inode *inode)
{
    const struct fuse_entry_param entry = {
        .ino = (uintptr_t)inode,
        .attr = inode_status(inode),
        .attr_timeout = status_lifetime(inode),
        .entry_timeout = kinds[inode->kind].caches_entry ? for_ever : 0,
    };
    if (fuse_reply_entry(call->request, &entry) != 0)
        inode_release(inode, 1);
    return ANSWERED;
}

static int reply_bytes(const struct call *call, struct text content)
{
    const struct text slice = text_slice(content, (size_t)call->offset, call->size);
    fuse_reply_buf(call->request, slice.data, slice.size);
    return ANSWERED;
}

/* For an ended session's folder, ESTALE makes the kernel drop its entry and look it up again. */
static bool is_stale_folder(const struct inode *inode)
{
    if (!inode->dir || inode == this_mount.root || is_file(inode) ||
        session_dir_exists(inode->dir->kind, inode->dir->name))
        return false;
    renders_drop_all(inode->dir);
    return true;
}

static int check_access(const struct call *call)
{
    const mode_t mode = inode_status(call->inode).st_mode;
    const bool is_writable = (mode & S_IWUSR) && is_from_owner(call->request);
    if (is_stale_folder(call->inode))
        return -ESTALE;
    return ((call->access & W_OK) && !is_writable) || ((call->access & X_OK) && !(mode & S_IXUSR))
               ? -EACCES
               : 0;
}

/* Settings */

/*
 * Makes a version with a setting's present value. Every lookup gets one of its own, so that no
 * reader sees another writer's truncation.
 */
static int setting_snapshot(struct inode file, struct version **version)
{
    struct session session;
    const int error = session_load(&this_mount.config.state, file.dir->name, &session);
    if (error < 0 && error != -EUCLEAN)
        return error;
    struct stat record = {0};
    stat(session_record_path(&this_mount.config.state, file.dir->name), &record);
    *version = version_new(
        file,
        text_of(error < 0 ? "damaged" : settings_file_content(&session.settings, file.index)));
    (*version)->has_failed = error < 0;
    (*version)->modified = record.st_mtim;
    return 0;
}

static bool may_write(fuse_req_t request, const struct inode *inode)
{
    return inode->kind == INODE_SETTING && is_from_owner(request);
}

/* An append's offset is the size at open, which another writer may have changed since. */
static int apply_write(struct session *session, const void *context)
{
    const struct call *call = context;
    const char *value = session->settings.value[call->inode->index];
    size_t offset = (size_t)call->offset;
    if (call->file->flags & O_APPEND)
        offset = version_of(call->inode)->ends_mid_line && value ? strlen(value) : SIZE_MAX;
    return settings_write(&session->settings, call->inode->index, offset, call->data);
}

static int write_setting(const struct call *call)
{
    struct version *opened = version_of(call->inode);
    /* Even a refused write has passed through the kernel's pages. */
    opened->was_written = true;
    if (!may_write(call->request, call->inode) || call->file->writepage)
        return -EACCES;
    const int error =
        session_update(&this_mount.config.state, call->inode->dir->name, apply_write, call);
    if (error < 0)
        return error;
    opened->ends_mid_line = !text_ends_with(call->data, "\n");
    fuse_reply_write(call->request, call->data.size);
    return ANSWERED;
}

/* Names */

struct folder_entry {
    const char *name;
    struct inode inode;
};

typedef VECTOR(struct folder_entry) folder_entries;

/* All that a folder holds, other than generated files and the folders of sessions. */
static folder_entries fixed_entries(const struct inode *folder)
{
    static struct folder_entry in_root[] = {{"procs", {INODE_PROCS}},
                                            {"self", {INODE_SELF}},
                                            {"sessions", {INODE_SESSIONS}},
                                            {DAEMON_FOLDER, {INODE_XATTRS}}};
    if (!folder->dir || folder->index != IN_SESSION)
        return (folder_entries){in_root, folder->kind == INODE_ROOT ? COUNT_OF(in_root) : 0};
    const bool is_confined = this_mount.config.only_session != NULL;
    folder_entries entries = {0};
    /* A sandbox cannot run `exec`, so it gets no launch files. */
    for (enum view_folder index = 0; index < VIEW_FOLDER_COUNT; index++)
        if (index == IN_CLIENTS || (index == IN_LAUNCH && !is_confined))
            *VECTOR_ADD(&entries) =
                (struct folder_entry){view_folder_name(index), folder->dir->folders[index]};
    if (folder->dir->kind == DIR_OF_SESSION && !is_confined)
        for (enum setting index = 0; index < SETTING_COUNT; index++)
            *VECTOR_ADD(&entries) =
                (struct folder_entry){setting_name(index), {INODE_SETTING, index, folder->dir}};
    return entries;
}

static int reply_fixed_entry(const struct call *call, struct inode *inode)
{
    if (inode->kind != INODE_SETTING)
        return reply_entry(call,
                           inode->dir ? inode_hold(&inode->dir->folders[inode->index]) : inode);
    struct version *version = NULL;
    const int error = setting_snapshot(*inode, &version);
    return version ? reply_entry(call, &version->inode) : error;
}

/*
 * This is the one request that touches the user's files, so it runs under the watchdog. If it gets
 * stuck, another thread repeats it. That attempt fails at once on the stuck path, and so can name
 * it in a finding.
 */
static int look_up_generated(const struct call *call)
{
    const struct inode file = {INODE_GENERATED, call->view_number, call->inode->dir};
    struct version *version = NULL;
    /* Once another thread has answered, the kernel no longer holds the folder for us. */
    inode_hold(call->inode);
    watchdog_begin(serve_detached, call);
    const int error = render_current_version(file, &version);
    const bool is_ours = watchdog_end();
    inode_release(call->inode, 1);
    if (is_ours)
        return version ? reply_entry(call, &version->inode) : error;
    version_release(version);
    return ANSWERED;
}

static int look_up_session_dir(const struct call *call, enum dir_kind kind)
{
    if (!session_dir_exists(kind, call->name))
        return -ENOENT;
    struct session_dir *dir = session_dir_get(kind, call->name);
    request_maintenance();
    return reply_entry(call, &dir->folders[IN_SESSION]);
}

static int look_up(const struct call *call)
{
    struct inode *folder = call->inode;
    const bool shows_process =
        folder->kind == INODE_PROCS || (folder->dir && folder->dir->kind == DIR_OF_PROCESS);
    if (is_from_own_thread(call->request))
        return -EDEADLK;
    if (shows_process && !is_from_owner(call->request))
        return -EACCES;
    if (folder->kind == INODE_PROCS || folder->kind == INODE_SESSIONS)
        return look_up_session_dir(call, shows_process ? DIR_OF_PROCESS : DIR_OF_SESSION);

    const struct view view = folder->dir ? view_named(folder->index, call->name) : (struct view){0};
    if (view.name && invalidator_is_child(fuse_req_ctx(call->request)->pid)) {
        struct version *old =
            invalidator_expected((struct inode){INODE_GENERATED, view.number, folder->dir});
        return old ? reply_entry(call, &old->inode) : -ENOENT;
    }
    if (view.name)
        return look_up_generated(
            &(struct call){look_up_generated, call->request, folder, .view_number = view.number});
    const folder_entries entries = fixed_entries(folder);
    FOR_EACH(entry, &entries)
        if (strcmp(entry->name, call->name) == 0)
            return reply_fixed_entry(call, &entry->inode);
    return -ENOENT;
}

static int read_self(const struct call *call)
{
    struct reader reader;
    const pid_t thread = fuse_req_ctx(call->request)->pid;
    const int error = is_from_own_thread(call->request) ? -EDEADLK
                      : is_from_owner(call->request)    ? reader_identify(thread, &reader)
                                                        : reader_inspect(thread, &reader);
    if (error < 0)
        return error == -ESRCH ? -ENOENT : error;
    const char *id = reader_session(&reader, &this_mount.config.state);
    fuse_reply_readlink(call->request,
                        id ? format("sessions/%s", id) : format("procs/%d", reader.pid));
    return ANSWERED;
}

static bool may_change_sessions(const struct call *call)
{
    return call->inode->kind == INODE_SESSIONS && is_from_owner(call->request);
}

static void retire_folder(const char *id)
{
    struct session_dir *dir = session_dir_get(DIR_OF_SESSION, id);
    session_dir_retire(dir);
    renders_drop_all(dir);
    inode_release(&dir->folders[IN_SESSION], 1);
}

static int make_session(const struct call *call)
{
    const int error = may_change_sessions(call) ? session_create(&this_mount.config.state,
                                                                 call->name, &(struct session){0})
                                                : -EACCES;
    if (error < 0)
        return error;
    retire_folder(call->name);
    return look_up(call);
}

static int remove_session(const struct call *call)
{
    const int error =
        may_change_sessions(call) ? session_remove(&this_mount.config.state, call->name) : -EACCES;
    if (error == 0)
        retire_folder(call->name);
    return error;
}

static void list(const struct call *call, struct buffer *listing, const char *name, mode_t mode)
{
    /* The real number is only known after a lookup; this is what libfuse gives in that case. */
    const struct stat status = {.st_ino = UINT32_MAX, .st_mode = mode};
    const size_t size = fuse_add_direntry(call->request, NULL, 0, name, NULL, 0);
    buffer_reserve(listing, size);
    listing->size += fuse_add_direntry(call->request, listing->data + listing->size, size, name,
                                       &status, (off_t)(listing->size + size));
}

/* A listing is taken whole when the folder is opened, so no entry is skipped or repeated. */
static int open_folder(const struct call *call)
{
    const struct inode *folder = call->inode;
    if (folder->dir && !session_dir_exists(folder->dir->kind, folder->dir->name))
        return -ENOENT;
    string_list folders = string_list_of(NAMES(".", ".."));
    const int error =
        folder->kind == INODE_SESSIONS ? sessions_list(&this_mount.config.state, &folders) : 0;
    if (error < 0)
        return error;
    struct buffer bytes = {0};
    FOR_EACH(name, &folders)
        list(call, &bytes, *name, S_IFDIR);
    for (unsigned number = 0; folder->dir && number < view_limit(); number++) {
        const struct view view = view_numbered(number);
        if (view_is_listed_in(&view, folder->index))
            list(call, &bytes, view.name, S_IFREG);
    }
    const folder_entries entries = fixed_entries(folder);
    FOR_EACH(entry, &entries)
        if (entry->inode.kind != INODE_XATTRS)
            list(call, &bytes, entry->name, kinds[entry->inode.kind].mode);
    struct version *listing = version_new((struct inode){INODE_LISTING}, buffer_text(&bytes));
    call->file->fh = (uintptr_t)listing;
    if (fuse_reply_open(call->request, call->file) != 0)
        version_release(listing);
    return ANSWERED;
}

/*
 * Reading a file's bytes and size.
 *
 * A lookup cannot tell `ls -l` from `cat`, so it never fetches a secret. A file that needs one is
 * pending: it looks empty, as those in /proc do, until it is read. A new thread then fetches, so
 * that a slow manager ties up none of libfuse's.
 */

/* Answers with what the version shows. Whoever wrote a setting reads back its new value. */
static int show(const struct call *call)
{
    struct version *opened = version_of(call->inode), *fetched = opened->fetched, *shown = NULL;
    if (opened->inode.kind == INODE_SETTING && opened->was_written)
        setting_snapshot(opened->inode, &shown);
    /* The reply lets the kernel forget the version, so we need a reference of our own. */
    if (!shown)
        shown = version_hold(fetched ? fetched : opened);
    const int result = call->wants_status  ? reply_status(call, inode_status(&shown->inode))
                       : shown->has_failed ? -EIO
                                           : reply_bytes(call, shown->content);
    version_release(shown);
    return result;
}

static int fetch_and_show(const struct call *call)
{
    struct version *fetched = NULL;
    watchdog_begin(NULL, NULL);
    const int error = render_anew(*call->inode, WITH_FETCHING, &fetched);
    watchdog_end();
    if (error < 0)
        return error;
    /* If two reads have fetched at once, the first one wins, so that both get the same bytes. */
    if (!atomic_compare_exchange_strong(&version_of(call->inode)->fetched, &(struct version *){0},
                                        fetched))
        version_release(fetched);
    return show(call);
}

static int read_file(const struct call *call)
{
    if (!version_of(call->inode)->is_pending || version_of(call->inode)->fetched)
        return show(call);
    struct call later = *call;
    later.handle = fetch_and_show;
    return serve_detached(&later) ? ANSWERED : -ENOMEM;
}

static int get_status(const struct call *call)
{
    /* The kernel names the open file only when it is about to read. */
    if (is_file(call->inode))
        return call->file ? read_file(call) : show(call);
    return is_stale_folder(call->inode) ? -ESTALE : reply_status(call, inode_status(call->inode));
}

/*
 * Commands reach the secret cache as extended attributes of DAEMON_FOLDER. Those pass through no
 * page cache, and since none is listed, no backup finds them.
 */
static bool is_our_attribute(const struct call *call)
{
    return call->inode->kind == INODE_XATTRS && is_from_owner(call->request) &&
           starts_with(call->name, "user.");
}

static int get_attribute(const struct call *call)
{
    struct text value;
    const int error =
        is_our_attribute(call) ? attribute_get(call->name, call->size, &value) : -ENOTSUP;
    return error < 0 ? error : reply_bytes(call, value);
}

static int set_attribute(const struct call *call)
{
    return is_our_attribute(call) ? attribute_set(call->name, call->data) : -ENOTSUP;
}

/* libfuse's callbacks */

static void on_init(void *unused, struct fuse_conn_info *connection)
{
    (void)unused;
    /*
     * An inode never changes, so its pages need no checking; and with no OPEN request, a truncation
     * must come as one of its own.
     */
    connection->want &= ~(unsigned)(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_ATOMIC_O_TRUNC);
}

static void on_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    serve((struct call){look_up, request, inode_of(parent), name});
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t count)
{
    if (id != FUSE_ROOT_ID)
        inode_release(inode_of(id), count);
    fuse_reply_none(request);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    serve((struct call){get_status, request, inode_of(id), .file = file, .wants_status = true});
}

/* Truncating a setting changes nothing by itself: the write that follows replaces the value. */
static void on_setattr(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int changes,
                       struct fuse_file_info *file)
{
    (void)file;
    struct inode *inode = inode_of(id);
    struct stat status = inode_status(inode);
    if (invalidator_is_child(fuse_req_ctx(request)->pid)) {
        /* With no link left, the old version looks as if a rename had replaced it. */
        invalidator_advance();
        status.st_nlink = 0;
    } else if (!may_write(request, inode) ||
               changes & (FUSE_SET_ATTR_MODE | FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID)) {
        fuse_reply_err(request, may_write(request, inode) ? EPERM : EACCES);
        return;
    } else if (changes & FUSE_SET_ATTR_SIZE) {
        status.st_size = wanted->st_size;
    }
    fuse_reply_attr(request, &status, status_lifetime(inode));
}

static void on_access(fuse_req_t request, fuse_ino_t id, int wanted)
{
    serve((struct call){check_access, request, inode_of(id), .access = wanted});
}

/* `self` is the only link. */
static void on_readlink(fuse_req_t request, fuse_ino_t id)
{
    serve((struct call){read_self, request, inode_of(id)});
}

/* ENOSYS tells the kernel never to send OPEN or RELEASE again: two round trips saved. */
static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)id, (void)file;
    fuse_reply_err(request, ENOSYS);
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                    struct fuse_file_info *file)
{
    serve((struct call){read_file, request, inode_of(id), .size = size, .offset = offset,
                        .file = file});
}

static void on_write(fuse_req_t request, fuse_ino_t id, const char *data, size_t size, off_t offset,
                     struct fuse_file_info *file)
{
    serve((struct call){write_setting, request, inode_of(id), .data = {data, size},
                        .offset = offset, .file = file});
}

static void on_getxattr(fuse_req_t request, fuse_ino_t id, const char *name, size_t size)
{
    serve((struct call){get_attribute, request, inode_of(id), name, .size = size});
}

static void on_setxattr(fuse_req_t request, fuse_ino_t id, const char *name, const char *value,
                        size_t size, int flags)
{
    (void)flags;
    serve((struct call){set_attribute, request, inode_of(id), name, .data = {value, size}});
    /* libfuse keeps the buffer for its next request. */
    explicit_bzero((void *)value, size);
}

static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    serve((struct call){open_folder, request, inode_of(id), .file = file});
}

/* The kernel asks again for an entry that is cut short. */
static void on_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                       struct fuse_file_info *file)
{
    (void)id;
    serve((struct call){show, request, inode_of(file->fh), .size = size, .offset = offset});
}

static void on_releasedir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)id;
    inode_release(inode_of(file->fh), 1);
    fuse_reply_err(request, 0);
}

static void on_mkdir(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
    (void)mode;
    serve((struct call){make_session, request, inode_of(parent), name});
}

static void on_rmdir(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    serve((struct call){remove_session, request, inode_of(parent), name});
}

/* Without handlers, these would fail as "Function not implemented". */

static void refuse_unlink(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    (void)parent, (void)name;
    fuse_reply_err(request, EACCES);
}

static void refuse_mknod(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                         dev_t device)
{
    (void)mode, (void)device;
    refuse_unlink(request, parent, name);
}

static void refuse_symlink(fuse_req_t request, const char *target, fuse_ino_t parent,
                           const char *name)
{
    (void)target;
    refuse_unlink(request, parent, name);
}

static void refuse_link(fuse_req_t request, fuse_ino_t id, fuse_ino_t parent, const char *name)
{
    (void)id;
    refuse_unlink(request, parent, name);
}

static void refuse_rename(fuse_req_t request, fuse_ino_t parent, const char *name,
                          fuse_ino_t new_parent, const char *new_name, unsigned flags)
{
    (void)new_parent, (void)new_name, (void)flags;
    refuse_unlink(request, parent, name);
}

const struct fuse_lowlevel_ops filesystem_operations = {
    .init = on_init,
    .lookup = on_lookup,
    .forget = on_forget,
    .getattr = on_getattr,
    .setattr = on_setattr,
    .access = on_access,
    .readlink = on_readlink,
    .open = on_open,
    .read = on_read,
    .write = on_write,
    .getxattr = on_getxattr,
    .setxattr = on_setxattr,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .releasedir = on_releasedir,
    .mkdir = on_mkdir,
    .rmdir = on_rmdir,
    .mknod = refuse_mknod,
    .unlink = refuse_unlink,
    .symlink = refuse_symlink,
    .link = refuse_link,
    .rename = refuse_rename,
};
