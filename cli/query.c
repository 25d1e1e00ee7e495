#include "cli/query.h"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "cli/mounting.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/resolve/layers.h"

/* The daemon's cache of secrets, as a command reaches it. fs/secret_cache.c is the other end. */
struct remote_cache {
    struct secret_cache cache;
    struct invocation invocation;
    const char *path; /* found at first use; empty if there is no daemon */
};

static const char *path_of(struct secret_cache *cache)
{
    struct remote_cache *own = (struct remote_cache *)cache;
    if (!own->path) {
        const struct mount *mount = live_mount(&own->invocation, cache->state);
        own->path = mount ? path_join(mount->folder, DAEMON_FOLDER) : "";
    }
    return own->path;
}

static const char *attribute_name(const char *key, struct process_id run)
{
    return format("user.%s.%d.%llu", key, run.pid, run.started);
}

static bool get(struct secret_cache *cache, const char *key, struct process_id run,
                struct cached_secret *cached)
{
    char *room = arena_alloc(XATTR_SIZE_MAX);
    const ssize_t size = getxattr(path_of(cache), attribute_name(key, run), room, XATTR_SIZE_MAX);
    return size > 0 && cached_secret_decode((struct text){room, (size_t)size}, cached);
}

static void put(struct secret_cache *cache, const char *key, struct process_id run,
                const struct cached_secret *cached)
{
    const struct text encoded = cached_secret_encode(cached);
    setxattr(path_of(cache), attribute_name(key, run), encoded.data, encoded.size, 0);
}

struct fetch_options fetch_options_for(const struct request *request, enum prompting prompting)
{
    const struct remote_cache cache = {{get, put, request->state}, {request->process}};
    return (struct fetch_options){
        .cache = arena_copy(&cache, sizeof cache),
        .may_fetch = true,
        .has_terminal = prompting == MAY_PROMPT && has_terminal(),
    };
}

/* Leaves `process` as it is if the daemon does not answer. */
static void ask_for_process(const struct mount *mount, struct process_env *process)
{
    struct buffer block = {0};
    for (ssize_t size = XATTR_SIZE_MAX; size == XATTR_SIZE_MAX; block.size += (size_t)size) {
        buffer_reserve(&block, XATTR_SIZE_MAX);
        size = getxattr(path_join(mount->folder, DAEMON_FOLDER),
                        format(PROCESS_ATTRIBUTE "%zu", block.size), block.data + block.size,
                        XATTR_SIZE_MAX);
        if (size < 0)
            return;
    }
    struct text rest = buffer_text(&block);
    process->directory = text_string(text_take_until(&rest, '\0'));
    process->environment = environment_from_block(rest);
}

/* Makes a session's request the one that its mount would make, so that we agree with `cat`. */
static void add_mount(struct request *request)
{
    /* A client may strip the variables that lead to the mount, but a run's session has them. */
    const struct invocation of_session = {request->process, request->program};
    const struct mount *mount = live_mount(&of_session, request->state);
    if (!mount)
        automount_revive(&of_session);
    mount = mount ? mount : live_mount(&of_session, request->state);
    request->mount_folder = mount ? mount->folder : default_mount_folder(&of_session);
    const struct mount_record record =
        mount_record_load(request->state, mountpoint_canonical(request->mount_folder));
    settings_fall_back(&request->settings, &record.settings);
    if (mount && !request->has_own_environment)
        ask_for_process(mount, &request->process);
}

static struct result *resolve_once(const struct invocation *invocation, const struct state *state)
{
    const struct environment *environment = &invocation->process.environment;
    const char *missing = request_missing_session(state, environment);
    const char *id = invocation->session;
    if (!id && !missing)
        id = environment_setting(environment, "MCPCONF_SESSION");
    struct files *files = arena_alloc(sizeof *files);
    struct request *request = arena_alloc(sizeof *request);
    *request = (struct request){state, .process = invocation->process,
                                .flags = invocation->settings, .program = invocation->program};
    request->missing_id = id || invocation->settings.value[SETTING_PROFILE] ? NULL : missing;
    const int error = id ? request_add_session(request, id, files) : 0;
    if (error < 0) {
        complain_of_session(state, id, error);
        return NULL;
    }
    if (id && !has_setting_flags(invocation))
        add_mount(request);
    struct settings settings = invocation->settings;
    settings_fall_back(&settings, &request->settings);
    request->settings = settings;
    return resolve_request(request, files);
}

struct result *query_try_resolve(const struct invocation *invocation, const struct state *state)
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
    struct result *result = query_try_resolve(invocation, require_state(invocation));
    die_unless(result != NULL);
    /* Only launch files name the mount, so `exec` does not read the mount table for it. */
    if (!result->request->mount_folder) {
        struct request *request = arena_copy(result->request, sizeof *request);
        request->mount_folder = default_mount_folder(invocation);
        result->request = request;
    }
    return result;
}

struct result *query_resolve_readable(const struct invocation *invocation)
{
    struct result *result = query_resolve(invocation);
    if (findings_have_error(&result->findings))
        die_unless(report_problems(&result->findings, NULL));
    return result;
}

struct result *query_for_view(const struct invocation *invocation, const struct view *view)
{
    struct result *result = query_resolve(invocation);
    const struct fetch_options options = fetch_options_for(result->request, MAY_PROMPT);
    view_fetch_secrets(view, result, &options);
    return result;
}

bool report_problems(const struct findings *findings, const char *client)
{
    print_text(stderr, explain_problems(findings, client, colouring_for(stderr)));
    return !findings_have_error(findings);
}

static const char *cure_for_outside(const struct outside_server *server)
{
    const struct client *client = server->client;
    if (server->kind == OUTSIDE_OWN)
        return "`mcpconf import --link` takes in any that has no `bridge: false`";
    if (server->kind == OUTSIDE_PLUGIN)
        return "switch that plugin off, and `mcpconf add` its server";
    if (server->kind == OUTSIDE_UNREADABLE)
        return "mcpconf cannot read that file; `mcpconf import --link` says why";
    const char *other = client->launcher.plan ? "start it by its shim, from `mcpconf shims`"
                        : client->linked_file ? format("run `mcpconf link %s`", client->name)
                                              : "switch that off in the client";
    if (server->kind == OUTSIDE_CLASH && server->is_whole && !client->fails_on_merge)
        return format(
            "that replaces your entry of the same name, and gets none of your secrets; %s", other);
    if (server->kind == OUTSIDE_CLASH)
        return format("it mixes that into your entry of the same name%s; run `mcpconf trust`",
                      server->is_whole ? ", and with a URL there does not start, even by its shim"
                                       : "");
    return client->projects_key
               ? format("run `mcpconf trust` and `mcpconf link --user %s`", client->name)
               : format("it reads that file by itself; %s", other);
}

void print_outside(const struct result *result, const outside_list *outside)
{
    const char *home = environment_home(&result->request->process.environment);
    if (outside->count > 0)
        print_hanging(TONE_HEADING, "", "Outside mcpconf, whatever the profile:");
    string_list names = {0};
    FOR_EACH(server, outside) {
        string_list_add(&names, server->name ? server->name : "any servers");
        const struct outside_server *next = server + 1;
        if (next < outside->items + outside->count && next->file == server->file &&
            next->kind == server->kind && next->is_whole == server->is_whole)
            continue;
        print_hanging(
            TONE_BAD, format("  %s: ", server->client->name),
            format("%s, from %s", join(&names, ", "), path_with_tilde(server->file, home)));
        print_hanging(TONE_DIM, "    ", cure_for_outside(server));
        names = (string_list){0};
    }
}

/* A server that is off has not been resolved, and neither have its layers been shaped. */
static const struct entry *as_inherited(const struct entry *entry, enum shape shape)
{
    while (entry && shape == SHAPE_CHANGE && !entry->source->is_inherited)
        entry = entry->change;
    struct entry *copy = entry ? arena_copy(entry, sizeof *entry) : NULL;
    if (!copy || !shape_normalise(entry->node, shape, &copy->node, &(struct fault){0}))
        return NULL;
    copy->change = as_inherited(entry->change, SHAPE_CHANGE);
    return copy;
}

void tell_inherited_settings(const struct result *result, const struct entry *entry,
                             const struct table *replaced)
{
    const struct entry *inherited = as_inherited(entry, SHAPE_WHOLE);
    const struct server server = inherited ? resolve_alone(result, inherited) : (struct server){0};
    bool is_first = true;
    FOR_EACH(setting, &server.settings) {
        if (server.status != SERVER_NEEDS_REVIEW || table_get(replaced, text_of(setting->name)))
            continue;
        if (is_first)
            say("\"%s\" brings these settings into the profile %s:", entry->label,
                result->inputs.profile.name);
        is_first = false;
        say("  %s: %s", setting->name, json_line(value_print(setting->value, POLICY_MASK)));
    }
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
    const struct server *server = result_server(result, name);
    if (server)
        return server;
    const string_list names = server_names(result);
    const char *near = did_you_mean(name, &names);
    die("there is no server \"%s\"%s", name, near[0] ? near : "; `mcpconf ls` lists them");
}
