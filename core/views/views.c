#include "core/views/views.h"

#include <errno.h>

#include "core/clients/audience.h"
#include "core/clients/writer.h"
#include "core/clients/defer.h"
#include "core/clients/tool_filter.h"
#include "core/clients/translation.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/views/explain_json.h"
#include "core/views/explanation.h"
#include "core/start/start.h"
#include "core/resolve/server_login.h"

enum { MOST_EXPLAINED_SERVERS = 10000 };

static json_t *entry_of(const struct server *server, enum policy policy)
{
    json_t *entry = value_print(server->fields, policy);
    tool_lists_restore(server, policy, entry);
    /* Our commands write these keys, and some readers refuse one that they do not know. */
    json_object_del(entry, "only");
    if (server_part(server, ROLE_BRIDGE))
        json_object_del(entry, "bridge");
    return entry;
}

static json_t *config_of(const struct result *result, enum policy policy)
{
    json_t *servers = json_object();
    FOR_EACH(server, &result->servers)
        if (server->status == SERVER_SERVED)
            json_put(servers, server->entry->name, entry_of(server, policy));
    return json_pack("{so}", "mcpServers", servers);
}

static enum policy policy_of(const struct view *view)
{
    return view->kind->secrets == SHOWS_NO_SECRETS ? POLICY_MASK : POLICY_REVEAL;
}

/* A view with no secrets is for people, who read it on a terminal. Passes the error on. */
static int made_printable(const struct view *view, int error, struct text *content)
{
    if (error == 0 && policy_of(view) == POLICY_MASK)
        *content = json_printable(*content);
    return error;
}

static int generate_config(const struct view *view, const struct result *result,
                           struct findings *notes, struct text *content)
{
    (void)notes;
    return made_printable(view, json_print(config_of(result, policy_of(view)), 0, content),
                          content);
}

/* In an arena of its own, since the config may be large and is not needed afterwards. */
static int check_config_fits(void *result)
{
    return json_fits(config_of(result, POLICY_REVEAL)) ? 0 : -EFBIG;
}

static void add_clients_notes(struct result *result)
{
    /* Revealed, since a client may alter a secret's own text. Only the notes are kept. */
    const struct print_options printing =
        print_options_for(result, POLICY_REVEAL, &result->findings);
    for (const struct client *const *client = clients; *client; client++)
        if ((*client)->format.is_explained)
            client_translate(*client, &printing);
    FOR_EACH(server, &result->servers)
        for (const struct client *const *client = clients;
             server->transport != TRANSPORT_STDIO && *client; client++)
            if ((*client)->format.translate && client_gets(*client, server->entry))
                defer_note_exposure(
                    &(struct translation){*client, &printing, server,
                                          .route = route_of(*client, server, IN_LAUNCH_FILE)});
}

json_t *view_explanation(const struct result *result)
{
    struct result shown = *result;
    shown.findings = findings_copy(&result->findings);
    const int error =
        findings_have_error(&shown.findings) ? 0 : arena_run(check_config_fits, &shown);
    if (error == -ENOMEM)
        arena_exhausted();
    if (error < 0)
        report_too_large(&shown.findings, (struct position){0});
    if (findings_have_error(&shown.findings))
        shown.servers.count = 0;
    if (shown.servers.count > MOST_EXPLAINED_SERVERS) {
        shown.unlisted += shown.servers.count - MOST_EXPLAINED_SERVERS;
        shown.servers.count = MOST_EXPLAINED_SERVERS;
    }
    servers_with_tokens(&shown.servers, shown.inputs.profile.name, &shown.findings);
    add_clients_notes(&shown);
    return explain_json(&shown);
}

static int generate_explain_text(const struct view *view, const struct result *result,
                                 struct findings *notes, struct text *content)
{
    (void)view, (void)notes;
    *content = explain_text(view_explanation(result), WITHOUT_COLOUR);
    return content->size > LIMIT_OUTPUT_BYTES ? -EFBIG : 0;
}

static int generate_explain_json(const struct view *view, const struct result *result,
                                 struct findings *notes, struct text *content)
{
    (void)notes;
    /* ASCII, so that `cat` cannot send a C1 control to the terminal. */
    const int error = json_print(view_explanation(result), JSON_ENSURE_ASCII, content);
    return made_printable(view, error, content);
}

static int generate_for_client(const struct view *view, const struct result *result,
                               struct findings *notes, struct text *content)
{
    struct print_options printing = print_options_for(result, policy_of(view), notes);
    if (view->kind->is_launch_file)
        printing.exec_argv = exec_argv_for(result);
    json_t *file = client_translate(view->client, &printing);
    return made_printable(view, client_print(view->client, file, content), content);
}

static int generate_for_run(const struct view *view, const struct result *result,
                            struct findings *notes, struct text *content)
{
    (void)notes;
    const struct run_start start = start_of_run(result, view->client);
    return json_print(run_start_encode(&start), 0, content);
}

static int generate_for_exec(const struct view *view, const struct result *result,
                             struct findings *notes, struct text *content)
{
    (void)notes;
    const struct server *server = clients_server_with_digest(result, view->client, view->server);
    const struct server_start start = start_for_client(result, server, view->client);
    return json_print(server_start_encode(&start), 0, content);
}

/* Each has one view. These are numbered first. */
static const struct view_kind single_kinds[] = {
    {IN_SESSION, "mcp.json", generate_config, SHOWS_ALL_SECRETS, .is_public = true,
     .shows_logins = true},
    {IN_SESSION, "redacted.json", generate_config, .is_public = true, .shows_logins = true},
    {IN_SESSION, "explain.txt", generate_explain_text, .is_public = true, .reports_errors = true},
    {IN_SESSION, "explain.json", generate_explain_json, .is_public = true, .reports_errors = true},
    {IN_RUN, "any", generate_for_run, .reports_errors = true},
    {IN_EXEC, "server", generate_for_exec, SHOWS_ONE_SERVER, .reports_errors = true},
};

/* Each has one view for each client. */
static const struct view_kind client_kinds[] = {
    {IN_CLIENTS, NULL, generate_for_client, SHOWS_ALL_SECRETS, .is_public = true,
     .shows_logins = true},
    {IN_LAUNCH, NULL, generate_for_client, SHOWS_UNDEFERRED_SECRETS, .is_public = true,
     .is_launch_file = true},
    {IN_REDACTED, NULL, generate_for_client, .shows_logins = true},
    {IN_REDACTED_LAUNCH, NULL, generate_for_client, .is_launch_file = true},
    {IN_RUN, NULL, generate_for_run, SHOWS_UNDEFERRED_SECRETS, .reports_errors = true},
    {IN_EXEC, NULL, generate_for_exec, SHOWS_ONE_SERVER, .reports_errors = true},
};

unsigned view_limit(void)
{
    return (unsigned)(COUNT_OF(single_kinds) + COUNT_OF(client_kinds) * CLIENT_COUNT);
}

struct view view_numbered(unsigned number)
{
    if (number < COUNT_OF(single_kinds))
        return (struct view){single_kinds[number].name, &single_kinds[number], .number = number};
    if (number >= view_limit())
        return (struct view){.number = number};
    const size_t index = number - COUNT_OF(single_kinds);
    const struct client *client = clients[index % CLIENT_COUNT];
    const struct view_kind *kind = &client_kinds[index / CLIENT_COUNT];
    /* A client whose files are only read has no file here, but can call `exec` all the same. */
    return (struct view){kind->folder == IN_EXEC ? client->name : client->format.file_name, kind,
                         client, number};
}

/* The name is a server's digest, followed by the client's name if the view is for one. */
static bool take_server(struct view *view, const char *name)
{
    if (strlen(name) < SHA256_DIGITS ||
        strcmp(name + SHA256_DIGITS, view->client ? view->client->name : "") != 0)
        return false;
    memcpy(view->server, name, SHA256_DIGITS);
    return true;
}

struct view view_named(enum view_folder folder, const char *name)
{
    for (unsigned number = 0; number < view_limit(); number++) {
        struct view view = view_numbered(number);
        if (view.name && view.kind->folder == folder &&
            (folder == IN_EXEC ? take_server(&view, name) : strcmp(view.name, name) == 0))
            return view;
    }
    return (struct view){0};
}

struct view view_for_exec(const char *server, const struct client *client)
{
    return view_named(IN_EXEC,
                      format("%s%s", digest_of(text_of(server)), client ? client->name : ""));
}

struct view view_for_client(enum view_folder folder, const char *client)
{
    const struct client *named = client_named(client);
    return named && named->format.file_name ? view_named(folder, named->format.file_name)
                                            : (struct view){0};
}

bool view_folder_suits_sandbox(enum view_folder folder)
{
    return folder == IN_SESSION || folder == IN_CLIENTS;
}

bool view_is_listed_in(const struct view *view, enum view_folder folder)
{
    if (!view->name || !view->kind->is_public || view->kind->folder != folder)
        return false;
    return !view->client || view->client->format.listing == LISTED_IN_BOTH ||
           (view->client->format.listing == LISTED_IN_LAUNCH && view->kind->is_launch_file);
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
    static const char *const names[VIEW_FOLDER_COUNT] = {
        [IN_CLIENTS] = "clients",    [IN_LAUNCH] = "launch",
        [IN_REDACTED] = ".redacted", [IN_REDACTED_LAUNCH] = ".redacted-launch",
        [IN_RUN] = ".run",           [IN_EXEC] = ".exec"};
    return names[folder];
}

const char *view_path(const struct view *view)
{
    const char *folder = view_folder_name(view->kind->folder);
    if (view->server[0])
        return format("%s/%s%s", folder, view->server, view->client ? view->client->name : "");
    return folder ? path_join(folder, view->name) : view->name;
}

const struct result *view_result(const struct view *view, const struct result *result,
                                 struct findings *notes)
{
    if (!view->kind->shows_logins)
        return result;
    struct result *shown = arena_copy(result, sizeof *result);
    shown->servers = servers_with_tokens(&result->servers, result->inputs.profile.name, notes);
    return shown;
}

int view_generate(const struct view *view, const struct result *result, struct findings *notes,
                  struct text *content)
{
    if (!view->kind->reports_errors && findings_have_error(&result->findings))
        return -EIO;
    const int error = view->kind->generate(view, view_result(view, result, notes), notes, content);
    if (error == -EFBIG)
        report_too_large(notes, (struct position){0});
    return error < 0 ? -EIO : 0;
}
