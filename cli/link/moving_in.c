#include "cli/link/moving_in.h"

#include "cli/link/links.h"
#include "core/clients/known_clients.h"
#include "core/link/move_in.h"

/* There may be many files of many megabytes, so the memory of each is given back. */
static bool move_file(const struct link_home *home, const struct found_file *file,
                      const struct found_file *original, const struct moving *moving)
{
    const struct arena_mark mark = arena_mark();
    struct client_config *config = client_config_open(home, file);
    const bool is_of_no_use = file->is_backup && config->file.fault.cause;
    config_move(config, original, moving);
    const bool is_changed = saved_is_changed(&config->file);
    const bool is_saved = is_of_no_use || links_save(config);
    if (is_saved && is_changed)
        say(moving->cleans ? "Taken out of %s." : "Linked %s.", links_label(home, file->path));
    const bool is_done = is_saved && config->remarks.count == 0;
    arena_rewind(mark);
    return is_done;
}

/* The original goes last, and only after its backups: it tells a second run what is left to do. */
static bool move_with_backups(const struct link_home *home, const found_list *found,
                              const struct found_file *original, const struct moving *moving)
{
    bool is_done = true;
    FOR_EACH(file, found)
        if (file->is_backup && file->client == original->client)
            is_done &= move_file(home, file, original, moving);
    return is_done && move_file(home, original, original, moving);
}

static bool has_moves(const struct found_file *file)
{
    FOR_EACH(server, &file->servers)
        if (is_to_move(server))
            return true;
    return false;
}

static bool has_linked_servers(const found_list *found, const struct client *client)
{
    FOR_EACH(file, found)
        FOR_EACH(server, &file->servers)
            if (file->client == client && (is_to_move(server) || server->is_ours))
                return true;
    return false;
}

bool move_in(const struct config_edit *config, const struct import_plan *plan,
             const found_list *found)
{
    struct link_home home = links_open(config->invocation, &config->state);
    if (!links_prepare(&home))
        return false;
    const struct moving moving = {plan->aim == AIM_CLEAN, config->result->inputs.profile.name,
                                  &plan->extractor};
    bool is_done = true;
    FOR_EACH(file, found)
        if (has_moves(file))
            is_done &= move_with_backups(&home, found, file, &moving);
    link_home_reload(&home);
    for (const struct client *const *client = clients; *client && is_done; client++) {
        const bool shares = plan->aim == AIM_LINK_AND_SHARE && has_linked_servers(found, *client);
        if (shares || moving.cleans || !has_linked_servers(found, *client))
            is_done &= links_update(&home, *client, shares ? UPDATE_ALL : UPDATE_CHANGES);
    }
    return is_done;
}
