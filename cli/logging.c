#include "cli/logging.h"

#include <unistd.h>

#include "cli/places.h"

void log_access(const struct invocation *invocation, struct access_record record)
{
    struct state state;
    if (state_open(state_folder(invocation), &state) < 0)
        return;
    const char *id = invocation->session;
    id = id ? id : environment_setting(&invocation->process.environment, "MCPCONF_SESSION");
    record.client = record.client ? record.client : client_of_process(getppid());
    struct session session;
    if (!record.client && id && session_load(&state, id, &session) == 0)
        record.client = session.client;
    access_log_add(&state, &record);
}

void log_start(const struct invocation *invocation, const char *name,
               const struct server_start *start, const struct client *client)
{
    const struct refusal *refusal = &start->refusal;
    struct access_record record = {
        ACCESS_START,   client ? client->name : NULL,     start->workspace,
        start->profile, start->name ? start->name : name, start->secret_names};
    if (refusal->cause) {
        record.event = ACCESS_REFUSED;
        record.secrets.count = 0;
        record.reason =
            format("%s; %s",
                   refusal->quotes_manager ? "a manager has not given its secret" : refusal->cause,
                   refusal->cure);
    }
    log_access(invocation, record);
}

void log_view(const struct view *view, const struct result *result)
{
    struct access_record record;
    if (access_record_of_view(view, result, &record))
        access_log_add(result->request->state, &record);
}
