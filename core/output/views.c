#include "core/output/views.h"

#include <errno.h>

#include "core/adapter/client_file.h"
#include "core/adapter/defer.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/clients/table.h"
#include "core/output/explain_json.h"
#include "core/output/explain_text.h"
#include "core/output/start.h"

enum { MOST_EXPLAINED_SERVERS = 10000 };

struct print_options print_options_for(const struct result *result, enum policy policy,
                                       struct findings *notes)
{
    return (struct print_options){&result->servers, &result->inputs.workspace, result->files,
                                  policy, notes};
}

static json_t *config_of(const struct result *result, enum policy policy)
{
    json_t *servers = json_object();
    FOR_EACH(server, &result->servers)
        if (server->status == SERVER_SERVED)
            json_put(servers, server->entry->name, value_print(server->fields, policy));
    return json_pack("{so}", "mcpServers", servers);
}

static int generate_config(const struct result *result, struct text *content)
{
    return json_print(config_of(result, POLICY_REVEAL), 0, content);
}

static int generate_redacted(const struct result *result, struct text *content)
{
    const int error = json_print(config_of(result, POLICY_MASK), 0, content);
    if (error == 0)
        *content = json_printable(*content);
    return error;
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
            if ((*client)->format.translate)
                defer_note_exposure(&(struct translation){*client, &printing, server});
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
    add_clients_notes(&shown);
    return explain_json(&shown);
}

static int generate_explain_text(const struct result *result, struct text *content)
{
    *content = explain_text(view_explanation(result), WITHOUT_COLOUR);
    return content->size > LIMIT_OUTPUT_BYTES ? -EFBIG : 0;
}

static int generate_explain_json(const struct result *result, struct text *content)
{
    /* ASCII, so that `cat` cannot send a C1 control to the terminal. */
    const int error = json_print(view_explanation(result), JSON_ENSURE_ASCII, content);
    if (error == 0)
        *content = json_printable(*content);
    return error;
}

static int generate_for_client(const struct view *view, const struct result *result,
                               struct findings *notes, struct text *content)
{
    const enum policy policy =
        view->folder == IN_CLIENTS || view->folder == IN_LAUNCH ? POLICY_REVEAL : POLICY_MASK;
    struct print_options printing = print_options_for(result, policy, notes);
    if (view->folder == IN_LAUNCH || view->folder == IN_REDACTED_LAUNCH)
        printing.exec_argv = exec_argv_for(result);
    const int error =
        client_print(view->client, client_translate(view->client, &printing), content);
    if (error == 0 && policy == POLICY_MASK)
        *content = json_printable(*content);
    return error;
}

/* These come first. Then each client has one number in each of the clients' folders. */
static const struct view fixed_views[] = {
    {"mcp.json", IN_SESSION, .generate = generate_config, .reveals = true},
    {"redacted.json", IN_SESSION, .generate = generate_redacted},
    {"explain.txt", IN_SESSION, .generate = generate_explain_text, .explains = true},
    {"explain.json", IN_SESSION, .generate = generate_explain_json, .explains = true},
    {"any", IN_RUN, .explains = true},
    {"server", IN_EXEC, .explains = true},
};

static const enum view_folder client_folders[] = {IN_CLIENTS, IN_LAUNCH, IN_REDACTED,
                                                  IN_REDACTED_LAUNCH, IN_RUN};

unsigned view_limit(void)
{
    return (unsigned)(COUNT_OF(fixed_views) + COUNT_OF(client_folders) * CLIENT_COUNT);
}

struct view view_numbered(unsigned number)
{
    struct view view = {0};
    if (number < COUNT_OF(fixed_views)) {
        view = fixed_views[number];
    } else if (number < view_limit()) {
        const size_t index = number - COUNT_OF(fixed_views);
        view.client = clients[index % CLIENT_COUNT];
        view.folder = client_folders[index / CLIENT_COUNT];
        view.name = view.client->format.file_name;
        view.reveals = view.folder == IN_CLIENTS;
        view.explains = view.folder == IN_RUN;
    }
    view.number = number;
    return view;
}

struct view view_named(enum view_folder folder, const char *name)
{
    for (unsigned number = 0; number < view_limit(); number++) {
        struct view view = view_numbered(number);
        if (!view.name || view.folder != folder)
            continue;
        if (folder == IN_EXEC && strlen(name) == SHA256_DIGITS)
            memcpy(view.server, name, SHA256_DIGITS);
        if (view.server[0] || strcmp(view.name, name) == 0)
            return view;
    }
    return (struct view){0};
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

bool view_is_listed(const struct view *view)
{
    if (!view->name || !view->client)
        return view->name && view->folder == IN_SESSION;
    return (view->folder == IN_CLIENTS && view->client->format.listing == LISTED_IN_BOTH) ||
           (view->folder == IN_LAUNCH && view->client->format.listing != LISTED_NOWHERE);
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
    const char *folder = view_folder_name(view->folder);
    return folder ? path_join(folder, view->server[0] ? view->server : view->name) : view->name;
}

static int generate(const struct view *view, const struct result *result, struct findings *notes,
                    struct text *content)
{
    if (view->folder == IN_RUN)
        return json_print(
            run_start_encode((struct run_start[]){start_of_run(result, view->client)}), 0, content);
    if (view->folder == IN_EXEC)
        return json_print(server_start_encode((struct server_start[]){
                              start_of_server(result, server_with_digest(result, view->server))}),
                          0, content);
    return view->client ? generate_for_client(view, result, notes, content)
                        : view->generate(result, content);
}

int view_generate(const struct view *view, const struct result *result, struct findings *notes,
                  struct text *content)
{
    if (!view->explains && findings_have_error(&result->findings))
        return -EIO;
    const int error = generate(view, result, notes, content);
    if (error == -EFBIG)
        report_too_large(notes, (struct position){0});
    return error < 0 ? -EIO : 0;
}
