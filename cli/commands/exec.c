/*
 * `exec` is called by hand, or with --for by an entry in a client's own file or in a launch file.
 * It becomes a local server, and stays between the client and a remote, filtered or lazy one.
 * stdin and stdout are the protocol, and the terminal is the client's: nothing here may use them.
 */
#include <stdlib.h>
#include <sys/wait.h>

#include "cli/commands/command_table.h"
#include "cli/logging.h"
#include "cli/mounting.h"
#include "cli/programs.h"
#include "cli/query.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/clients/audience.h"
#include "core/clients/exec_call.h"
#include "core/relay/deferred.h"
#include "core/start/linked_start.h"
#include "core/state/link_environment.h"

enum { STATUS_SIGNALLED = 128, DEEPEST_NESTING = 8 };

static struct {
    const struct client *client; /* --for */
} options;

/* Finding what to start. */

/* What holds for each start that this process makes. A lazy or an editor's server has several. */
struct search {
    struct invocation invocation;
    struct linked_start linked;
};

/* The server inherits this process's own variables, so the kept values go there too. */
static void take_link_environment(struct process_env *process, const char *client)
{
    const char *config_home = profile_home_folder(process, &(struct files){0});
    const struct table given = process->environment.values;
    process->environment = link_environment_apply(&process->environment, config_home, client);
    const struct table *all = &process->environment.values;
    for (void *at = table_first(&given); at; at = table_next(&given, at))
        if (*(const char *)table_value(at) && !table_get(all, table_key(at)))
            unsetenv(table_key(at).data);
    for (void *at = table_first(all); at; at = table_next(all, at))
        if (table_value(at) != table_get(&given, table_key(at)))
            setenv(table_key(at).data, table_value(at), 1);
}

static struct search search_begin(struct invocation invocation)
{
    if (options.client)
        take_link_environment(&invocation.process, options.client->name);
    const struct request given = {require_state(&invocation), invocation.session,
                                  .settings = invocation.settings, .process = invocation.process};
    const struct linked_start linked = linked_start_locate(&given, options.client);
    invocation.process = linked.request.process;
    invocation.session = linked.request.session_id;
    invocation.given[SETTING_PROFILE] &= !linked.fallback_profile;
    return (struct search){invocation, linked};
}

static int record_directory(struct session *session, const void *directory)
{
    session->follows_client = false;
    return settings_set(&session->settings, SETTING_CWD, text_of(directory));
}

/* A client that picks a worktree starts its servers there, which is how we learn of it. */
static void follow_client(const struct invocation *invocation, const struct state *state)
{
    const char *directory = invocation->process.directory;
    struct session session;
    if (invocation->session && options.client &&
        session_load(state, invocation->session, &session) == 0 && session.follows_client &&
        !strings_equal(session.settings.value[SETTING_CWD], directory))
        session_update(state, invocation->session, record_directory, directory);
}

/*
 * A named session has the mount's environment, which lacks the variables of an editor's own. So
 * this resolves again with those that the server needs, if there are any.
 */
static struct result *with_own_variables(const struct invocation *invocation, struct result *result)
{
    const struct server *server =
        server_for_client(result, options.client, invocation->arguments.items[0]);
    struct request *request = arena_copy(result->request, sizeof *request);
    if (!server || !options.client || !request->session_id || request->has_own_environment)
        return result;
    bool has_added = false;
    FOR_EACH(use, &server->uses) {
        const char *value = environment_setting(&invocation->process.environment, use->name);
        if (use->is_missing && value &&
            !environment_setting(&request->process.environment, use->name)) {
            environment_set(&request->process.environment, use->name, value);
            has_added = true;
        }
    }
    return has_added ? resolve_request(request, result->files) : result;
}

/* A server may itself call `exec`, to serve another one with another profile, and so may loop. */
static void refuse_if_circular(struct server_start *start)
{
    if (!exec_call_of(&start->local.argv, &(struct exec_call){0}))
        return;
    const char *counted = getenv("MCPCONF_EXEC_DEPTH");
    const long depth = counted ? strtol(counted, NULL, 10) + 1 : 1;
    environment_set(&start->local.env, "MCPCONF_EXEC_DEPTH", format("%ld", depth));
    if (depth > DEEPEST_NESTING)
        start_refuse(start, "its command leads back to itself", "give it the server's own command");
}

static void refuse_if_overruled(struct server_start *start, const struct client *client)
{
    const char *name = variable_of_repository(start->result, client, start->server);
    if (name)
        start_refuse(
            start,
            format("this repository's file for %s gives it another %s than the profile does",
                   client->name, name),
            format("run `mcpconf trust`, or: mcpconf set %s %s=VALUE --here",
                   path_quoted(start->name), path_quoted(name)));
}

static struct server_start resolve_start(const struct invocation *invocation, struct result *result,
                                         bool may_sleep)
{
    const struct client *client = options.client;
    const struct server *server = server_for_client(result, client, invocation->arguments.items[0]);
    const char *identity = server_lazy_identity(result, server, client);
    if (identity && may_sleep) {
        struct server_start start = start_of_server(result, server, client);
        start.lazy_identity = identity;
        start.sleeps = start_is_possible(&start);
        if (start.sleeps)
            return start;
    }
    if (server && server->unfetched.count > 0 && client_gets(client, server->entry)) {
        /* A client starts all its servers at once, and with the daemon they ask a manager once. */
        if (client)
            automount_quietly(invocation, result->request->state);
        const struct fetch_options fetching = fetch_options_for(result->request, NEVER_PROMPTS);
        server = server_fetch_secrets(result, server, &fetching);
    }
    struct server_start start = start_of_server(result, server, client);
    start.lazy_identity = identity;
    refuse_if_circular(&start);
    if (client && start.kind == START_LOCAL)
        refuse_if_overruled(&start, client);
    start_run_header_helper(&start);
    return start;
}

/*
 * This resolves anew for each start, so a server that wakes gets the secrets as they are then.
 * Unless the server sleeps, it logs the outcome, and tells any refusal on stderr.
 */
static struct server_start find_start(const string_list *roots, bool may_sleep, void *context)
{
    const struct search *search = context;
    const struct linked_start *linked = &search->linked;
    const string_list *folders = linked->needs_roots ? roots : &linked->folders;
    struct invocation invocation = search->invocation;
    invocation.settings = linked_start_settings(linked, folders);
    const char *name = invocation.arguments.items[0];
    const char *clash = linked_start_clash(linked, folders);
    follow_client(&invocation, linked->request.state);
    struct result *result = clash ? NULL : query_try_resolve(&invocation, linked->request.state);
    struct server_start start = {.workspace = clash ? folders->items[0] : NULL};
    if (result)
        start = resolve_start(&invocation, with_own_variables(&invocation, result), may_sleep);
    else if (clash)
        start_refuse(&start, clash, "open those folders in separate windows");
    else
        start_refuse(&start, "it cannot be resolved", "`mcpconf explain` says why");
    if (start.sleeps)
        return start;
    log_start(&invocation, name, &start, linked->starter);
    const char *near = did_you_mean(name, &start.refusal.known_names);
    if (start.refusal.cause && (result || clash))
        complain("server \"%s\": %s%s", name, start.refusal.cause,
                 near[0] ? near : format("; %s", start.refusal.cure));
    FOR_EACH(warning, &start.warnings)
        complain_line(*warning);
    return start;
}

/* Serving it. */

static void warn(const char *sentence)
{
    complain_line(sentence);
}

/* `ending` is a negative errno, the signal that has stopped the bridge, or 0. */
static enum exit_status status_of_bridge(const char *name, int ending, int wait_status)
{
    if (ending < 0)
        die("server \"%s\": the bridge cannot go on: %s", name, strerror(-ending));
    const int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : wait_status ? 0 : ending;
    return (enum exit_status)(signal ? STATUS_SIGNALLED + signal : WEXITSTATUS(wait_status));
}

static enum exit_status serve(const struct server_start *start, const char *name)
{
    /* A linked entry is there in every folder, and its client should show no failure for that. */
    die_unless(!start->refusal.cause || (start->kind != START_REFUSED && options.client));
    if (start->kind == START_LOCAL && !tool_filter_is_set(&start->filter))
        return become_server(start);
    struct upstream *upstream = NULL;
    struct fault fault = {0};
    if (start->kind == START_LOCAL) {
        die_unless(enter_server_folder(start));
        const int error = local_open(start, false, &upstream, &fault);
        if (error < 0)
            return cannot_run_server(start, error);
    }
    /* The limit is set after a local server has started, which would otherwise inherit it. */
    limit_core_size_to_zero();
    upstream = upstream ? upstream : upstream_open(start, false, &fault);
    name = start->refusal.cause ? name : start->name;
    if (!upstream)
        die("server \"%s\": %s; %s", name, fault.cause, fault.cure);
    const int ending = bridge_run(upstream, name, warn);
    return status_of_bridge(name, ending, upstream->wait_status);
}

static enum exit_status command_exec(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    struct search search = search_begin(*invocation);
    struct deferral deferral = {find_start, &search, search.linked.request.state,
                                .only_profile = search.linked.only_profile};
    struct server_start start;
    if (search.linked.needs_roots) {
        deferral.entry = format("%s for %s", name, options.client->name);
    } else {
        start = find_start(NULL, true, &search);
        if (!start.sleeps)
            return serve(&start, name);
        deferral.sleeper = &start;
    }
    int wait_status;
    const int ending = deferred_run(&deferral, name, warn, &wait_status);
    return status_of_bridge(name, ending, wait_status);
}

static const struct flag flags[] = {
    QUERY_FLAGS,
    {"for", .client = &options.client, .complete = complete_any_client},
    {0},
};

const struct command exec_command = {
    .name = "exec",
    .run = command_exec,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_servers,
    .skips_revival = true,
    .shielding = SHIELD_UNTIL_EXEC,
};
