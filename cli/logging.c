#include "cli/logging.h"

#include <unistd.h>

#include "cli/places.h"

static const char *calling_client(const struct state *state, const char *id)
{
    const char *client = client_of_process(getppid());
    struct session session;
    return !client && id && session_load(state, id, &session) == 0 ? session.client : client;
}

static void add_record(const struct invocation *invocation, const char *session_id,
                       struct access_record record)
{
    struct state state;
    if (state_open(state_folder(invocation), &state) < 0)
        return;
    if (!session_id)
        session_id = environment_setting(&invocation->process.environment, "MCPCONF_SESSION");
    if (!record.client)
        record.client = calling_client(&state, session_id);
    access_log_add(&state, &record);
}

void log_access(const struct invocation *invocation, struct access_record record)
{
    add_record(invocation, NULL, record);
}

void log_exec(const struct invocation *invocation, enum access_event event, const char *name,
              const struct server_start *start, const char *client)
{
    const string_list secrets = event == ACCESS_REFUSED ? (string_list){0} : start->secret_names;
    add_record(
        invocation, invocation->session,
        (struct access_record){event, client, start->workspace, start->profile, name, secrets});
}

void log_view(const struct view *view, const struct result *result)
{
    struct access_record record;
    if (access_record_of_view(view, result, &record))
        access_log_add(result->request->state, &record);
}
