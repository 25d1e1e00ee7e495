#include "cli/link/project_link.h"

#include <errno.h>
#include <unistd.h>

#include "cli/mounting.h"
#include "core/base/digest.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/edit/saved.h"
#include "core/state/checkout.h"
#include "core/system/io.h"
#include "core/system/user_file.h"

static const char *as_id_character(struct text text, size_t index)
{
    return text_span((struct text){text.data + index, 1}, ASCII_WORD "-.") ? NULL : "_";
}

bool leads_to_a_session(const char *path)
{
    const char *target = "";
    io_read_link(path, &target);
    const char *session = path_parent(path_parent(target));
    return text_is(path_basename(path_parent(target)), "launch") &&
           text_starts_with(path_basename(session), LINK_SESSION_PREFIX) &&
           text_is(path_basename(path_parent(session)), "sessions");
}

static void add_links_in(const struct state *state, const char *folder, project_link_list *links)
{
    for (const struct client *const *client = clients; *client; client++)
        if ((*client)->linked_file && leads_to_a_session(path_join(folder, (*client)->linked_file)))
            *VECTOR_ADD(links) = project_link_in(state, *client, folder);
}

/* Adds the link to git's info/exclude, so that it is never committed, or takes it out again. */
static void set_excluded(const struct project_link *link, bool is_excluded)
{
    struct files files = {0};
    const struct checkout checkout = checkout_around(link->folder, &files);
    const char *git =
        checkout.family ? path_parent(checkout.family) : path_join(checkout.main, ".git");
    if (!files_is_folder(&files, git))
        return;
    const char *line = backslashed(link->path + strlen(checkout.root), "*?[\\");
    /* Another project of this repository may be linked at the same moment. Rewinding unlocks. */
    const struct arena_mark mark = arena_mark();
    user_folder_lock(path_join(git, "info"));
    struct saved_file file = saved_open(path_join(git, "info/exclude"));
    struct text found = {0};
    for (struct text rest = file.plain; rest.size > 0 && !found.data;) {
        const struct text candidate = text_take_until(&rest, '\n');
        found = text_is(candidate, line) ? candidate : found;
    }
    const bool is_mid_line = file.plain.size > 0 && !text_ends_with(file.plain, "\n");
    if (is_excluded && !found.data)
        saved_splice(&file, (struct text){text_end(file.plain), 0},
                     format("%s%s\n", is_mid_line ? "\n" : "", line));
    else if (!is_excluded && found.data)
        saved_splice(&file, saved_whole_lines(&file, found), "");
    die_of_file(file.path, saved_write(&file));
    arena_rewind(mark);
}

void project_link_make(const struct invocation *invocation, const struct project_link *link)
{
    if (lstat(link->path, &(struct stat){0}) == 0 && !leads_to_a_session(link->path))
        die("%s exists, and is left as it is; `mcpconf import %s` takes its servers, "
            "and then you can move it away",
            link->path, path_quoted(link->path));
    const char *mount = default_mount_folder(invocation);
    automount(invocation, mount);
    struct session session = {0};
    int error = settings_set(&session.settings, SETTING_CWD, text_of(link->folder));
    if (error == 0)
        error = session_create(link->state, link->id, &session);
    if (error < 0 && error != -EEXIST)
        arena_abandon((int)complain_of_session(link->state, link->id, error));
    set_excluded(link, true);
    error = io_replace_link(link->path, format("%s/launch/%s", session_folder(mount, link->id),
                                               link->client->format.file_name));
    if (error < 0)
        die("cannot make the link %s: %s", link->path, strerror(-error));
    say("%s now leads to the session %s. Add servers with `mcpconf add`, not in the editor.",
        link->path, link->id);
    say("To have the mount back after a reboot, run once: mcpconf unmount; systemctl --user enable "
        "--now mcpconf");
}

void project_link_remove(const struct project_link *link)
{
    if (!leads_to_a_session(link->path))
        die("%s is no link of mcpconf's, and is left as it is", link->path);
    const int error = io_remove(link->path);
    if (error < 0)
        die("cannot remove %s: %s", link->path, strerror(-error));
    rmdir(path_parent(link->path));
    project_link_list others = {0};
    add_links_in(link->state, link->folder, &others);
    if (others.count == 0)
        session_remove(link->state, link->id);
    say("Removed %s.", link->path);
    set_excluded(link, false);
}

struct project_link project_link_in(const struct state *state, const struct client *client,
                                    const char *folder)
{
    const char *name = text_string(text_escaped(path_basename(folder), as_id_character));
    const char *id = format(LINK_SESSION_PREFIX "%.40s-%s", name, short_digest(folder, 8));
    return (struct project_link){client, folder, id, path_join(folder, client->linked_file), state};
}

project_link_list project_links(const struct state *state)
{
    project_link_list links = {0};
    string_list ids = {0};
    sessions_list(state, &ids);
    FOR_EACH(id, &ids) {
        struct session session;
        if (text_starts_with(text_of(*id), LINK_SESSION_PREFIX) &&
            session_load(state, *id, &session) == 0 && session.settings.value[SETTING_CWD])
            add_links_in(state, session.settings.value[SETTING_CWD], &links);
    }
    return links;
}
