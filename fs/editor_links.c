#include "fs/editor_links.h"

#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/system/io.h"

struct renewal {
    const struct mount_config *config;
    const char *id; /* NULL stands for all sessions and clients. */
    const struct client *client;
    struct guard *guard;
};

static void renew(const struct renewal *renewal, const char *id, const struct client *client)
{
    struct session session;
    if (!client->linked_file || session_load(&renewal->config->state, id, &session) < 0 ||
        !session.settings.value[SETTING_CWD])
        return;
    const char *link = path_join(session.settings.value[SETTING_CWD], client->linked_file);
    const char *ending = format("/sessions/%s/launch/%s", id, client->format.file_name);
    const char *target = "";
    if (guard_enter(renewal->guard, link) < 0)
        return;
    if (io_read_link(link, &target) == 0 && text_ends_with(text_of(target), ending))
        io_replace_link(link, target);
    guard_leave(renewal->guard);
}

static int renew_in_arena(void *context)
{
    const struct renewal *renewal = context;
    if (renewal->id) {
        renew(renewal, renewal->id, renewal->client);
        return 0;
    }
    const string_list records =
        io_glob(renewal->config->state.folder, "sessions/" LINK_SESSION_PREFIX "*");
    FOR_EACH(record, &records)
        for (const struct client *const *client = clients; *client; client++)
            renew(renewal, text_string(path_basename(*record)), *client);
    return 0;
}

void editor_link_renew(struct filesystem *filesystem, const struct version *replaced,
                       struct guard *guard)
{
    const struct view view = version_view(replaced);
    const char *id = replaced->inode.dir->name;
    if (view.kind->is_launch_file && view.kind->is_public &&
        text_starts_with(text_of(id), LINK_SESSION_PREFIX))
        arena_run(renew_in_arena, &(struct renewal){filesystem->config, id, view.client, guard});
}

void editor_links_renew_all(struct filesystem *filesystem, struct guard *guard)
{
    if (!filesystem->config->only_session)
        arena_run(renew_in_arena, &(struct renewal){filesystem->config, .guard = guard});
}
