/* A desktop editor is one process for all its windows, so each project gets a session of its own.
 */
#include <errno.h>
#include <unistd.h>

#include "cli/automount.h"
#include "cli/commands/table.h"
#include "cli/edit/config_edit.h"
#include "core/base/digest.h"
#include "core/base/path.h"
#include "core/clients/table.h"
#include "core/files/checkout.h"
#include "core/system/io.h"

static struct {
    bool remove;
} options;

struct project_link {
    const struct client *client;
    const char *folder;
    const char *id;
    const char *path;
    struct state state;
};

static const char *as_id_character(struct text text, size_t index)
{
    return text_span((struct text){text.data + index, 1}, ASCII_WORD "-.") ? NULL : "_";
}

static const char *session_id_of(const char *folder)
{
    const char *name = text_string(text_escaped(path_basename(folder), as_id_character));
    return format(LINK_SESSION_PREFIX "%.40s-%.8s", name, digest_of(text_of(folder)));
}

/* Of a link into any session, so that one made by hand is taken over. */
static bool leads_to_a_session(const char *path)
{
    const char *target = "";
    io_read_link(path, &target);
    const char *folder = path_parent(target);
    if (is_one_of(text_string(path_basename(folder)), NAMES("launch", "clients")))
        folder = path_parent(folder);
    return text_is(path_basename(path_parent(folder)), "sessions");
}

static const char *escape_for_git(struct text text, size_t index)
{
    return strchr("*?[\\", text.data[index]) ? format("\\%c", text.data[index]) : NULL;
}

static enum exit_status set_excluded(const struct project_link *link, bool is_excluded)
{
    struct files files = {0};
    const struct checkout checkout = checkout_around(link->folder, &files);
    const char *git =
        checkout.family ? path_parent(checkout.family) : path_join(checkout.main, ".git");
    if (!files_is_folder(&files, git))
        return STATUS_OK;
    const char *line =
        text_string(text_escaped(text_of(link->path + strlen(checkout.root)), escape_for_git));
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
    const struct fault fault = saved_write(&file);
    return fault.cause ? complain_of_file(file.path, fault) : STATUS_OK;
}

static enum exit_status make(const struct invocation *invocation, const struct project_link *link)
{
    if (lstat(link->path, &(struct stat){0}) == 0 && !leads_to_a_session(link->path))
        return complain("%s exists, and is left as it is; `mcpconf import %s` takes its servers, "
                        "and then you can move it away",
                        link->path, path_quoted(link->path));
    const char *mount = default_mount_folder(invocation);
    if (!automount(invocation, mount))
        return STATUS_FAILED;
    struct session session = {0};
    int error = settings_set(&session.settings, SETTING_CWD, text_of(link->folder));
    if (error == 0)
        error = session_create(&link->state, link->id, &session);
    if (error < 0 && error != -EEXIST)
        return complain_of_session(&link->state, link->id, error);
    if (set_excluded(link, true) != STATUS_OK)
        return STATUS_FAILED;
    error = io_replace_link(link->path, format("%s/launch/%s", session_folder(mount, link->id),
                                               link->client->format.file_name));
    if (error < 0)
        return complain("cannot make the link %s: %s", link->path, strerror(-error));
    say("%s now leads to the session %s. Add servers with `mcpconf add`, not in the editor.",
        link->path, link->id);
    say("To have the mount back after a reboot, run once: mcpconf unmount; systemctl --user enable "
        "--now mcpconf");
    return STATUS_OK;
}

static enum exit_status remove_link(const struct project_link *link)
{
    if (!leads_to_a_session(link->path))
        return complain("%s is no link of mcpconf's, and is left as it is", link->path);
    const int error = io_remove(link->path);
    if (error < 0)
        return complain("cannot remove %s: %s", link->path, strerror(-error));
    rmdir(path_parent(link->path));
    bool is_needed = false;
    for (const struct client *const *other = clients; *other; other++)
        is_needed |= (*other)->linked_file &&
                     leads_to_a_session(path_join(link->folder, (*other)->linked_file));
    if (!is_needed)
        session_remove(&link->state, link->id);
    say("Removed %s.", link->path);
    return set_excluded(link, false);
}

static string_list linkable_clients(void)
{
    string_list names = {0};
    for (const struct client *const *client = clients; *client; client++)
        if ((*client)->linked_file)
            string_list_add(&names, (*client)->name);
    return names;
}

static enum exit_status command_link(const struct invocation *invocation)
{
    const string_list *words = &invocation->arguments;
    struct project_link link = {client_named(words->items[0])};
    const string_list editors = linkable_clients();
    if (!link.client || !link.client->linked_file)
        return complain_of_usage("link takes %s, not \"%s\"", join(&editors, " or "),
                                 words->items[0]);
    struct file folder = {argument_path(invocation, words->count > 1 ? words->items[1] : ".")};
    if (files_locate(&(struct files){0}, folder.path, &folder) < 0 || !S_ISDIR(folder.mode))
        return complain("%s is not a folder", folder.path);
    if (!open_state(state_folder(invocation), &link.state))
        return STATUS_FAILED;
    link.folder = folder.path;
    link.id = session_id_of(link.folder);
    link.path = path_join(link.folder, link.client->linked_file);
    return options.remove ? remove_link(&link) : make(invocation, &link);
}

/* The editor comes first, and then a folder. */
static bool complete_arguments(const struct invocation *invocation, string_list *candidates)
{
    FOR_EACH(word, &invocation->arguments)
        if (client_named(*word))
            return false;
    *candidates = linkable_clients();
    return true;
}

static const struct flag flags[] = {{"remove", .on = &options.remove}, {0}};

const struct command link_command = {
    .name = "link",
    .synopsis = "[--remove] vscode|cursor [DIR]",
    .summary = "give a desktop editor the servers of one project",
    .run = command_link,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = 2,
    .complete = complete_arguments,
};
