/*
 * `run` becomes its command, by exec. That is why signals, job control, the terminal and the exit
 * status are exactly as without it. A session holder stays behind (cli/run/holder.h).
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/mounting.h"
#include "cli/commands/command_table.h"
#include "cli/logging.h"
#include "cli/programs.h"
#include "cli/query.h"
#include "cli/run/holder.h"
#include "cli/run/own_entries.h"
#include "cli/run/session.h"
#include "cli/shims.h"
#include "cli/supply.h"
#include "core/base/path.h"
#include "core/system/io.h"

enum { SECONDS_TO_READ_WARNINGS = 2, DEEPEST_NESTING = 16 };

struct run {
    const struct invocation *invocation;
    struct started_command command;
    struct run_session session;
    const char *mount_folder;
    struct query query; /* for the session's files: the mount's, or without one our own */
    struct launch launch;
    struct run_start start;
};

/* A path to one of the session's files: in the mount, or else to a snapshot in memory. */
static const char *path_to(struct run *run, const struct view *view)
{
    if (run->query.folder)
        return path_join(run->query.folder, view_path(view));
    struct text content = text_of("");
    if (query_view(&run->query, view, &content) == 0)
        log_view(view, run->query.result);
    return launch_add_file(&run->launch, view_path(view), content);
}

/* So that a known client that the command starts, as in `bash -c claude`, gets the servers too. */
static void put_shims_on_path(struct run *run)
{
    const char *folder = path_join(run->session.state.folder, "shims");
    const char *path = environment_setting(run->launch.environment, "PATH");
    string_list made = {0};
    if (!path || strchr(folder, ':') || shims_make(run->invocation, folder, &made) < 0 ||
        made.count == 0)
        return;
    if (!text_starts_with(text_of(path), format("%s:", folder)))
        launch_set(&run->launch, "PATH", format("%s:%s", folder, path));
    launch_set(&run->launch, "MCPCONF_AWAITS_CLIENT_IN", run->launch.directory);
}

static void make_plan(struct run *run)
{
    const struct started_command *command = &run->command;
    struct launch *launch = &run->launch;
    const struct view config = view_named(IN_SESSION, "mcp.json");
    const char *config_path = path_to(run, &config);
    launch_set(launch, "MCPCONF_SESSION", run->session.id);
    launch_set(launch, "MCPCONF_FILE", config_path);
    if (command->has_placeholder) {
        const struct view own =
            view_for_client(IN_CLIENTS, command->client ? command->client->name : "");
        command_fill_placeholders(&launch->plan.argv, view_is_listed_in(&own, IN_CLIENTS)
                                                          ? path_to(run, &own)
                                                          : config_path);
    } else if (command->is_launched) {
        const struct view view = view_for_client(IN_LAUNCH, command->client->name);
        launch->mounted_file = run->query.folder ? path_to(run, &view) : NULL;
        launch->file = run->start.launch_file;
        launch->facts = run->start.launch_facts;
        own_entries_leave_out(launch, &run->invocation->process);
        command->client->launcher.plan(launch);
    } else if (!command->client) {
        put_shims_on_path(run);
    }
}

/*
 * A full-screen client hides what was printed. So this leaves time to read the warnings, and
 * returns them, for the session holder to print again when the client has ended.
 */
static struct text tell_user(const struct run *run)
{
    const char *client = run->command.client ? run->command.client->name : NULL;
    struct buffer said = {0};
    buffer_add(&said, explain_problems(run->start.problems, NULL, colouring_for(stderr)));
    const bool has_warnings = said.size > 0;
    report_problems(run->start.problems, client);
    FOR_EACH(remark, &run->launch.plan.remarks) {
        complain("%s", *remark);
        buffer_add_string(&said, format("mcpconf: %s\n", printable(*remark)));
    }
    if (!run->command.is_launched || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
        !isatty(STDERR_FILENO))
        return text_of("");
    if (has_warnings)
        sleep(SECONDS_TO_READ_WARNINGS);
    return buffer_text(&said);
}

static enum exit_status hand_over(const char *folder)
{
    int *fd = arena_fd();
    *fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0 || dup2(*fd, RUN_FOLDER_FD) < 0)
        return complain("cannot hand %s to the client: %s", folder, strerror(errno));
    return STATUS_OK;
}

/* From the launcher's plan to this process's state, just before it becomes the command. */
static enum exit_status carry_out_plan(const struct run *run, struct text exit_message)
{
    const struct launch_plan *plan = &run->launch.plan;
    const struct holder_plan holding = {&run->session.state, run->mount_folder, run->session.id,
                                        &run->launch, exit_message};
    struct process_id holder = {0};
    const bool needs_holder =
        run->session.is_own || plan->files.count > 0 || plan->link || exit_message.size > 0;
    if (needs_holder && holder_start(&holding, &holder) != STATUS_OK)
        return STATUS_FAILED;
    const int error = run_session_settle(&run->session, &run->start, holder);
    if (error < 0)
        return complain_of_session(&run->session.state, run->session.id, error);
    FOR_EACH(variable, &plan->variables)
        if (setenv(variable->name, text_string(variable->text), true) < 0)
            arena_exhausted();
    return plan->hands_over_folder ? hand_over(run->launch.run_folder) : STATUS_OK;
}

/* Fetches now, while a manager can still ask on the terminal to be unlocked. NULL after a message.
 */
static struct result *resolve_and_fetch(const struct run *run)
{
    const struct invocation of_session = {run->invocation->process, run->invocation->program,
                                          .session = run->session.id};
    struct result *result = query_resolve(&of_session);
    const struct view all = view_named(IN_SESSION, "mcp.json");
    const struct fetch_options options =
        fetch_options_for(run->invocation, &run->session.state, MAY_PROMPT);
    if (result)
        view_fetch_secrets(&all, result, &options);
    return result;
}

/* False after a message. */
static bool read_start(struct run *run, const struct client *client, bool is_mounted)
{
    const struct view view =
        client ? view_for_client(IN_RUN, client->name) : view_named(IN_RUN, "any");
    if (!is_mounted) {
        run->query.result = resolve_and_fetch(run);
        if (run->query.result)
            log_view(&view, run->query.result);
        return run->query.result && query_run_start(&run->query, &view, &run->start);
    }
    run->query.folder = session_folder(run->mount_folder, run->session.id);
    /* If the file needs a secret, it looks empty until it is read. */
    struct stat status;
    if (stat(path_to(run, &view), &status) == 0 && status.st_size > 0) {
        if (!query_run_start(&run->query, &view, &run->start))
            return false;
        if (!run->start.uses_managers)
            return true;
    }
    return resolve_and_fetch(run) && query_run_start(&run->query, &view, &run->start);
}

static enum exit_status prepare(struct run *run, const struct mount *mount)
{
    const struct client *client = run->command.is_launched ? run->command.client : NULL;
    if (!read_start(run, client, mount != NULL))
        return STATUS_FAILED;
    if (!run->start.is_readable) {
        report_problems(run->start.problems, NULL);
        return client ? complain("to start it without mcpconf: MCPCONF_OFF=1 %s",
                                 client->launcher.program)
                      : STATUS_FAILED;
    }
    make_plan(run);
    return carry_out_plan(run, tell_user(run));
}

/* Stops a wrapper script that calls `run` on itself without end. False after a message. */
static bool count_nesting(const struct invocation *invocation, long *depth)
{
    const char *counted = environment_setting(&invocation->process.environment, "MCPCONF_DEPTH");
    *depth = counted ? strtol(counted, NULL, 10) + 1 : 1;
    if (*depth > DEEPEST_NESTING)
        complain("%s keeps starting itself; remove that script, and use `mcpconf shims`",
                 invocation->arguments.items[0]);
    return *depth <= DEEPEST_NESTING;
}

static void describe_launch(struct run *run, long depth)
{
    const struct process_env *here = &run->invocation->process;
    /* A command that execs `run` again keeps its pid, but not its depth. */
    const char *tag = run_tag(&run->session.state, run->session.self, depth);
    run->launch = (struct launch){
        .client = run->command.client,
        .environment = &here->environment,
        .directory = here->directory,
        .workspace = run->command.workspace,
        .tag = tag,
        .run_folder = run_folder(&run->session.state, tag),
        .plan.argv = run->command.argv,
    };
    if (run->command.remark)
        string_list_add(&run->launch.plan.remarks, run->command.remark);
    if (run->command.client)
        launch_set(&run->launch, "MCPCONF_DEPTH", format("%ld", depth));
}

static enum exit_status command_run(const struct invocation *invocation)
{
    struct run run = {invocation, command_understand(invocation),
                      .mount_folder = default_mount_folder(invocation)};
    const struct mount *mount = NULL;
    long depth = 0;
    if (!count_nesting(invocation, &depth) ||
        !automount_if_possible(invocation, run.mount_folder, &mount) ||
        !open_state(state_folder(invocation), &run.session.state))
        return STATUS_FAILED;
    if (process_identify(getpid(), &run.session.self) < 0)
        return complain("cannot find this process in /proc");
    describe_launch(&run, depth);
    remove_ended_runs(&run.session.state, &run.launch);
    unsetenv("MCPCONF_AWAITS_CLIENT_IN");

    enum exit_status status = run_session_enter(invocation, &run.command, &run.session);
    if (status == STATUS_OK)
        status = prepare(&run, mount);
    if (status == STATUS_OK)
        status = become_program(run.command.has_placeholder && !run.command.client
                                    ? run.launch.plan.argv.items[0]
                                    : run.command.program,
                                &run.launch.plan.argv, invocation->arguments.items[0]);
    if (run.session.is_own)
        session_remove(&run.session.state, run.session.id);
    return status;
}

static const struct flag flags[] = {QUERY_FLAGS, {0}};

const struct command run_command = {
    .name = "run",
    .synopsis = "[--session ID] [--cwd DIR] [INPUTS] -- COMMAND...",
    .summary = "start a client in a session of its own; {mcp} becomes its config's path",
    .run = command_run,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .flags_end_at_argument = true,
    .skips_revival = true,
    .shielding = SHIELD_NOTHING,
};
