#include "core/views/views.h"

#include <errno.h>

#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/clients/audience.h"
#include "core/clients/known_clients.h"
#include "core/clients/tool_filter.h"
#include "core/clients/writer.h"
#include "core/resolve/server_login.h"
#include "core/views/explanation.h"

enum { MOST_EXPLAINED_SERVERS = 10000 };

struct print_options print_options_for(const struct result *result, enum policy policy,
                                       struct findings *notes)
{
    return (struct print_options){&result->servers, &result->inputs.workspace, result->files,
                                  policy, notes};
}

/* The flags that would give a command these settings. An override has no such flag. */
static string_list flags_for(const struct settings *settings)
{
    static const char *const names[SETTING_COUNT] = {[SETTING_CWD] = "cwd",
                                                     [SETTING_PROFILE] = "profile",
                                                     [SETTING_SOURCES] = "source",
                                                     [SETTING_ENV_FILES] = "env-file"};
    string_list flags = {0};
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const bool is_list = setting == SETTING_SOURCES || setting == SETTING_ENV_FILES;
        const string_list values = is_list ? settings_paths(settings, setting)
                                           : string_list_of(NAMES(settings->value[setting]));
        FOR_EACH(value, &values)
            if (names[setting])
                string_list_add(&flags, format("--%s=%s", names[setting], *value));
    }
    if (settings->no_env)
        string_list_add(&flags, "--no-env");
    return flags;
}

static void add_variable(json_t *env, const char *name, const char *value)
{
    if (value)
        json_object_set(env, name, json_from_label(value));
}

/*
 * The variables that lead `exec` back to this result, since a client may pass on none. A run's
 * session has them all, so its entries need only the state folder.
 */
static json_t *variables_for(const struct result *result)
{
    const struct request *request = result->request;
    const struct environment *environment = &request->process.environment;
    json_t *env = json_object();
    add_variable(env, "XDG_STATE_HOME",
                 request->state ? path_parent(request->state->folder) : NULL);
    if (request->has_own_environment)
        return env;
    add_variable(env, "MCPCONF_MOUNT", request->mount_folder);
    add_variable(env, "MCPCONF_HOME", result->inputs.profile.config_home);
    add_variable(env, "MCPCONF_PATH", environment_setting(environment, "PATH"));
    for (const char *const *name = NAMES("HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS");
         *name; name++)
        add_variable(env, *name, environment_setting(environment, *name));
    return env;
}

struct print_options launch_options_for(const struct result *result, enum policy policy,
                                        struct findings *notes)
{
    const struct request *request = result->request;
    struct settings settings = request->session_id ? request->flags : request->settings;
    if (!request->session_id) {
        settings.value[SETTING_CWD] = result->inputs.workspace.path;
        settings.value[SETTING_PROFILE] = result->inputs.profile.name;
    }
    struct exec_entry exec = {request->program ? request->program : "mcpconf", flags_for(&settings),
                              variables_for(result)};
    if (request->session_id)
        string_list_add(&exec.flags, format("--session=%s", request->session_id));
    struct print_options printing = print_options_for(result, policy, notes);
    printing.exec = arena_copy(&exec, sizeof exec);
    return printing;
}

static json_t *config_of(const struct result *result, enum policy policy)
{
    json_t *servers = json_object();
    FOR_EACH(server, &result->servers) {
        if (server->status != SERVER_SERVED)
            continue;
        json_t *entry = value_print(server->fields, policy);
        tool_lists_restore(server, policy, entry);
        /* Our commands write these keys, and some readers refuse one that they do not know. */
        for (const char *const *key = NAMES("only", "lazy", "idle_timeout"); *key; key++)
            json_object_del(entry, *key);
        if (server_part(server, ROLE_BRIDGE))
            json_object_del(entry, "bridge");
        json_put(servers, server->entry->name, entry);
    }
    return json_pack("{so}", "mcpServers", servers);
}

static void add_clients_notes(struct result *result)
{
    /* The values are revealed, since a client may alter a secret's text. Only notes are kept. */
    const struct print_options printing =
        print_options_for(result, POLICY_REVEAL, &result->findings);
    for (const struct client *const *client = clients; *client; client++)
        if ((*client)->format.is_explained)
            client_translate(*client, &printing);
    FOR_EACH(server, &result->servers)
        for (const struct client *const *client = clients;
             server->transport != TRANSPORT_STDIO && *client; client++)
            if ((*client)->format.file_name && client_gets(*client, server->entry))
                defer_note_exposure(
                    &(struct translation){*client, &printing, server,
                                          .route = route_of(*client, server, IN_LAUNCH_FILE)});
}

struct result result_to_explain(const struct result *result)
{
    struct result shown = *result;
    shown.findings = findings_copy(&result->findings);
    /* The config may be large, and is not needed afterwards. */
    const struct arena_mark mark = arena_mark();
    const bool fits =
        findings_have_error(&shown.findings) || json_fits(config_of(result, POLICY_REVEAL));
    arena_rewind(mark);
    if (!fits)
        report_too_large(&shown.findings, (struct position){0});
    if (findings_have_error(&shown.findings))
        shown.servers.count = 0;
    if (shown.servers.count > MOST_EXPLAINED_SERVERS) {
        shown.unlisted += shown.servers.count - MOST_EXPLAINED_SERVERS;
        shown.servers.count = MOST_EXPLAINED_SERVERS;
    }
    servers_with_tokens(&shown.servers, shown.inputs.profile.name, &shown.findings);
    add_clients_notes(&shown);
    return shown;
}

/* These are numbered first. Then each client has a number in clients/, and one in launch/. */
static const struct view session_views[] = {
    {"mcp.json", IN_SESSION, SHOWS_ALL_SECRETS},
    {"redacted.json", IN_SESSION},
    {"explain.txt", IN_SESSION, .content = IS_EXPLANATION_TEXT},
    {"explain.json", IN_SESSION, .content = IS_EXPLANATION_JSON},
};

unsigned view_limit(void)
{
    return (unsigned)COUNT_OF(session_views) + 2 * CLIENT_COUNT;
}

struct view view_numbered(unsigned number)
{
    const size_t index = number - COUNT_OF(session_views);
    struct view view = {0};
    if (number < COUNT_OF(session_views)) {
        view = session_views[number];
    } else if (number < view_limit()) {
        view = index < CLIENT_COUNT ? (struct view){NULL, IN_CLIENTS, SHOWS_ALL_SECRETS}
                                    : (struct view){NULL, IN_LAUNCH, SHOWS_UNDEFERRED_SECRETS};
        view.client = clients[index % CLIENT_COUNT];
        view.name = view.client->format.file_name;
    }
    view.number = number;
    return view;
}

struct view view_named(enum view_folder folder, const char *name)
{
    for (unsigned number = 0; number < view_limit(); number++) {
        const struct view view = view_numbered(number);
        if (view.name && view.folder == folder && strings_equal(view.name, name))
            return view;
    }
    return (struct view){0};
}

struct view view_for_client(enum view_folder folder, const char *client)
{
    const struct client *named = client_named(client);
    return view_named(folder, named ? named->format.file_name : NULL);
}

bool view_is_listed_in(const struct view *view, enum view_folder folder)
{
    if (!view->name || view->folder != folder)
        return false;
    return !view->client || view->client->format.listing == LISTED_IN_BOTH ||
           (view->client->format.listing == LISTED_IN_LAUNCH && view->folder == IN_LAUNCH);
}

string_list view_client_names(void)
{
    string_list names = {0};
    for (const struct client *const *client = clients; *client; client++)
        if ((*client)->format.file_name)
            string_list_add(&names, (*client)->name);
    return names;
}

const char *view_folder_name(enum view_folder folder)
{
    return folder == IN_CLIENTS ? "clients" : folder == IN_LAUNCH ? "launch" : NULL;
}

const char *view_path(const struct view *view)
{
    const char *folder = view_folder_name(view->folder);
    return folder ? path_join(folder, view->name) : view->name;
}

/* Adds the logins' tokens, except for a launch file, which leaves them to `exec`. */
static struct result as_shown(const struct view *view, const struct result *result,
                              struct findings *notes)
{
    struct result shown = *result;
    if (view->folder != IN_LAUNCH)
        shown.servers = servers_with_tokens(&result->servers, result->inputs.profile.name, notes);
    return shown;
}

struct value view_plain_values(const struct view *view, const struct result *result)
{
    const struct client *client = view->client;
    const server_list servers = as_shown(view, result, &(struct findings){0}).servers;
    struct value values = {NODE_LIST};
    FOR_EACH(server, &servers) {
        if (server->status != SERVER_SERVED || !client_gets(client, server->entry))
            continue;
        if (view->secrets == SHOWS_UNDEFERRED_SECRETS) {
            const enum route route = route_of(client, server, IN_LAUNCH_FILE);
            FOR_EACH(part, &server->parts)
                if (route_leaves_in_entry(route, client, server, part))
                    *VECTOR_ADD(&values.members) = *part->value;
        } else if (view->secrets == SHOWS_ALL_SECRETS &&
                   (!client || client_speaks(client, server->transport))) {
            *VECTOR_ADD(&values.members) = *server->fields;
        }
    }
    return values;
}

static int print_config(const struct view *view, const struct result *result,
                        struct findings *notes, struct text *content)
{
    if (findings_have_error(&result->findings))
        return -EIO;
    const enum policy policy = view->secrets == SHOWS_NO_SECRETS ? POLICY_MASK : POLICY_REVEAL;
    const struct result shown = as_shown(view, result, notes);
    if (!view->client)
        return json_print(config_of(&shown, policy), 0, content);
    const struct print_options printing = view->folder == IN_LAUNCH
                                              ? launch_options_for(&shown, policy, notes)
                                              : print_options_for(&shown, policy, notes);
    return client_print(view->client, client_translate(view->client, &printing), content);
}

static int print_explanation(const struct view *view, const struct result *result,
                             struct text *content)
{
    const struct result shown = result_to_explain(result);
    if (view->content == IS_EXPLANATION_JSON)
        return json_print(explain_json(&shown), JSON_ENSURE_ASCII, content);
    *content = explain_text(&shown, WITHOUT_COLOUR);
    return content->size > LIMIT_OUTPUT_BYTES ? -EFBIG : 0;
}

int view_generate(const struct view *view, const struct result *result, struct findings *notes,
                  struct text *content)
{
    const int error = view->content == IS_CONFIG ? print_config(view, result, notes, content)
                                                 : print_explanation(view, result, content);
    if (error == -EFBIG)
        report_too_large(notes, (struct position){0});
    /* A masked view is for people, who read it on a terminal, so it must not steer one. */
    if (error == 0 && view->secrets == SHOWS_NO_SECRETS)
        *content = json_printable(*content);
    return error < 0 ? -EIO : 0;
}
