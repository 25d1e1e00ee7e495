#include "cli/link/links.h"

#include <unistd.h>

#include "core/base/json.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/system/user_file.h"

static struct link_home home_for(const struct invocation *invocation, const struct state *state)
{
    const struct request request = {.state = state, .process = invocation->process};
    return link_home_open(arena_copy(&request, sizeof request), invocation->program);
}

static bool is_faultless(struct fault fault)
{
    if (fault.cause)
        complain("%s; %s", fault.cause, fault.cure);
    return !fault.cause;
}

struct link_home links_open(const struct invocation *invocation, const struct state *state)
{
    const struct link_home home = home_for(invocation, state);
    die_on_fault(home.fault);
    return home;
}

const char *links_label(const struct link_home *home, const char *path)
{
    return path_with_tilde(path, environment_home(&home->process->environment));
}

bool links_save(struct linked_file *file)
{
    FOR_EACH(remark, &file->remarks)
        complain("%s: %s", links_label(file->home, file->saved.path), *remark);
    const struct fault fault = linked_file_save(file);
    if (fault.cause)
        complain_of_file(file->saved.path, fault);
    return !fault.cause;
}

bool links_update(const struct link_home *home, const linked_file_list *files, struct update update)
{
    if (files->count == 0)
        return true;
    const struct client *client = files->items[0]->client;
    const struct wanted_entries wanted = wanted_load(home->request, client);
    if (!is_faultless(wanted.fault))
        return false;
    update.wanted = &wanted;
    update_files(files, &update);
    bool is_done = true;
    FOR_EACH(listed, files) {
        struct linked_file *file = *listed;
        const bool is_changed = saved_is_changed(&file->saved);
        if ((is_changed || update.kind == UPDATE_ALL) && !file->saved.fault.cause)
            file->saved.fault = keep_surroundings(home->process, client, wanted.variables,
                                                  update.kind == UPDATE_ALL);
        if (!links_save(file))
            is_done &= file->is_passed_over && update.kind != UPDATE_ALL;
        else if (is_changed && update.kind != UPDATE_ALL)
            tell("Updated %s.", links_label(home, file->saved.path));
    }
    return is_done;
}

/* There may be many files of many megabytes, so the memory of each client's is given back. */
static bool update_client(const struct link_home *home, const struct client *client,
                          struct update update)
{
    const struct arena_mark mark = arena_mark();
    const linked_file_list files =
        linked_files_of(home, client, update.kind == UPDATE_ALL ? FILES_TO_LINK : FILES_LINKED);
    const bool is_done = links_update(home, &files, update);
    arena_rewind(mark);
    return is_done;
}

void links_recover(const struct request *request)
{
    const struct arena_mark mark = arena_mark();
    const struct link_home home = link_home_open(request, NULL);
    FOR_EACH(file, &home.located)
        user_file_repair(file->path);
    const string_list folders = profile_folders(home.config_home);
    FOR_EACH(folder, &folders)
        user_file_repair(path_join(*folder, ".env"));
    arena_rewind(mark);
}

void links_refresh(const struct invocation *invocation, const struct state *state)
{
    const struct link_home home = home_for(invocation, state);
    bool is_current = is_faultless(home.fault);
    for (const struct client *const *client = clients; *client && !home.fault.cause; client++)
        is_current &=
            update_client(&home, *client, (struct update){.named = invocation->arguments});
    if (!is_current)
        complain_and_go_on(
            "mcpconf.yaml is saved, but a client's file is out of date; once that is "
            "mended, run: mcpconf link --user");
}

static bool move_file(const struct link_home *home, const struct found_file *found,
                      const struct file_move *move)
{
    const struct moves *moves = move->moves;
    const struct arena_mark mark = arena_mark();
    struct linked_file *file = linked_file_open(home, found);
    const char *cause = file->saved.fault.cause;
    if (found->is_backup && cause) {
        cause = arena_rewind_keeping(mark, cause, strlen(cause));
        if (file_may_hold(found->path, &moves->name_of_value))
            complain("%s keeps its tokens, since it cannot be read: %s; "
                     "delete it if you do not need it",
                     links_label(home, found->path), cause);
        return true;
    }
    move_in(file, move);
    const bool is_changed = saved_is_changed(&file->saved);
    if (file->record->is_linked && !file->saved.fault.cause)
        file->saved.fault =
            keep_surroundings(home->process, file->client, move->wanted.variables, false);
    const bool is_saved = links_save(file);
    if (is_saved && is_changed)
        say(moves->aim == AIM_CLEAN ? "Taken out of %s." : "Linked %s.",
            links_label(home, found->path));
    const bool is_done = is_saved && file->remarks.count == 0;
    arena_rewind(mark);
    return is_done;
}

/*
 * The backups go first. If the command is killed, the unchanged file has a second run do the rest.
 */
static bool move_with_backups(const struct link_home *home, const struct moves *moves,
                              const json_t *planned)
{
    const struct arena_mark mark = arena_mark();
    const struct client *client = client_named(json_member_string(planned, "client"));
    const struct file_move move = {moves, planned,
                                   profile_servers_load(home->request, moves->profile, NULL),
                                   wanted_load(home->request, client)};
    const found_list located = found_locate_for(client, home->process, &(struct files){0});
    bool is_done = is_faultless(move.wanted.fault);
    FOR_EACH(file, &located)
        if (file->is_backup && says(planned, "has_backups") && !move.wanted.fault.cause)
            is_done &= move_file(home, file, &move);
    const struct found_file file = {json_member_string(planned, "path"), .client = client};
    is_done = is_done && move_file(home, &file, &move);
    arena_rewind(mark);
    return is_done;
}

bool links_move_in(const struct invocation *invocation, const struct state *state,
                   const struct moves *moves)
{
    struct link_home home = links_open(invocation, state);
    bool is_done = true;
    string_list sharing = {0};
    FOR_EACH_JSON(planned, moves->files) {
        if (unless_empty(json_object_get(planned.value, "entries")))
            is_done &= move_with_backups(&home, moves, planned.value);
        if (moves->aim == AIM_LINK_AND_SHARE && says(planned.value, "has_links"))
            string_list_add(&sharing, json_member_string(planned.value, "client"));
    }
    /* The files that have just got a record count as linked from here on. */
    home = links_open(invocation, state);
    for (const struct client *const *client = clients; *client && is_done; client++) {
        const bool shares = string_list_has(&sharing, (*client)->name);
        is_done =
            update_client(&home, *client, (struct update){shares ? UPDATE_ALL : UPDATE_CHANGES});
    }
    return is_done;
}

/* A list of the cause and the cure, or NULL. It is JSON so that it can outlive a rewind. */
static json_t *problem_of(struct linked_file *file)
{
    struct saved_file *saved = &file->saved;
    const char *label = printable(links_label(file->home, saved->path));
    const char *cure = format("run: mcpconf link --user %s", file->client->name), *cause = NULL;
    /* A program may be missing on a second machine with the same dotfiles. */
    FOR_EACH(entry, &file->record->entries) {
        struct exec_call call;
        if (!cause && linked_file_calls(file, (*entry)->last.path, &call) &&
            path_is_absolute(call.program) && access(call.program, X_OK) < 0)
            cause = format("%s calls %s, which is not there", label, call.program);
    }
    if (saved_is_changed(saved)) {
        cause = format("%s is out of date", label);
    } else if (saved->fault.cause) {
        cause =
            format("%s cannot be kept current: %s",
                   position_label((struct position){label, saved->fault.line}), saved->fault.cause);
        cure = saved->fault.cure;
    }
    return cause ? json_pack("[ss]", printable(cause), printable(cure)) : NULL;
}

fault_list links_problems(const struct invocation *invocation)
{
    fault_list problems = {0};
    const struct state state = {state_folder(invocation)};
    const struct link_home home = home_for(invocation, &state);
    if (home.fault.cause)
        *VECTOR_ADD(&problems) = home.fault;
    for (const struct client *const *client = clients; *client && !home.fault.cause; client++) {
        const struct arena_mark mark = arena_mark();
        const linked_file_list files = linked_files_of(&home, *client, FILES_LINKED);
        const struct wanted_entries wanted =
            files.count > 0 ? wanted_load(home.request, *client) : (struct wanted_entries){0};
        if (!wanted.fault.cause)
            update_files(&files, &(struct update){UPDATE_CHECK, &wanted});
        json_t *found = json_array();
        FOR_EACH(file, &files)
            json_array_append(found, problem_of(*file));
        FOR_EACH_JSON(problem, json_rewind_keeping(mark, found)) {
            const string_list parts = json_strings(problem.value);
            *VECTOR_ADD(&problems) = (struct fault){parts.items[0], parts.items[1]};
        }
    }
    return problems;
}
