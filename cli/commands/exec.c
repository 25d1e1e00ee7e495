/*
 * `exec` is called by hand, by a launch file (with --client), or by an entry in a client's own file
 * (with --for). stdin and stdout are the protocol, and the terminal is the client's: nothing here
 * may use them.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/bridging.h"
#include "cli/commands/command_table.h"
#include "cli/linked_start.h"
#include "cli/logging.h"
#include "cli/programs.h"
#include "cli/query.h"
#include "core/clients/exec_call.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/clients/known_clients.h"
#include "core/secrets/declaration.h"

enum { DEEPEST_NESTING = 8 };

static struct {
    const struct client *client;
    bool is_linked;           /* --for was given */
    bool is_from_launch_file; /* --with or --state was given */
    bool client_filters;      /* The client's own entry has the tool filter. */
    const char *state;        /* the folder that has the session of a run */
    const char *headers_for;  /* the mark of the host that the client calls */
} options;

static int record_directory(struct session *session, const void *directory)
{
    session->follows_client = false;
    return settings_set(&session->settings, SETTING_CWD, text_of(directory));
}

/* A client that picks a worktree starts its servers there, which is how we learn of it. */
static void follow_client(const struct invocation *invocation)
{
    struct state state;
    struct session session;
    if (invocation->session && (options.is_from_launch_file || options.is_linked) &&
        !options.headers_for && state_open(state_folder(invocation), &state) == 0 &&
        session_load(&state, invocation->session, &session) == 0 && session.follows_client &&
        !text_is(
            text_of(session.settings.value[SETTING_CWD] ? session.settings.value[SETTING_CWD] : ""),
            invocation->process.directory))
        session_update(&state, invocation->session, record_directory,
                       invocation->process.directory);
}

static void tell_refusal(const char *name, const struct refusal *refusal)
{
    const char *near = did_you_mean(name, &refusal->known_names);
    complain("server \"%s\": %s%s", name, refusal->cause,
             near[0] ? near : format("; %s", refusal->cure));
}

static struct server_start refused(const char *cause, const char *cure)
{
    return (struct server_start){START_REFUSED, .refusal = {cause, cure}};
}

static enum access_event event_of(const struct server_start *start)
{
    if (!options.headers_for)
        return start->refusal.cause || start->kind == START_REFUSED ? ACCESS_REFUSED : ACCESS_START;
    const bool is_same_host =
        start->kind == START_REMOTE && strcmp(start->remote.host_mark, options.headers_for) == 0;
    return is_same_host ? ACCESS_HEADERS : ACCESS_REFUSED;
}

static enum exit_status print_headers(const struct server_start *start)
{
    if (event_of(start) != ACCESS_HEADERS)
        return complain("server \"%s\" has moved since the client started, and its old host gets "
                        "no secret; restart the client",
                        start->name);
    puts(json_line(start->remote.headers));
    return STATUS_OK;
}

/* A launch file's server starts all the same, since `run` has warned of the secret. */
static void refuse_if_secret_is_unset(struct server_start *start)
{
    if (!options.is_linked || !start->unset_secret)
        return;
    start->kind = START_REFUSED;
    start->refusal = (struct refusal){
        format("the profile %s has no secret %s", start->profile, start->unset_secret),
        format("run: %s", secret_set_in_profile(start->unset_secret, start->profile))};
}

/* A server may be a call of `exec`, as a second name with another profile. */
static void refuse_if_circular(struct server_start *start)
{
    if (!exec_call_of(&start->local.argv, &(struct exec_call){0}))
        return;
    const char *counted = getenv("MCPCONF_EXEC_DEPTH");
    const long depth = counted ? strtol(counted, NULL, 10) + 1 : 1;
    environment_set(&start->local.env, "MCPCONF_EXEC_DEPTH", format("%ld", depth));
    if (depth <= DEEPEST_NESTING)
        return;
    start->kind = START_REFUSED;
    start->refusal =
        (struct refusal){"its command leads back to itself", "give it the server's own command"};
}

static void log_start(const struct invocation *invocation, const struct server_start *start)
{
    log_exec(invocation, event_of(start),
             start->name ? start->name : invocation->arguments.items[0], start,
             options.client ? options.client->name : NULL);
}

/* It logs the outcome, and has told any refusal on stderr. */
static struct server_start find_start(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    const struct wanted_server wanted = {name, options.client, .starts_daemon = options.is_linked,
                                         .falls_back_to_own_variables =
                                             options.is_from_launch_file};
    follow_client(invocation);
    struct server_start start = refused("it cannot be resolved", "`mcpconf explain` says why");
    const bool is_answered = query_server_start(invocation, &wanted, &start);
    refuse_if_secret_is_unset(&start);
    refuse_if_circular(&start);
    log_start(invocation, &start);
    if (is_answered && start.refusal.cause)
        tell_refusal(name, &start.refusal);
    FOR_EACH(warning, &start.warnings)
        complain("%s", *warning);
    if (options.client_filters)
        start.filter = (struct tool_filter){0};
    return start;
}

static enum exit_status serve(const struct invocation *invocation)
{
    const struct server_start start = find_start(invocation);
    /* A linked entry is there in every folder, and its client should show no failure for that. */
    if (options.is_linked && (start.kind == START_UNKNOWN || start.kind == START_DISABLED))
        return run_empty_server(invocation->arguments.items[0]);
    if (start.refusal.cause)
        return STATUS_FAILED;
    if (options.headers_for)
        return print_headers(&start);
    return needs_bridge(&start) ? run_bridge(&start) : become_server(&start);
}

static struct server_start find_for_roots(const string_list *roots, void *linked)
{
    const struct invocation in_first =
        linked_start_in(linked, roots->count ? roots->items[0] : NULL);
    const char *clash = linked_start_clash(linked, roots);
    if (!clash)
        return find_start(&in_first);
    struct server_start start = refused(clash, "open those folders in separate windows");
    start.workspace = roots->items[0];
    log_start(&in_first, &start);
    return start;
}

static enum exit_status serve_linked(const struct invocation *invocation)
{
    struct linked_start linked = linked_start_locate(invocation);
    return linked.lacks_folder
               ? run_for_roots(invocation->arguments.items[0], find_for_roots, &linked)
               : serve(&linked.invocation);
}

/* A client may strip the variables that lead to the mount, but the run's holder has them. */
static void take_runs_variables(struct invocation *invocation)
{
    struct environment *own = &invocation->process.environment;
    environment_set(own, "XDG_STATE_HOME", path_parent(options.state));
    struct state state;
    struct session session;
    struct environment runs;
    if (!invocation->session || state_open(options.state, &state) < 0 ||
        session_load(&state, invocation->session, &session) < 0 ||
        (process_environment(session.holder.pid, &runs) < 0 &&
         process_environment(session.owner.pid, &runs) < 0))
        return;
    for (const char *const *name = NAMES("HOME", "MCPCONF_MOUNT", "XDG_RUNTIME_DIR"); *name;
         name++) {
        const char *value = environment_setting(&runs, *name);
        environment_set(own, *name, value ? value : "");
    }
}

static enum exit_status command_exec(const struct invocation *given)
{
    struct invocation invocation = *given;
    options.is_from_launch_file |= options.state != NULL;
    if (options.state)
        take_runs_variables(&invocation);
    return options.is_linked ? serve_linked(&invocation) : serve(&invocation);
}

static bool take_client(struct invocation *invocation, const char *name)
{
    (void)invocation;
    options.client = client_argument(name);
    return options.client != NULL;
}

static bool take_for(struct invocation *invocation, const char *name)
{
    options.is_linked = true;
    return take_client(invocation, name);
}

/* --with NAME=VALUE is for our own use: the server's environment stays as it is. */
static bool take_variable(struct invocation *invocation, const char *assignment)
{
    struct text value = text_of(assignment);
    const struct text name = text_take_until(&value, '=');
    table_put(&invocation->process.environment.values, name, text_string(value));
    options.is_from_launch_file = true;
    return true;
}

static const struct flag flags[] = {
    QUERY_FLAGS,
    {"for", .take = take_for, .complete = complete_any_client},
    {"client", .take = take_client, .is_hidden = true},
    {"client-filters", .on = &options.client_filters, .is_hidden = true},
    {"state", .value = &options.state, .is_hidden = true},
    {"with", .take = take_variable, .is_hidden = true},
    {"headers", .value = &options.headers_for, .is_hidden = true},
    {0},
};

const struct command exec_command = {
    .name = "exec",
    .synopsis = "[--for CLIENT] [--session ID] [--cwd DIR] [INPUTS] SERVER",
    .summary = "serve one server on stdin and stdout, with its secrets as they are now",
    .run = command_exec,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_servers,
    .skips_revival = true,
    .shielding = SHIELD_UNTIL_EXEC,
};
