#include <unistd.h>

#include "cli/commands/command_table.h"
#include "cli/programs.h"
#include "cli/run/command.h"
#include "cli/shims.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/system/io.h"

static struct {
    bool remove;
} options;

enum removal { REMOVE_ALL, REMOVE_THOSE_WITHOUT_CLIENT };

static void remove_shims(const struct invocation *invocation, const char *folder,
                         enum removal removal)
{
    string_list names = {0};
    io_list_folder(folder, &names);
    FOR_EACH(name, &names)
        if (is_our_shim(invocation, path_join(folder, *name)) &&
            (removal == REMOVE_ALL || !find_real_client(*name)))
            io_remove(path_join(folder, *name));
    rmdir(folder);
}

/* A start-up file may be shared between machines, so the home folder is left to the shell. */
static const char *shell_word(const struct invocation *invocation, const char *folder,
                              const char *(*quoted)(const char *path))
{
    struct text path =
        text_of(path_with_tilde(folder, environment_home(&invocation->process.environment)));
    return text_skip(&path, "~/") ? format("\"$HOME\"/%s", quoted(path.data)) : quoted(folder);
}

/* The line alone goes to stdout, for `eval "$(mcpconf shims)"` and `mcpconf shims >> ~/.bashrc`. */
static void print_path_line(const struct invocation *invocation, const char *folder)
{
    const char *shell = environment_setting(&invocation->process.environment, "SHELL");
    if (shell && text_is(path_basename(shell), "fish"))
        printf("fish_add_path --path --move %s\n",
               shell_word(invocation, folder, path_quoted_for_fish));
    else
        printf("export PATH=%s:\"$PATH\"\n", shell_word(invocation, folder, path_quoted));
}

static enum exit_status command_shims(const struct invocation *invocation)
{
    const char *folder = shims_folder(invocation);
    const char *label = path_with_tilde(folder, environment_home(&invocation->process.environment));
    if (options.remove) {
        remove_shims(invocation, folder, REMOVE_ALL);
        say("The shims are removed. You may take %s out of your PATH.", label);
        return STATUS_OK;
    }
    if (strchr(folder, ':'))
        return complain(
            "%s has a colon, so it cannot be on PATH; set XDG_DATA_HOME to another folder", folder);
    remove_shims(invocation, folder, REMOVE_THOSE_WITHOUT_CLIENT);
    string_list made = {0};
    const int error = shims_make(invocation, folder, &made);
    if (error < 0)
        return complain("cannot make the shims in %s: %s", folder, strerror(-error));
    if (made.count == 0)
        tell("No known client is on your PATH. Run this again after you install one.");
    else
        tell("Shims for %s are in %s.", join(&made, ", "), label);
    tell("Put this line last in your shell's start-up file, and open a new terminal:");
    print_path_line(invocation, folder);
    return STATUS_OK;
}

static const struct flag flags[] = {{"remove", .on = &options.remove}, {0}};

const struct command shims_command = {
    .name = "shims",
    .synopsis = "[--remove]",
    .summary = "make plain claude, codex and the others get the servers",
    .run = command_shims,
    .flags = flags,
};

/* What a shim does: `run` for the real client, or nothing at all. */
enum exit_status run_as_shim(const struct invocation *invocation)
{
    const struct environment *environment = &invocation->process.environment;
    string_list argv = invocation->arguments;
    const char *name = argv.items[0];
    const char *off = environment_setting(environment, "MCPCONF_OFF");
    if ((off && strcmp(off, "0") != 0) || !find_real_client(name) ||
        command_needs_no_servers(client_for_program(name), &argv) ||
        command_why_managed(client_for_program(name)))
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
