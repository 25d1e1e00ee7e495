#include "cli/link/links.h"

#include <unistd.h>

#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/link/passed_variables.h"

struct link_home links_open(const struct invocation *invocation, const struct state *state)
{
    const struct request request = {.state = state, .process = invocation->process};
    return link_home_open(arena_copy(&request, sizeof request), invocation->program);
}

const char *links_label(const struct link_home *home, const char *path)
{
    return path_with_tilde(path, environment_home(&home->request->process.environment));
}

bool is_named(const struct client *client, const string_list *names)
{
    FOR_EACH(name, names)
        if (strcmp(*name, client->name) == 0)
            return true;
    return false;
}

static struct fault prepare(struct link_home *home)
{
    FOR_EACH(record, &home->records)
        if ((*record)->fault.cause)
            return (struct fault){format("the record %s cannot be read: %s",
                                         links_label(home, (*record)->path),
                                         (*record)->fault.cause),
                                  (*record)->fault.cure};
    home->search_path = carried_path(&home->request->process);
    home->catalog = catalog_load(home->request);
    const struct finding *error = home->catalog.error;
    if (!error)
        return (struct fault){0};
    return (struct fault){error->at.file
                              ? format("%s: %s", position_label(error->at), error->message)
                              : error->message,
                          error->cure};
}

bool links_prepare(struct link_home *home)
{
    const struct fault fault = prepare(home);
    if (fault.cause)
        complain("%s; %s", fault.cause, fault.cure);
    return !fault.cause;
}

bool links_save(struct client_config *config)
{
    FOR_EACH(remark, &config->remarks)
        complain("%s: %s", links_label(config->home, config->file.path), *remark);
    const struct fault fault = client_config_save(config);
    if (fault.cause)
        complain_of_file(config->file.path, fault);
    return !fault.cause;
}

bool links_update(const struct link_home *home, const struct client *client, enum update_kind kind)
{
    const struct arena_mark mark = arena_mark();
    const config_list configs = configs_to_update(home, client, kind);
    configs_update(&configs, kind);
    bool is_saved = true;
    FOR_EACH(config, &configs) {
        const bool is_changed = saved_is_changed(&(*config)->file);
        if (!links_save(*config))
            is_saved = false;
        else if (is_changed)
            tell("Updated %s.", links_label(home, (*config)->file.path));
    }
    arena_rewind(mark);
    return is_saved;
}

bool links_need_recovery(const struct request *request)
{
    return records_have_unfinished(records_folder(&request->process.environment));
}

void links_recover(const struct request *request)
{
    if (!links_need_recovery(request))
        return;
    const struct arena_mark mark = arena_mark();
    struct link_home home = link_home_open(request, NULL);
    link_home_recover(&home);
    arena_rewind(mark);
}

static bool has_any_link(const struct link_home *home)
{
    FOR_EACH(file, &home->located)
        if (link_home_may_have_linked(home, file))
            return true;
    FOR_EACH(record, &home->records)
        if ((*record)->fault.cause)
            return true;
    return false;
}

void links_refresh(const struct invocation *invocation, const struct state *state)
{
    struct link_home home = links_open(invocation, state);
    if (!has_any_link(&home))
        return;
    const bool is_prepared = links_prepare(&home);
    bool is_current = is_prepared;
    for (const struct client *const *client = clients; *client && is_prepared; client++)
        is_current &= links_update(&home, *client, UPDATE_CHANGES);
    if (!is_current)
        complain("a client's file is out of date; once that is mended, run: mcpconf link --user");
}

/* As on a second machine with the same dotfiles. NULL if each program is there. */
static const char *missing_program(struct client_config *config)
{
    FOR_EACH(entry, &config->record->entries) {
        struct exec_call call;
        if (client_config_call(config, (*entry)->path, &call) && path_is_absolute(call.program) &&
            access(call.program, X_OK) < 0)
            return call.program;
    }
    return NULL;
}

static void add_problems(const struct link_home *home, const struct client *client,
                         fault_list *problems)
{
    const config_list configs = configs_to_update(home, client, UPDATE_CHANGES);
    configs_update(&configs, UPDATE_CHANGES);
    const char *cure = format("run: mcpconf link --user %s", client->name);
    FOR_EACH(config, &configs) {
        struct saved_file *file = &(*config)->file;
        const char *label = links_label(home, file->path);
        const char *program = missing_program(*config);
        if (saved_is_changed(file))
            *VECTOR_ADD(problems) = (struct fault){format("%s is out of date", label), cure};
        else if (file->fault.cause)
            *VECTOR_ADD(problems) =
                (struct fault){format("%s cannot be kept current: %s",
                                      position_label((struct position){label, file->fault.line}),
                                      file->fault.cause),
                               file->fault.cure};
        else if (program)
            *VECTOR_ADD(problems) =
                (struct fault){format("%s calls %s, which is not there", label, program), cure};
    }
}

fault_list links_problems(const struct invocation *invocation)
{
    fault_list problems = {0};
    const struct state state = {state_folder(invocation)};
    struct link_home home = links_open(invocation, &state);
    if (!has_any_link(&home))
        return problems;
    const struct fault fault = prepare(&home);
    if (fault.cause && !home.catalog.error)
        *VECTOR_ADD(&problems) = fault;
    for (const struct client *const *client = clients; *client && !fault.cause; client++)
        add_problems(&home, *client, &problems);
    return problems;
}
