#include "cli/doctor/clients.h"

#include <errno.h>
#include <sys/stat.h>

#include "cli/link/links.h"
#include "cli/link/project_link.h"
#include "cli/shims.h"
#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/link/convert.h"
#include "core/link/import_plan.h"
#include "core/system/child.h"
#include "core/system/io.h"

static const char import_cure[] = "run: mcpconf import --link";

static bool has_server_named(const struct result *result, struct text name)
{
    FOR_EACH(server, &result->servers)
        if (text_equals(server->entry->name, name))
            return true;
    return false;
}

static void report_token_that_stays(struct checkup *checkup, const struct found_file *file,
                                    const struct found_server *server)
{
    const char *cause =
        format("%s has a token in plain text, for: %s", file->path, server->entry->label);
    /* The import would ask the managers, and may find the token stored after all. */
    if (server->own_name && table_first(&checkup->result->inputs.secrets))
        checkup_problem(
            checkup, cause,
            format("if its plan leaves that entry, remove it by hand; first %s", import_cure));
    else
        checkup_note("%s. An import would leave it there: %s", cause, server->stays_because);
}

/* It recommends an import only for what that import would change. Returns how many are new to us.
 */
static size_t examine_file(struct checkup *checkup, const struct found_file *file)
{
    string_list plain = {0}, doubled = {0};
    size_t others = 0;
    FOR_EACH(server, &file->servers) {
        const bool has_token = !server->problem && !server->is_ours &&
                               entry_has_literal_secret(checkup->result, server->entry);
        if (has_token && server->stays_because)
            report_token_that_stays(checkup, file, server);
        else if (!found_is_changed(server))
            continue;
        else if (has_token)
            string_list_add(&plain, server->entry->label);
        else if (!server->folder && has_server_named(checkup->result, server->entry->name))
            string_list_add(&doubled, server->entry->label);
        else
            others++;
    }
    if (plain.count > 0) {
        table_put(&checkup->to_import, text_of(file->path), file->path);
        checkup_problem(
            checkup,
            format("%s has a token in plain text, for: %s", file->path, join(&plain, ", ")),
            import_cure);
    }
    if (doubled.count > 0)
        checkup_problem(checkup,
                        format("%s has servers with the same names as mcpconf's: %s", file->path,
                               join(&doubled, ", ")),
                        import_cure);
    return others;
}

static bool is_our_source(const struct result *result, const struct found_file *file)
{
    FOR_EACH(source, &result->inputs.sources)
        if (source->real_path && strcmp(source->real_path, file->real_path) == 0)
            return true;
    return file->client && file->client->is_default_source;
}

/* An import is for the profile that holds outside any folder rule. */
static const struct result *result_for_import(const struct checkup *checkup)
{
    struct request request = *checkup->result->request;
    request.settings.value[SETTING_CWD] = "/dev/null";
    return resolve_request(arena_copy(&request, sizeof request), checkup->result->files);
}

static void examine_files(struct checkup *checkup)
{
    const struct result *result = result_for_import(checkup);
    if (findings_have_error(&result->findings))
        return;
    const found_list all = found_in_home(&checkup->invocation->process, result->files);
    found_list found = {0};
    FOR_EACH(file, &all)
        if (!is_our_source(result, file))
            *VECTOR_ADD(&found) = *file;
    struct import_plan plan = {AIM_LINK};
    if (result->inputs.profile.main_file.root)
        plan.history = import_history_load(&checkup->state, result->inputs.profile.folder);
    plan_make(&plan, result, &found);
    size_t others = 0;
    FOR_EACH(file, &found)
        others += examine_file(checkup, file);
    if (others > 0)
        checkup_note("`mcpconf import --link` would take in %zu more of your clients' servers",
                     others);
}

static bool dangles(const char *link)
{
    return stat(link, &(struct stat){0}) < 0 && errno == ENOENT;
}

static bool is_started_by_shim(const char *name)
{
    const char *first = program_find(name);
    const char *real = find_real_client(name);
    return !real || strcmp(first, real) != 0;
}

static void examine_shims(struct checkup *checkup)
{
    const char *folder = shims_folder(checkup->invocation);
    string_list names = {0}, dangling = {0}, passed_by = {0};
    io_list_folder(folder, &names);
    FOR_EACH(name, &names) {
        const char *path = path_join(folder, *name);
        if (is_our_shim(checkup->invocation, path) && dangles(path))
            string_list_add(&dangling, *name);
        else if (is_our_shim(checkup->invocation, path) && !is_started_by_shim(*name))
            string_list_add(&passed_by, *name);
    }
    if (dangling.count > 0)
        checkup_problem(
            checkup,
            format("the shims of %s lead to a program that is gone", join(&dangling, ", ")),
            "run: mcpconf shims");
    if (passed_by.count > 0)
        checkup_problem(
            checkup,
            format("%s is not first on PATH, so these start without their shims: %s", folder,
                   join(&passed_by, ", ")),
            "if you do not want shims, use `mcpconf shims --remove`; else put this last "
            "in your shell's start-up file, and run: eval \"$(mcpconf shims)\"");
}

static void examine_editor_link(struct checkup *checkup, const struct project_link *link)
{
    if (leads_to_a_session(link->path) && dangles(link->path))
        checkup_problem(
            checkup, format("the link %s leads nowhere", link->path),
            format("run: mcpconf link %s %s", link->client->name, path_quoted(link->folder)));
}

/* A link whose session is gone can be found only from inside its project. */
static void examine_editor_links(struct checkup *checkup)
{
    const char *here = checkup->invocation->process.directory;
    const project_link_list known = project_links(&checkup->state);
    FOR_EACH(link, &known)
        if (strcmp(link->folder, here) != 0)
            examine_editor_link(checkup, link);
    for (const struct client *const *client = clients; *client; client++)
        if ((*client)->linked_file) {
            const struct project_link link = project_link_in(&checkup->state, *client, here);
            examine_editor_link(checkup, &link);
        }
}

void examine_clients(struct checkup *checkup)
{
    examine_files(checkup);
    const fault_list of_links = links_problems(checkup->invocation);
    FOR_EACH(fault, &of_links)
        checkup_report(checkup, *fault, NULL);
    examine_shims(checkup);
    examine_editor_links(checkup);
}
