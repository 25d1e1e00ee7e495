#include "core/config/request.h"

#include <errno.h>

static int take_environment(struct request *request, struct process_id process)
{
    struct process_env env;
    const int error = process_inspect(process.pid, &env);
    /* Asked afterwards, so that what was read cannot be from a new process with that pid. */
    if (!process_is_running(process) || error == -ESRCH)
        return -ENOENT;
    if (error == 0)
        request->process = env;
    request->has_own_environment = error == 0;
    return error;
}

/* If the session holder was killed, the command itself has what is left of the run's environment.
 */
static int take_runs_environment(struct request *request, const struct session *session)
{
    const int error = take_environment(request, session->holder);
    return error == -ENOENT ? take_environment(request, session->owner) : error;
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
    if (error == 0 && session.holder.pid)
        error = take_runs_environment(request, &session);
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
