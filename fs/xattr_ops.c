/*
 * Commands reach the secret cache as extended attributes of the root's ".keep". Those pass through
 * no page cache, and since none is listed, no backup finds them.
 */
#include <errno.h>
#include <stdlib.h>

#include "core/start/start_record.h"
#include "fs/handlers.h"

struct attribute {
    fuse_req_t request;
    const char *name; /* It is user.KEY.PID.START, where the last two name a run. */
    struct text value;
    size_t room;
};

static struct process_id split_name(const char *name, const char **key)
{
    struct text rest = text_of(name);
    text_skip(&rest, "user.");
    *key = text_string(text_take_until(&rest, '.'));
    const pid_t pid = (pid_t)strtol(text_string(text_take_until(&rest, '.')), NULL, 10);
    return (struct process_id){pid, strtoull(text_string(rest), NULL, 10)};
}

static int get(void *context)
{
    const struct attribute *attribute = context;
    if (strcmp(attribute->name, PROTOCOL_ATTRIBUTE) == 0 && attribute->room > 0) {
        fuse_reply_buf(attribute->request, &(char){PROTOCOL_VERSION}, 1);
        return 0;
    }
    struct secret_cache *secret_cache = &filesystem_of(attribute->request)->secrets.interface;
    const char *key;
    const struct process_id holder = split_name(attribute->name, &key);
    struct cached_secret outcome;
    if (!secret_cache->get(secret_cache, key, holder, &outcome))
        return -ENODATA;
    const struct text encoded = cached_secret_encode(&outcome);
    if (encoded.size > attribute->room)
        return -ERANGE;
    fuse_reply_buf(attribute->request, encoded.data, encoded.size);
    return 0;
}

/* An empty value forgets all keys with this prefix. */
static int set(void *context)
{
    const struct attribute *attribute = context;
    struct daemon_secret_cache *secrets = &filesystem_of(attribute->request)->secrets;
    const char *key;
    const struct process_id holder = split_name(attribute->name, &key);
    struct cached_secret outcome;
    if (cached_secret_decode(attribute->value, &outcome)) {
        secrets->interface.put(&secrets->interface, key, holder, &outcome);
    } else {
        filesystem_of(attribute->request)->wakeup.has_forgotten_secret = true;
        secret_cache_forget(secrets, key);
    }
    return 0;
}

static bool is_secret_attribute(fuse_req_t request, fuse_ino_t id, const char *name)
{
    return inode_from_id(request, id)->kind == INODE_XATTRS && is_from_owner(request) &&
           text_starts_with(text_of(name), "user.");
}

void handle_getxattr(fuse_req_t request, fuse_ino_t id, const char *name, size_t size)
{
    const int error = is_secret_attribute(request, id, name)
                          ? arena_run(get, &(struct attribute){request, name, .room = size})
                          : -ENOTSUP;
    if (error < 0)
        reply_result(request, error);
}

void handle_setxattr(fuse_req_t request, fuse_ino_t id, const char *name, const char *value,
                     size_t size, int flags)
{
    (void)flags;
    reply_result(request, is_secret_attribute(request, id, name)
                              ? arena_run(set, &(struct attribute){request, name, {value, size}})
                              : -ENOTSUP);
    /* libfuse keeps the buffer for its next request. */
    explicit_bzero((void *)value, size);
}
