/* stdin and stdout are the protocol here, and the terminal is the client's: nothing may use them.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/bridging.h"
#include "cli/commands/table.h"
#include "cli/logging.h"
#include "cli/programs.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/base/spelling.h"

static struct {
    bool is_from_launch_file; /* --with was given */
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
    if (invocation->session && options.is_from_launch_file && !options.headers_for &&
        state_open(state_folder(invocation), &state) == 0 &&
        session_load(&state, invocation->session, &session) == 0 && session.follows_client &&
        !text_is(
            text_of(session.settings.value[SETTING_CWD] ? session.settings.value[SETTING_CWD] : ""),
            invocation->process.directory))
        session_update(&state, invocation->session, record_directory,
                       invocation->process.directory);
}

static enum exit_status refuse(const char *name, const struct refusal *refusal)
{
    const char *near = did_you_mean(name, &refusal->known_names);
    return complain("server \"%s\": %s%s", name, refusal->cause,
                    near[0] ? near : format("; %s", refusal->cure));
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

static enum exit_status command_exec(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    follow_client(invocation);
    struct server_start start = {START_REFUSED};
    const bool is_answered = query_server_start(invocation, name, &start);
    log_exec(invocation, event_of(&start), name, &start, NULL);
    if (!is_answered)
        return STATUS_FAILED;
    if (start.refusal.cause)
        return refuse(name, &start.refusal);
    FOR_EACH(warning, &start.warnings)
        complain("%s", *warning);
    if (options.headers_for)
        return print_headers(&start);
    if (needs_bridge(&start))
        return run_bridge(&start);
    return become_server(&start);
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
    {"with", .take = take_variable, .is_hidden = true},
    {"headers", .value = &options.headers_for, .is_hidden = true},
    {0},
};

const struct command exec_command = {
    .name = "exec",
    .synopsis = "[--session ID] [--cwd DIR] [INPUTS] SERVER",
    .summary = "serve one server on stdin and stdout, with its secrets as they are now",
    .run = command_exec,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_servers,
    .skips_revival = true,
    .shielding = SHIELD_UNTIL_EXEC,
};
