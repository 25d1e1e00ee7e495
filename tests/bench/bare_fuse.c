/*
 * Usage: bare_fuse FILE DIR. Serves FILE's bytes as DIR/file, at one LOOKUP for each open: the
 * least that any FUSE file costs if it is to be checked for freshness.
 */
#include <errno.h>
#include <fuse_lowlevel.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FILE_ID = 2, FOR_EVER = 1000000000 };

static char content[1 << 16];
static size_t content_size;

static struct stat status_of(fuse_ino_t id)
{
    return (struct stat){.st_ino = id,
                         .st_mode = id == FILE_ID ? S_IFREG | 0400 : S_IFDIR | 0500,
                         .st_nlink = 1,
                         .st_uid = getuid(),
                         .st_size = (off_t)content_size};
}

static void handle_init(void *context, struct fuse_conn_info *connection)
{
    (void)context;
    connection->want &= ~(unsigned)FUSE_CAP_AUTO_INVAL_DATA;
}

static void handle_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    (void)parent;
    if (strcmp(name, "file") == 0)
        fuse_reply_entry(request, &(struct fuse_entry_param){.ino = FILE_ID,
                                                             .attr = status_of(FILE_ID),
                                                             .attr_timeout = FOR_EVER});
    else
        fuse_reply_err(request, ENOENT);
}

static void handle_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)file;
    const struct stat status = status_of(id);
    fuse_reply_attr(request, &status, FOR_EVER);
}

static void handle_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)id, (void)file;
    fuse_reply_err(request, ENOSYS);
}

static void handle_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                        struct fuse_file_info *file)
{
    (void)id, (void)file;
    const size_t start = (size_t)offset < content_size ? (size_t)offset : content_size;
    fuse_reply_buf(request, content + start,
                   size < content_size - start ? size : content_size - start);
}

int main(int count, char **words)
{
    static const struct fuse_lowlevel_ops operations = {
        .init = handle_init,
        .lookup = handle_lookup,
        .getattr = handle_getattr,
        .open = handle_open,
        .read = handle_read,
    };
    FILE *file = count == 3 ? fopen(words[1], "re") : NULL;
    if (!file)
        return 2;
    content_size = fread(content, 1, sizeof content, file);
    fclose(file);

    struct fuse_args arguments = FUSE_ARGS_INIT(1, words);
    struct fuse_session *session =
        fuse_session_new(&arguments, &operations, sizeof operations, NULL);
    if (!session || fuse_set_signal_handlers(session) != 0 ||
        fuse_session_mount(session, words[2]) != 0)
        return 1;
    fuse_session_loop(session);
    fuse_session_unmount(session);
    fuse_session_destroy(session);
    fuse_opt_free_args(&arguments);
    return 0;
}
