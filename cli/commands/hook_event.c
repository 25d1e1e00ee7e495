/* An agent waits for its hooks, so this one never fails, never needs the mount, and gives up soon.
 */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "cli/commands/command_table.h"
#include "core/base/limits.h"
#include "core/clients/hook_payload.h"

enum { PATIENCE_SECONDS = 2 };

static void give_up(int signal_number)
{
    (void)signal_number;
    _exit(STATUS_OK);
}

/* As much as there is: an agent need not close the pipe after its JSON. */
static size_t read_some(void *buffer, size_t capacity, void *total)
{
    const ssize_t size = read(STDIN_FILENO, buffer, capacity);
    *(size_t *)total += size > 0 ? (size_t)size : 0;
    return size > 0 && *(size_t *)total <= LIMIT_OUTPUT_BYTES ? (size_t)size : 0;
}

static int record_directories(struct session *session, const void *context)
{
    const struct hook_event *event = context;
    struct settings settings = event->directories;
    settings_fall_back(&settings, &session->settings);
    session->settings = settings;
    return 0;
}

static int end_session(const struct state *state, const char *id)
{
    struct session session;
    return session_load(state, id, &session) == 0 && session.made_by_hook
               ? session_remove(state, id)
               : 0;
}

static int record_event(const struct invocation *invocation, const struct state *state,
                        const struct hook_event *event)
{
    struct session session = {.made_by_hook = true};
    if (!session_exists(state, event->session_id) &&
        !inherit_settings(invocation, state, &session.settings))
        return 0;
    if (!session.settings.value[SETTING_PROFILE] && !session.settings.inherited_profile)
        session.settings.value[SETTING_PROFILE] = event->profile;
    record_directories(&session, event);
    const int error = session_create(state, event->session_id, &session);
    return error == -EEXIST ? session_update(state, event->session_id, record_directories, event)
                            : error;
}

static enum exit_status handle_payload(const struct invocation *invocation)
{
    const json_t *payload = json_load_callback(read_some, &(size_t){0}, HOOK_PAYLOAD_FLAGS, NULL);
    struct hook_event event;
    if (!hook_event_from(payload, &event))
        return complain(
            "hook event: ignored, for want of JSON with a usable session_id and directory");
    struct state state;
    if (!open_state(state_folder(invocation), &state))
        return STATUS_FAILED;
    const int error = event.is_end ? end_session(&state, event.session_id)
                                   : record_event(invocation, &state, &event);
    return error < 0 ? complain_of_session(&state, event.session_id, error) : STATUS_OK;
}

static int handle_in_arena(void *invocation)
{
    return (int)handle_payload(invocation);
}

static enum exit_status command_hook_event(const struct invocation *invocation)
{
    signal(SIGALRM, give_up);
    signal(SIGPIPE, SIG_IGN);
    alarm(PATIENCE_SECONDS);
    arena_run(handle_in_arena, (void *)invocation);
    return STATUS_OK;
}

const struct command hook_event_command = {
    .name = "hook event",
    .synopsis = "",
    .summary = "record an agent's directory from JSON on stdin",
    .run = command_hook_event,
    .skips_revival = true,
};
