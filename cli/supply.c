#include "cli/supply.h"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cli/places.h"
#include "core/base/path.h"

/* fs/xattr_ops.c is the other end. */
struct remote_cache {
    struct secret_cache cache;
    const struct invocation *invocation;
    const struct state *state;
    const char *path; /* found at first use; empty if there is no daemon */
};

static const char *path_of(struct secret_cache *cache)
{
    struct remote_cache *own = (struct remote_cache *)cache;
    if (!own->path) {
        const struct mount *mount = live_mount(own->invocation, own->state);
        own->path = mount ? path_join(mount->folder, ".keep") : "";
    }
    return own->path;
}

static const char *attribute_name(const char *key, struct process_id run)
{
    return format("user.%s.%d.%llu", key, run.pid, run.started);
}

static bool get(struct secret_cache *cache, const char *key, struct process_id run,
                struct cached_secret *cached)
{
    char *room = arena_alloc(XATTR_SIZE_MAX);
    const ssize_t size = getxattr(path_of(cache), attribute_name(key, run), room, XATTR_SIZE_MAX);
    return size > 0 && cached_secret_decode((struct text){room, (size_t)size}, cached);
}

static void put(struct secret_cache *cache, const char *key, struct process_id run,
                const struct cached_secret *cached)
{
    const struct text encoded = cached_secret_encode(cached);
    setxattr(path_of(cache), attribute_name(key, run), encoded.data, encoded.size, 0);
}

struct fetch_options fetch_options_for(const struct invocation *invocation,
                                       const struct state *state, enum prompting prompting)
{
    const struct remote_cache cache = {{get, put}, invocation, state};
    return (struct fetch_options){
        .cache = arena_copy(&cache, sizeof cache),
        .may_fetch = true,
        .has_terminal = prompting == MAY_PROMPT && has_terminal(),
        .lock_folder = state_fetch_locks(state),
    };
}

void forget_secrets(const struct state *state, const char *profile_folder, const char *name)
{
    mount_list mounts = {0};
    mounts_list(&mounts);
    const char *attribute =
        attribute_name(cache_key_prefix(profile_folder, name), (struct process_id){0});
    FOR_EACH(mount, &mounts)
        if (mount_serves(mount, state))
            setxattr(path_join(mount->folder, ".keep"), attribute, "", 0, 0);
}
