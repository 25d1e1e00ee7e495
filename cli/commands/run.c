/*
 * `run` becomes its command, by exec. That is why signals, job control, the terminal and the exit
 * status are exactly as without it. A session holder stays behind (cli/run/holder.h).
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands/command_table.h"
#include "cli/logging.h"
#include "cli/mounting.h"
#include "cli/programs.h"
#include "cli/query.h"
#include "cli/run/holder.h"
#include "cli/run/own_entries.h"
#include "core/base/digest.h"
#include "core/base/path.h"
#include "core/clients/audience.h"
#include "core/clients/known_clients.h"
#include "core/link/found.h"
#include "core/system/io.h"

enum { SECONDS_TO_READ_WARNINGS = 2, DEEPEST_NESTING = 16 };

static const char placeholder[] = "{mcp}";

struct run {
    const struct invocation *invocation;
    struct launch launch; /* Its client is NULL for a command that is no known client. */

    /* What the command line means. */
    const char *program; /* to execute; NULL if a client is not on the PATH */
    bool has_placeholder;
    bool steps_aside;    /* A shim would start the client directly, with no session. */
    bool is_launched;    /* The client's launcher is to point it at the servers. */
    bool picks_worktree; /* The client will move to a worktree that it chooses. */
    bool detaches;       /* The client will outlive the command. */

    struct held_session session;
    bool owns_session; /* This run made it, and it ends with this process. */
    bool is_mounted;
    const struct result *result;
    struct findings problems; /* those that the user is told of */
};

/* The command line. */

static void understand_client(struct run *run, const struct client *client)
{
    struct launch *launch = &run->launch;
    const struct launcher *launcher = &client->launcher;
    const char *operand = launch_operand(launch, 0);
    const char *folder = argv_value(launch->argv, launcher->folder_flags);
    if (!folder && launcher->other_subcommands && !is_one_of(operand, launcher->other_subcommands))
        folder = operand;
    if (folder && files_is_folder(&(struct files){0}, path_from(launch->workspace, folder)))
        launch->workspace = path_from(launch->workspace, folder);

    const char *real = strchr(run->program, '/') ? run->program : find_real_client(run->program);
    run->program = real ? real : find_other_than_shim(run->program);
    const char *first = launch->argv.count > 1 ? launch->argv.items[1] : "";
    const bool needs_no_servers =
        is_one_of(first, NAMES("--version", "-v", "-V", "--help", "-h", "--update")) ||
        is_one_of(operand, launcher->serverless_subcommands);
    const bool is_managed = launcher->managed_file && access(launcher->managed_file, F_OK) == 0;
    run->steps_aside = !real || needs_no_servers || is_managed;
    /* With no real client, the program is a script that calls `run` with the client's full path. */
    if (!real || !launcher->plan || run->has_placeholder || needs_no_servers)
        return;
    if (is_one_of(operand, launcher->unconfigurable_subcommands))
        launch_remark(launch,
                      "`%s %s` cannot be given a config, so it runs without this session's servers",
                      client->name, operand);
    else if (is_managed)
        launch_remark(launch, "%s takes servers only from %s, so it runs without ours",
                      client->name, launcher->managed_file);
    else
        run->is_launched = true;
    run->picks_worktree = run->is_launched && argv_has_flag(launch->argv, launcher->worktree_flags);
    run->detaches = run->is_launched && argv_has_flag(launch->argv, launcher->detach_flags);
}

static struct run understand(const struct invocation *invocation)
{
    const char *program = invocation->arguments.items[0];
    const struct process_env *here = &invocation->process;
    struct run run = {
        invocation,
        {client_for_program(program), here, here->directory, .argv = invocation->arguments},
        program};
    FOR_EACH(argument, &invocation->arguments)
        run.has_placeholder |= strstr(*argument, placeholder) != NULL;
    if (run.launch.client)
        understand_client(&run, run.launch.client);
    return run;
}

static const char *with_path(const char *argument, const char *path)
{
    const char *found = strstr(argument, placeholder);
    return found ? format("%.*s%s%s", (int)(found - argument), argument, path,
                          with_path(found + strlen(placeholder), path))
                 : argument;
}

/* The session. */

/*
 * A client in the background starts servers long after we are gone, so its session must stay. The
 * id is a digest of the settings, so that equal runs share one, unless it will follow a worktree.
 */
static int create_lasting(struct held_session *held, struct session *session)
{
    enum { ID_DIGITS = 12 };
    const pid_t own = session->follows_client ? session->owner.pid : 0;
    session->owner = session->holder = (struct process_id){0};
    const char *profile = getenv("MCPCONF_PROFILE");
    if (profile && !session->settings.value[SETTING_PROFILE])
        settings_set(&session->settings, SETTING_PROFILE, text_of(profile));
    const char *content = format("%s %d", digest_of(session_encode(session)), own);
    held->id = format("background-%s", short_digest(content, ID_DIGITS));
    return session_create(held->state, held->id, session);
}

static int create_session(struct run *run, struct process_id self)
{
    struct held_session *held = &run->session;
    /* Until the holder starts, this process shows the session's environment itself. */
    struct session session = {run->invocation->settings, .owner = self, .holder = self,
                              .client = run->launch.client ? run->launch.client->name : NULL};
    inherit_settings(run->invocation, held->state, &session.settings);
    if (!session.settings.value[SETTING_CWD]) {
        settings_set(&session.settings, SETTING_CWD, text_of(run->launch.workspace));
        session.follows_client = run->picks_worktree;
    }
    if (run->detaches && !held->id)
        return create_lasting(held, &session);
    held->id = held->id ? held->id : session_id_for("run", self);
    int error = session_create(held->state, held->id, &session);
    /* A command that execs `run` again keeps its pid. */
    for (int again = 2; error == -EEXIST && !run->invocation->session; again++) {
        held->id = format("%s-%d", session_id_for("run", self), again);
        error = session_create(held->state, held->id, &session);
    }
    run->owns_session = error == 0;
    return error;
}

static void enter_session(struct run *run, struct process_id self)
{
    const struct held_session *held = &run->session;
    const int error =
        held->id && session_exists(held->state, held->id) ? -EEXIST : create_session(run, self);
    if (error < 0 && error != -EEXIST)
        arena_abandon((int)complain_of_session(held->state, held->id, error));
    if (error == -EEXIST && run->invocation->session && has_setting_flags(run->invocation))
        die_of_usage("the session \"%s\" exists and keeps its settings; change them with `mcpconf "
                     "session set`",
                     held->id);
}

/* Fixes the profile that was chosen, and names the session holder. */
static int settle(struct session *session, const void *context)
{
    const struct run *run = context;
    const struct profile *profile = &run->result->inputs.profile;
    session->holder = run->session.holder;
    const int error = settings_set(&session->settings, SETTING_PROFILE, text_of(profile->name));
    session->settings.profile_is_implicit =
        !is_one_of(profile->chosen_by, NAMES("setting", "MCPCONF_PROFILE"));
    return error;
}

/* The plan. */

/* An unset reference is no concern of a client that does not get its server. */
static struct findings problems_for(const struct result *result, const struct client *client)
{
    struct table not_given = {0};
    FOR_EACH(server, &result->servers)
        if (!client_gets(client, server->entry))
            table_put(&not_given, text_of(server->entry->label), server);
    struct findings problems = {0};
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        FOR_EACH(finding, &result->findings.listed[level])
            if (!finding_is_of(finding, FINDING_UNSET, FINDING_UNSET_OPTIONAL,
                               FINDING_EDITOR_REFERENCE, FINDING_NEEDS_REVIEW) ||
                !finding->server || !table_get(&not_given, text_of(finding->server)))
                findings_add(&problems, *finding);
    return problems;
}

/* A path to one of the session's files: in the mount, or else to a snapshot in memory. */
static const char *path_to(struct run *run, const struct view *view)
{
    if (run->is_mounted)
        return path_join(session_folder(run->session.mount_folder, run->session.id),
                         view_path(view));
    struct text content = text_of("");
    if (view_generate(view, run->result, &(struct findings){0}, &content) == 0)
        log_view(view, run->result);
    return launch_add_file(&run->launch, view_path(view), content);
}

/* The shims let a known client that the command starts, as in `bash -c claude`, get the servers. */
static void put_shims_on_path(struct run *run)
{
    const char *folder = path_join(run->session.state->folder, "shims");
    const char *path = environment_setting(&run->launch.process->environment, "PATH");
    string_list made = {0};
    if (!path || strchr(folder, ':') || shims_make(run->invocation, folder, &made) < 0 ||
        made.count == 0)
        return;
    if (!starts_with(path, format("%s:", folder)))
        launch_set(&run->launch, "PATH", format("%s:%s", folder, path));
    launch_set(&run->launch, "MCPCONF_AWAITS_CLIENT_IN", run->launch.process->directory);
}

static void plan_for_client(struct run *run)
{
    struct launch *launch = &run->launch;
    const struct view view = view_for_client(IN_LAUNCH, launch->client->name);
    struct findings notes = {0};
    struct print_options printing = launch_options_for(run->result, POLICY_REVEAL, &notes);
    printing.written = &launch->written;
    launch->file = client_translate(launch->client, &printing);
    launch->servers = json_object_get(launch->file, launch->client->dialect.places[0]);
    launch->mounted_file = run->is_mounted ? path_to(run, &view) : NULL;
    log_view(&view, run->result);
    /* Minor limits are left to `explain`, so that a start prints only what needs a cure. */
    FOR_EACH(note, &notes.listed[LEVEL_NOTE])
        if (note->kind == FINDING_CLIENT_LIMIT)
            findings_add(&run->problems, *note);
    const found_list found = found_locate_for(launch->client, launch->process, &(struct files){0});
    FOR_EACH(file, &found)
        if (!file->is_backup && !file->place->is_beyond_shims)
            string_list_add(&launch->user_files, file->path);
    if (launch->client->launcher.sole_file)
        launch->user_files = string_list_of(NAMES(launch->client->launcher.sole_file(launch)));
    own_entries_leave_out(launch);
    launch->client->launcher.plan(launch);
}

static void make_plan(struct run *run)
{
    struct launch *launch = &run->launch;
    const struct invocation of_session = {run->invocation->process, run->invocation->program,
                                          .session = run->session.id};
    /* All secrets are fetched now, while a manager can still ask on the terminal to be unlocked. */
    const struct view config = view_named(IN_SESSION, "mcp.json");
    run->result = query_for_view(&of_session, &config);
    run->problems = problems_for(run->result, run->is_launched ? launch->client : NULL);
    if (findings_have_error(&run->problems)) {
        report_problems(&run->problems, NULL);
        die_unless(run->is_launched);
        die("to start it without mcpconf: MCPCONF_OFF=1 %s", launch->client->name);
    }

    const char *path = path_to(run, &config);
    launch_set(launch, "MCPCONF_SESSION", run->session.id);
    launch_set(launch, "MCPCONF_FILE", path);
    if (run->has_placeholder) {
        const struct view own =
            view_for_client(IN_CLIENTS, launch->client ? launch->client->name : "");
        path = view_is_listed_in(&own, IN_CLIENTS) ? path_to(run, &own) : path;
        launch->argv = (string_list){0};
        FOR_EACH(argument, &run->invocation->arguments)
            string_list_add(&launch->argv, with_path(*argument, path));
    } else if (run->is_launched) {
        plan_for_client(run);
    } else if (!launch->client) {
        put_shims_on_path(run);
    }
}

/*
 * A full-screen client hides what was printed. So this leaves time to read the warnings, and
 * returns them, for the session holder to print again when the client has ended.
 */
static struct text tell_user(const struct run *run)
{
    struct buffer said = {0};
    buffer_add(&said, explain_problems(&run->problems, NULL, colouring_for(stderr)));
    const bool has_warnings = said.size > 0;
    report_problems(&run->problems, run->launch.client ? run->launch.client->name : NULL);
    FOR_EACH(remark, &run->launch.remarks) {
        complain("%s", *remark);
        buffer_format(&said, "mcpconf: %s\n", printable(*remark));
    }
    if (!run->is_launched || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
        !isatty(STDERR_FILENO))
        return text_of("");
    if (has_warnings)
        sleep(SECONDS_TO_READ_WARNINGS);
    return buffer_text(&said);
}

/* Sets up this process as the launcher has planned, just before it becomes the command. */
static void carry_out_plan(struct run *run, struct text exit_message)
{
    const struct launch *launch = &run->launch;
    struct held_session *held = &run->session;
    if (run->owns_session || launch->files.count > 0 || launch->link || exit_message.size > 0)
        holder_start(held, launch, exit_message);
    const int error = run->owns_session ? session_update(held->state, held->id, settle, run) : 0;
    if (error < 0)
        arena_abandon((int)complain_of_session(held->state, held->id, error));
    unsetenv("MCPCONF_AWAITS_CLIENT_IN");
    FOR_EACH(variable, &launch->variables)
        if (setenv(variable->name, text_string(variable->text), true) < 0)
            arena_exhausted();
    if (!launch->hands_over_folder)
        return;
    int *fd = arena_fd();
    *fd = open(launch->run_folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0 || dup2(*fd, RUN_FOLDER_FD) < 0)
        die("cannot hand %s to the client: %s", launch->run_folder, strerror(errno));
}

static enum exit_status command_run(const struct invocation *invocation)
{
    const char *label = invocation->arguments.items[0];
    /* The depth stops a wrapper script that calls `run` on itself without end. */
    const char *outer = environment_setting(&invocation->process.environment, "MCPCONF_DEPTH");
    const long depth = outer ? strtol(outer, NULL, 10) + 1 : 1;
    if (depth > DEEPEST_NESTING)
        die("%s keeps starting itself; remove that script, and use `mcpconf shims`", label);
    const char *mount_folder = default_mount_folder(invocation);
    const struct mount *mount = automount_if_possible(invocation, mount_folder);
    const struct state *state = require_state(invocation);
    struct process_id self;
    if (process_identify(getpid(), &self) < 0)
        die("cannot find this process in /proc");
    remove_ended_runs(state, &invocation->process);

    struct run run = understand(invocation);
    struct launch *launch = &run.launch;
    run.session = (struct held_session){state, mount_folder, invocation->session};
    run.is_mounted = mount != NULL;
    launch->tag = run_tag(state, self, depth);
    launch->run_folder = run_folder(state, launch->tag);
    if (launch->client)
        launch_set(launch, "MCPCONF_DEPTH", format("%ld", depth));
    enter_session(&run, self);
    make_plan(&run);
    carry_out_plan(&run, tell_user(&run));
    return become_program(launch->client ? run.program : launch->argv.items[0], &launch->argv,
                          label);
}

static const struct flag flags[] = {QUERY_FLAGS, {0}};

const struct command run_command = {
    .name = "run",
    .run = command_run,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .flags_end_at_argument = true,
    .skips_revival = true,
    .shielding = SHIELD_NOTHING,
};

/* What a shim does: `run` for the real client, or nothing at all. */
enum exit_status run_as_shim(const struct invocation *invocation)
{
    const struct environment *environment = &invocation->process.environment;
    const char *name = invocation->arguments.items[0];
    const struct run run = understand(invocation);
    const char *off = environment_setting(environment, "MCPCONF_OFF");
    if ((off && !strings_equal(off, "0")) || run.steps_aside)
        return become_program(find_real_client(name), &invocation->arguments, name);

    /* After `mcpconf run -- bash -c claude`, the client joins that run's session. */
    struct invocation as_run = *invocation;
    const char *outer = environment_setting(environment, "MCPCONF_SESSION");
    if (outer && !run.picks_worktree && !run.detaches &&
        strings_equal(environment_setting(environment, "MCPCONF_AWAITS_CLIENT_IN"),
                      run.launch.workspace) &&
        session_exists(require_state(invocation), outer))
        as_run.session = outer;
    return command_run(&as_run);
}
