#include "cli/run/session.h"

#include <errno.h>
#include <stdlib.h>

#include "core/base/digest.h"

/* A client in the background starts servers long after we are gone, so its session must stay. */
static int create_lasting(struct run_session *run, struct session *session)
{
    enum { ID_DIGITS = 12 };
    session->owner = session->holder = (struct process_id){0};
    if (!session->settings.value[SETTING_PROFILE] && getenv("MCPCONF_PROFILE"))
        settings_set(&session->settings, SETTING_PROFILE, text_of(getenv("MCPCONF_PROFILE")));
    const struct process_id own = session->follows_client ? run->self : (struct process_id){0};
    const char *mark = format("%s %d", digest_of(session_encode(session)), own.pid);
    run->id = format("background-%.*s", ID_DIGITS, digest_of(text_of(mark)));
    const int error = session_create(&run->state, run->id, session);
    return error == -EEXIST ? 0 : error;
}

static int create_own(const struct invocation *invocation, struct run_session *run,
                      const struct session *session)
{
    run->id = invocation->session ? invocation->session : session_id_for("run", run->self);
    int error = session_create(&run->state, run->id, session);
    /* A command that execs `run` again keeps its pid. */
    for (int again = 2; error == -EEXIST && !invocation->session; again++) {
        run->id = format("%s-%d", session_id_for("run", run->self), again);
        error = session_create(&run->state, run->id, session);
    }
    run->is_own = error == 0;
    return error;
}

static enum exit_status join_existing(const struct invocation *invocation, struct run_session *run)
{
    run->id = invocation->session;
    if (has_setting_flags(invocation))
        return complain_of_usage("the session \"%s\" exists and keeps its settings; change them "
                                 "with `mcpconf session set`",
                                 run->id);
    return STATUS_OK;
}

enum exit_status run_session_enter(const struct invocation *invocation,
                                   const struct started_command *command, struct run_session *run)
{
    if (invocation->session && session_exists(&run->state, invocation->session))
        return join_existing(invocation, run);
    struct session session = {
        .settings = invocation->settings, .owner = run->self, .holder = run->self};
    session.client = command->client ? command->client->name : NULL;
    if (!inherit_settings(invocation, &run->state, &session.settings))
        return STATUS_FAILED;
    if (!session.settings.value[SETTING_CWD]) {
        settings_set(&session.settings, SETTING_CWD, text_of(command->workspace));
        session.follows_client = command->picks_worktree;
    }
    const int error = command->detaches && !invocation->session
                          ? create_lasting(run, &session)
                          : create_own(invocation, run, &session);
    if (error == -EEXIST)
        return join_existing(invocation, run);
    return error < 0 ? complain_of_session(&run->state, run->id, error) : STATUS_OK;
}

struct settling {
    const struct run_start *start;
    struct process_id holder;
};

static int settle(struct session *session, const void *context)
{
    const struct settling *settling = context;
    session->holder = settling->holder;
    const int error =
        settings_set(&session->settings, SETTING_PROFILE, text_of(settling->start->profile));
    session->settings.profile_is_implicit = settling->start->profile_is_implicit;
    return error;
}

int run_session_settle(const struct run_session *run, const struct run_start *start,
                       struct process_id holder)
{
    return run->is_own
               ? session_update(&run->state, run->id, settle, &(struct settling){start, holder})
               : 0;
}
