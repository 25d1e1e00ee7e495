/* What a link in the shims' folder does: `run` for the real client, or nothing at all. */
#include "cli/commands/table.h"
#include "cli/programs.h"
#include "cli/run/command.h"
#include "core/clients/table.h"

enum exit_status run_as_shim(const struct invocation *invocation)
{
    const struct environment *environment = &invocation->process.environment;
    string_list argv = invocation->arguments;
    const char *name = argv.items[0];
    const char *off = environment_setting(environment, "MCPCONF_OFF");
    if ((off && strcmp(off, "0") != 0) || !find_real_client(name) ||
        command_needs_no_servers(client_for_program(name), &argv))
        return become_program(find_real_client(name), &argv, name);

    /* The client that a `run` of some other command was meant for takes that very session. */
    struct invocation as_run = *invocation;
    const char *awaited_in = environment_setting(environment, "MCPCONF_AWAITS_CLIENT_IN");
    const char *outer = environment_setting(environment, "MCPCONF_SESSION");
    struct state state;
    if (outer && awaited_in && state_open(state_folder(invocation), &state) == 0 &&
        session_exists(&state, outer)) {
        const struct started_command command = command_understand(invocation);
        if (strcmp(awaited_in, command.workspace) == 0 && !command.picks_worktree &&
            !command.detaches)
            as_run.session = outer;
    }
    return run_command.run(&as_run);
}
