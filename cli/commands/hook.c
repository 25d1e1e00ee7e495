/* The hooks that make a session follow a shell or an agent from folder to folder. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands/command_table.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/clients/hook_payload.h"
#include "hook_scripts.h"

/* `hook bash|zsh|fish` prints a script from mount-scripts/hooks, which calls `hook attach` once. */

static enum exit_status print_hook(const struct invocation *invocation, const char *script,
                                   const char *(*quoted)(const char *word))
{
    const char *id = invocation->arguments.count > 0 ? invocation->arguments.items[0] : NULL;
    if (id && !check_session_id(id))
        return STATUS_USAGE;
    printf("%s\n_mcpconf_attach %s%s%s\n", script, quoted(invocation->program), id ? " " : "",
           id ? quoted(id) : "");
    return STATUS_OK;
}

static enum exit_status command_hook_bash(const struct invocation *invocation)
{
    return print_hook(invocation, hook_script_bash, path_quoted);
}

static enum exit_status command_hook_zsh(const struct invocation *invocation)
{
    return print_hook(invocation, hook_script_zsh, path_quoted);
}

static enum exit_status command_hook_fish(const struct invocation *invocation)
{
    return print_hook(invocation, hook_script_fish, path_quoted_for_fish);
}

/* Makes the shell's session, with or without a mount, and prints its folder. */
static enum exit_status command_hook_attach(const struct invocation *invocation)
{
    const struct state *state = require_state(invocation);
    struct session session = {0};
    settings_set(&session.settings, SETTING_CWD, text_of(invocation->process.directory));

    const string_list *arguments = &invocation->arguments;
    const char *id = arguments->count > 1 ? arguments->items[1] : NULL;
    if (!id) {
        if (process_identify((pid_t)strtol(arguments->items[0], NULL, 10), &session.owner) < 0)
            die("there is no process %s", arguments->items[0]);
        id = session_id_for("shell", session.owner);
    }
    /* A shell may make its own session again, after that was removed. */
    const char *outer = environment_setting(&invocation->process.environment, "MCPCONF_SESSION");
    if (!session_exists(state, id) && !strings_equal(outer, id))
        inherit_settings(invocation, state, &session.settings);
    const int error = session_create(state, id, &session);
    if (error < 0 && error != -EEXIST)
        return complain_of_session(state, id, error);
    puts(session_folder(default_mount_folder(invocation), id));
    return STATUS_OK;
}

const struct command hook_bash_command = {
    .name = "hook bash",
    .run = command_hook_bash,
    .most_arguments = 1,
    .complete = complete_sessions,
    .skips_revival = true,
};

const struct command hook_zsh_command = {
    .name = "hook zsh",
    .run = command_hook_zsh,
    .most_arguments = 1,
    .complete = complete_sessions,
    .skips_revival = true,
};

const struct command hook_fish_command = {
    .name = "hook fish",
    .run = command_hook_fish,
    .most_arguments = 1,
    .complete = complete_sessions,
    .skips_revival = true,
};

const struct command hook_attach_command = {
    .name = "hook attach",
    .is_hidden = true,
    .run = command_hook_attach,
    .fewest_arguments = 1,
    .most_arguments = 2,
    .skips_revival = true,
};

/*
 * An agent waits for its hooks, so `hook event` never fails or needs the mount, and gives up soon.
 */

enum { PATIENCE_SECONDS = 2 };

static void give_up(int signal_number)
{
    (void)signal_number;
    _exit(STATUS_OK);
}

/* Reads only what has arrived, since an agent need not close the pipe after its JSON. */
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

static int record_event(const struct invocation *invocation, const struct state *state,
                        const struct hook_event *event)
{
    struct session session = {.made_by_hook = true};
    if (event->is_end)
        return session_load(state, event->session_id, &session) == 0 && session.made_by_hook
                   ? session_remove(state, event->session_id)
                   : 0;
    if (!session_exists(state, event->session_id))
        inherit_settings(invocation, state, &session.settings);
    if (!session.settings.value[SETTING_PROFILE] && !session.settings.inherited_profile)
        session.settings.value[SETTING_PROFILE] = event->profile;
    record_directories(&session, event);
    const int error = session_create(state, event->session_id, &session);
    return error == -EEXIST ? session_update(state, event->session_id, record_directories, event)
                            : error;
}

static int handle_payload(void *invocation)
{
    const json_t *payload = json_load_callback(read_some, &(size_t){0}, HOOK_PAYLOAD_FLAGS, NULL);
    struct hook_event event;
    if (!hook_event_from(payload, &event))
        die("hook event: ignored, for want of JSON with a usable session_id and directory");
    const struct state *state = require_state(invocation);
    const int error = record_event(invocation, state, &event);
    return error < 0 ? (int)complain_of_session(state, event.session_id, error) : 0;
}

static enum exit_status command_hook_event(const struct invocation *invocation)
{
    signal(SIGALRM, give_up);
    signal(SIGPIPE, SIG_IGN);
    alarm(PATIENCE_SECONDS);
    arena_run(handle_payload, (void *)invocation);
    return STATUS_OK;
}

const struct command hook_event_command = {
    .name = "hook event",
    .run = command_hook_event,
    .skips_revival = true,
};
