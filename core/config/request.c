#include "core/config/request.h"

#include <errno.h>

#include "core/base/path.h"

static int take_environment(struct request *request, struct process_id process)
{
    struct process_env env;
    const int error = process_inspect(process.pid, &env);
    /* This is asked after the read, so that the read cannot be of a new process with that pid. */
    if (!process_is_running(process) || error == -ESRCH)
        return -ENOENT;
    if (error == 0)
        request->process = env;
    request->has_own_environment = error == 0;
    return error;
}

int request_add_session(struct request *request, const char *id, struct files *files)
{
    if (!session_id_is_valid(id))
        return -ENOENT;
    struct session session = {0};
    files->stamps.expects_own_times = true;
    files_locate(files, session_record_path(request->state, id), &(struct file){0});
    files->stamps.expects_own_times = false;
    int error = session_load(request->state, id, &session);
    if (error == 0 && session.holder.pid) {
        error = take_environment(request, session.holder);
        /* If the holder was killed, the run's command has what is left of its environment. */
        error = error == -ENOENT ? take_environment(request, session.owner) : error;
    }
    if (error < 0 && error != -EUCLEAN)
        return error;

    settings_fall_back(&session.settings, &request->settings);
    request->session_id = id;
    request->client = session.client;
    request->is_damaged = error == -EUCLEAN;
    request->settings = session.settings;
    files->stamps.process = session.owner;
    return 0;
}

const char *request_missing_session(const struct state *state,
                                    const struct environment *environment)
{
    const char *id = environment_setting(environment, "MCPCONF_SESSION");
    return id && !session_exists(state, id) ? id : NULL;
}

struct workspace workspace_choose(const struct request *request)
{
    const struct environment *environment = &request->process.environment;
    const char *const *setting = request->settings.value;
    if (setting[SETTING_CWD])
        return (struct workspace){setting[SETTING_CWD], WORKSPACE_FROM_CWD};
    const char *home = environment_home(environment);
    if (setting[SETTING_OVERRIDE])
        return (struct workspace){path_expand_home(setting[SETTING_OVERRIDE], home),
                                  WORKSPACE_FROM_OVERRIDE};
    const char *terminal = environment_setting(environment, "TERMINAL_CWD");
    terminal = terminal ? path_expand_home(text_string(text_trim(text_of(terminal))), home) : "";
    if (path_is_absolute(terminal))
        return (struct workspace){terminal, WORKSPACE_FROM_TERMINAL_CWD};

    return (struct workspace){request->process.directory, WORKSPACE_FROM_PROCESS};
}

const char *workspace_path_to(const struct workspace *workspace, struct files *files,
                              const char *path)
{
    struct file real = {workspace->path};
    if (!path_is_absolute(path) && strstr(path, ".."))
        files_locate(files, workspace->path, &real);
    return path_from(real.path, path);
}

struct workspace workspace_for(const struct source *source, const struct workspace *workspace)
{
    return (struct workspace){source->folder ? source->folder : workspace->path, workspace->step};
}

static int own_family(pid_t thread, struct process_family *family)
{
    const int error = thread > 0 ? process_family(thread, family) : -ESRCH;
    return error == 0 && family->user != process_own_user() ? -ESRCH : error;
}

static bool is_guarded(int error)
{
    return error == -EACCES || error == -EPERM;
}

int reader_inspect(pid_t thread, struct reader *reader)
{
    struct process_family family = {0};
    int error = own_family(thread, &family);
    if (error < 0)
        return error;
    struct reader found = {.pid = family.leader};
    while (is_guarded(error = process_inspect(thread, &found.process))) {
        found.uses_ancestor = true;
        thread = family.parent;
        if (own_family(thread, &family) < 0)
            return -EACCES;
    }
    if (error == 0)
        *reader = found;
    return error;
}

int reader_identify(pid_t thread, struct reader *reader)
{
    *reader = (struct reader){.pid = thread};
    if (process_is_leader(thread) && process_environment(thread, &reader->process.environment) == 0)
        return 0;
    return reader_inspect(thread, reader);
}

/*
 * A guarded process is one that /proc does not show. `run` becomes its command, so the command's
 * ancestors do not have its MCPCONF_SESSION either, and only the session's record names it.
 */
static const char *session_run_as(const struct state *state, pid_t pid)
{
    string_list ids = {0};
    sessions_list(state, &ids);
    struct process_family family = {0};
    for (; own_family(pid, &family) == 0; pid = family.parent) {
        if (!is_guarded(process_inspect(pid, &(struct process_env){0})))
            break;
        FOR_EACH(id, &ids) {
            struct session session;
            if (session_load(state, *id, &session) == 0 && session.holder.pid &&
                session.owner.pid == pid)
                return *id;
        }
    }
    return NULL;
}

const char *reader_session(const struct reader *reader, const struct state *state)
{
    const char *id = reader->uses_ancestor ? session_run_as(state, reader->pid) : NULL;
    if (!id)
        id = environment_setting(&reader->process.environment, "MCPCONF_SESSION");
    return id && session_exists(state, id) ? id : NULL;
}
