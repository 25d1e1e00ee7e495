/* `hook bash|zsh|fish` prints a script from mount-scripts/hooks, which calls `hook attach` once. */
#include <errno.h>
#include <stdlib.h>

#include "cli/commands/command_table.h"
#include "core/base/path.h"
#include "hook_scripts.h"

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
    struct state state;
    if (!open_state(state_folder(invocation), &state))
        return STATUS_FAILED;
    struct session session = {0};
    settings_set(&session.settings, SETTING_CWD, text_of(invocation->process.directory));

    const string_list *arguments = &invocation->arguments;
    const char *id = arguments->count > 1 ? arguments->items[1] : NULL;
    if (!id) {
        if (process_identify((pid_t)strtol(arguments->items[0], NULL, 10), &session.owner) < 0)
            return complain("there is no process %s", arguments->items[0]);
        id = session_id_for("shell", session.owner);
    }
    /* A shell may make its own session again, after that was removed. */
    const char *outer = environment_setting(&invocation->process.environment, "MCPCONF_SESSION");
    const bool is_own = session_exists(&state, id) || (outer && strcmp(outer, id) == 0);
    if (!is_own && !inherit_settings(invocation, &state, &session.settings))
        return STATUS_FAILED;
    const int error = session_create(&state, id, &session);
    if (error < 0 && error != -EEXIST)
        return complain_of_session(&state, id, error);
    puts(session_folder(default_mount_folder(invocation), id));
    return STATUS_OK;
}

const struct command hook_bash_command = {
    .name = "hook bash",
    .synopsis = "[ID]",
    .summary = "print code that makes a session follow cd",
    .run = command_hook_bash,
    .most_arguments = 1,
    .complete = complete_sessions,
    .skips_revival = true,
};

const struct command hook_zsh_command = {
    .name = "hook zsh",
    .synopsis = "[ID]",
    .summary = "the same for zsh",
    .run = command_hook_zsh,
    .most_arguments = 1,
    .complete = complete_sessions,
    .skips_revival = true,
};

const struct command hook_fish_command = {
    .name = "hook fish",
    .synopsis = "[ID]",
    .summary = "the same for fish",
    .run = command_hook_fish,
    .most_arguments = 1,
    .complete = complete_sessions,
    .skips_revival = true,
};

const struct command hook_attach_command = {
    .name = "hook attach",
    .synopsis = "PID [ID]",
    .run = command_hook_attach,
    .fewest_arguments = 1,
    .most_arguments = 2,
    .skips_revival = true,
};
