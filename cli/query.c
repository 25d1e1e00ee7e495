#include "cli/query.h"

#include <errno.h>
#include <unistd.h>

#include "cli/mounting.h"
#include "cli/supply.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/views/explain_json.h"
#include "core/state/mount_record.h"
#include "core/system/io.h"
#include "core/system/status.h"

static const char *session_asked_for(const struct invocation *invocation, const struct state *state)
{
    if (invocation->session)
        return invocation->session;
    const char *own = environment_setting(&invocation->process.environment, "MCPCONF_SESSION");
    return own && session_exists(state, own) ? own : NULL;
}

static struct result *resolve_once(const struct invocation *invocation, const struct state *state)
{
    const char *id = session_asked_for(invocation, state);
    struct files *files = arena_alloc(sizeof *files);
    struct request *request = arena_alloc(sizeof *request);
    *request = (struct request){
        .state = state,
        .process = invocation->process,
        .flags = invocation->settings,
        .program = invocation->program,
        .mount_folder = default_mount_folder(invocation),
    };
    if (id && !has_setting_flags(invocation))
        request->settings =
            mount_record_load(state, mountpoint_canonical(request->mount_folder)).settings;
    if (!id && !invocation->settings.value[SETTING_PROFILE])
        request->missing_id = request_missing_session(state, &invocation->process.environment);
    const int error = id ? request_add_session(request, id, files) : 0;
    if (error < 0) {
        complain_of_session(state, id, error);
        return NULL;
    }
    struct settings settings = invocation->settings;
    settings_fall_back(&settings, &request->settings);
    request->settings = settings;
    return resolve_request(request, files);
}

static struct result *resolve_in(const struct invocation *invocation, const struct state *state)
{
    const struct arena_mark before = arena_mark();
    for (unsigned tries = 0;; arena_rewind(before)) {
        struct result *result = resolve_once(invocation, state);
        if (!result || !result->files->met_a_save || !saves_wait(&tries))
            return result;
    }
}

struct result *query_resolve(const struct invocation *invocation)
{
    struct state *state = arena_alloc(sizeof *state);
    return open_state(state_folder(invocation), state) ? resolve_in(invocation, state) : NULL;
}

struct result *query_resolve_readable(const struct invocation *invocation)
{
    struct result *result = query_resolve(invocation);
    if (!result || !findings_have_error(&result->findings))
        return result;
    report_problems(query_problems(&(struct query){.result = result}), NULL);
    return NULL;
}

bool query_open(const struct invocation *invocation, const struct view *view, struct query *query)
{
    struct state *state = arena_alloc(sizeof *state);
    if (!open_state(state_folder(invocation), state))
        return false;
    const char *id = session_asked_for(invocation, state);
    const bool is_in_mount = id && !has_setting_flags(invocation) && session_exists(state, id);
    const struct mount *mount = is_in_mount ? live_mount(invocation, state) : NULL;
    if (is_in_mount && !mount) {
        automount_revive(invocation);
        mount = live_mount(invocation, state);
    }
    const struct fetch_options options = fetch_options_for(
        invocation, state, view->kind->secrets == SHOWS_ONE_SERVER ? NEVER_PROMPTS : MAY_PROMPT);
    /* The daemon cannot prompt, so with a terminal we fetch for it. */
    struct result *result = NULL;
    if (!mount || (options.has_terminal && !view->kind->reports_errors)) {
        result = resolve_in(invocation, state);
        if (!result)
            return false;
        view_fetch_secrets(view, result, &options);
    }
    *query = mount ? (struct query){.folder = session_folder(mount->folder, id)}
                   : (struct query){.result = result};
    return true;
}

int query_view(struct query *query, const struct view *view, struct text *content)
{
    if (query->result)
        return view_generate(view, query->result, &query->notes, content);
    return io_read_file(path_join(query->folder, view_path(view)), LIMIT_OUTPUT_BYTES, content);
}

/* NULL after a message. */
static json_t *query_json(struct query *query, const struct view *view)
{
    struct text printed;
    const int error = query_view(query, view, &printed);
    json_t *answer =
        error == 0 ? json_loadb(printed.data, printed.size, JSON_ALLOW_NUL, NULL) : NULL;
    if (!answer)
        complain("cannot read %s: %s",
                 query->folder ? path_join(query->folder, view_path(view)) : view->name,
                 strerror(error ? -error : EBADMSG));
    return answer;
}

/* Only a daemon that was replaced between two of our reads can send such a record. */
static bool refuse_record(void)
{
    complain("another version of mcpconf has just taken over the mount; try again");
    return false;
}

static bool read_server_start(struct query *query, const struct view *view,
                              struct server_start *start)
{
    json_t *record = query_json(query, view);
    return record && (server_start_decode(record, start) || refuse_record());
}

static bool resolve_server_start(const struct invocation *invocation, const struct view *view,
                                 bool starts_daemon, struct server_start *start)
{
    struct result *result = query_resolve(invocation);
    if (!result)
        return false;
    if (starts_daemon && view_needs_manager(view, result))
        automount_quietly(invocation, result->request->state);
    const struct fetch_options options =
        fetch_options_for(invocation, result->request->state, NEVER_PROMPTS);
    view_fetch_secrets(view, result, &options);
    return read_server_start(&(struct query){.result = result}, view, start);
}

/* A named session has the mount's environment, which lacks the variables of an editor's own. */
static bool has_what_is_unset(const struct invocation *invocation, const struct server_start *start)
{
    FOR_EACH(name, &start->unset)
        if (environment_setting(&invocation->process.environment, *name))
            return true;
    return false;
}

bool query_server_start(const struct invocation *invocation, const struct wanted_server *wanted,
                        struct server_start *start)
{
    const struct view view = view_for_exec(wanted->name, wanted->client);
    struct query query;
    if (wanted->starts_daemon && !invocation->session)
        return resolve_server_start(invocation, &view, true, start);
    if (!query_open(invocation, &view, &query) || !read_server_start(&query, &view, start))
        return false;
    return !query.folder || !wanted->falls_back_to_own_variables ||
           !has_what_is_unset(invocation, start) ||
           resolve_server_start(invocation, &view, false, start);
}

bool query_run_start(struct query *query, const struct view *view, struct run_start *start)
{
    json_t *record = query_json(query, view);
    return record && (run_start_decode(record, start) || refuse_record());
}

json_t *query_explanation(struct query *query)
{
    const struct view view = view_named(IN_SESSION, "explain.json");
    return query->result ? view_explanation(query->result) : query_json(query, &view);
}

json_t *query_problems(struct query *query)
{
    if (!query->result)
        return query_explanation(query);
    struct result without_servers = *query->result;
    without_servers.servers.count = 0;
    without_servers.findings = findings_copy(&query->result->findings);
    findings_add_all(&without_servers.findings, &query->notes);
    return explain_json(&without_servers);
}

bool report_problems(const json_t *explanation, const char *client)
{
    print_text(stderr, explain_problems(explanation, client, colouring_for(stderr)));
    return json_is_true(json_object_get(explanation, "readable"));
}

string_list server_names(const struct result *result)
{
    string_list names = {0};
    FOR_EACH(server, &result->servers)
        string_list_add(&names, text_string(server->entry->name));
    return names;
}

const struct server *server_named(const struct result *result, const char *name)
{
    FOR_EACH(server, &result->servers)
        if (text_is(server->entry->name, name))
            return server;
    const string_list names = server_names(result);
    const char *near = did_you_mean(name, &names);
    complain("there is no server \"%s\"%s", name, near[0] ? near : "; `mcpconf ls` lists them");
    return NULL;
}
