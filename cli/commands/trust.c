#include <errno.h>

#include "cli/commands/command_table.h"
#include "cli/edit/config_edit.h"
#include "cli/link/links.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/parse/document.h"
#include "core/resolve/layers.h"
#include "core/resolve/project.h"
#include "core/state/approvals.h"
#include "core/views/trust_review.h"

static struct {
    bool revoke, show, list;
} options;

/* Gives the linked clients the project's servers, and removes only those of the former review. */
static void update_links(const struct invocation *invocation, json_t *former)
{
    if (!config_has_links(&invocation->process))
        return;
    struct invocation naming = *invocation;
    naming.arguments = (string_list){0};
    FOR_EACH_JSON(server, json_is_object(former) ? former : NULL)
        string_list_add(&naming.arguments, server.key);
    const struct config_edit *config = config_open(&naming, CONFIG_TO_EDIT | CONFIG_IF_VALID);
    if (config)
        links_refresh(&naming, &config->state);
    else
        complain_and_go_on("once that is mended, run: mcpconf link --user");
}

static void withdraw(const struct invocation *invocation, const struct state *state,
                     struct approval_key file)
{
    const int error = approval_revoke(state, file);
    if (error < 0 && error != -ENOENT)
        die_on(state_describe_error(state->folder, error));
    say(error == 0 ? "%s is no longer trusted." : "%s was not trusted.", file.path);
    const struct arena_mark unlocked = arena_mark();
    update_links(invocation, review_load(state, file));
    arena_rewind(unlocked);
}

/*
 * A file that was deleted, or whose project has moved, is known only by its review. Returns whether
 * the folder had such a file, and has no other.
 */
static bool withdraw_gone(const struct invocation *invocation, const struct state *state,
                          const char *folder, struct files *files)
{
    bool had_one = false;
    const review_list reviews = reviews_list(state, &(size_t){0});
    folder = folder_canonical(folder, files);
    FOR_EACH(review, &reviews)
        if (strcmp(project_folder_of(review->file.path), folder) == 0 &&
            files_locate(files, review->file.path, &(struct file){0}) < 0) {
            withdraw(invocation, state, review->file);
            had_one = true;
        }
    struct project other;
    return had_one &&
           (project_find(folder, files, &other) < 0 || strcmp(other.folder, folder) != 0);
}

/* What is shown and what is approved are the same bytes, read once. */
static entry_list read_project(const struct project *project, struct files *files,
                               struct file *file)
{
    const char *path = project->file.path;
    const int error = files_read(files, path, file);
    if (error < 0)
        die("cannot read %s: %s; %s", path, file_fault(error).cause, file_fault(error).cure);
    struct source *source = arena_copy(&(struct source){path, .is_project = true}, sizeof *source);
    struct fault fault;
    if (document_parse(path, file->content, &source->root, &fault) < 0)
        die("%s: %s; %s. It is not trusted.",
            position_label((struct position){path, fault.line, fault.column}), fault.cause,
            fault.cure);
    return entries_of_source(source, project->folder, files);
}

/* Resolving asks no manager and runs nothing, so it is safe before the file is trusted. */
static const struct result *preview(const struct invocation *invocation,
                                    const struct project *project)
{
    struct invocation there = *invocation;
    there.settings.value[SETTING_CWD] = project->folder;
    struct request *request = arena_copy(query_resolve(&there)->request, sizeof *request);
    request->previews_project = true;
    return resolve_request(request, arena_alloc(sizeof(struct files)));
}

static void print_refusals(const struct result *result, const char *path)
{
    FOR_EACH(finding, &result->findings.listed[LEVEL_WARNING])
        if (finding_is_of(finding, FINDING_BOUND_SECRET, FINDING_FOREIGN_SECRETS,
                          FINDING_SECRETS_WITHHELD) &&
            strings_equal(finding->at.file, path))
            say("Refused in the profile %s: server \"%s\": %s.", result->inputs.profile.name,
                finding->server, finding->message);
}

static void print_unserved(const struct result *result)
{
    const outside_list all = outside_servers(result);
    outside_list unserved = {0};
    FOR_EACH(server, &all)
        if (server->kind == OUTSIDE_REPOSITORY || server->kind == OUTSIDE_CLASH)
            *VECTOR_ADD(&unserved) = *server;
    print_outside(result, &unserved);
}

/* Shows what the file would do, and then approves it, unless the user only asked to see that. */
static void review(const struct invocation *invocation, const struct state *state,
                   const struct project *project, struct files *files)
{
    struct file file;
    const entry_list servers = read_project(project, files, &file);
    const enum project_trust trust = project_check_trust(project, state, files, &(struct file){0});
    json_t *former = review_load(state, project->file);
    const struct result *result = preview(invocation, project);
    say("%s", project->file.path);
    print_text(stdout, review_changes(&servers, trust == PROJECT_CHANGED ? former : NULL));
    if (trust == PROJECT_CHANGED)
        say("It has changed since it was trusted%s.", former ? ": + is new, and - is gone" : "");
    print_refusals(result, project->file.path);
    if (!options.show) {
        int error = review_save(state, project->file, review_fingerprint(&servers));
        error = error < 0 ? error : approval_grant(state, project->file, file.content);
        if (error < 0)
            die_on(state_describe_error(state->folder, error));
        say("Trusted until it is edited. To undo that: mcpconf trust --revoke");
        update_links(invocation, former);
    } else if (trust == PROJECT_TRUSTED) {
        say("It is trusted.");
    } else {
        say("It is not trusted. To approve it: mcpconf trust %s", path_quoted(project->folder));
    }
    print_unserved(result);
}

static const char *state_of(const struct state *state, const char *path)
{
    struct files files = {0};
    struct project project;
    if (files_locate(&files, path, &(struct file){0}) < 0)
        return "gone";
    if (project_find(project_folder_of(path), &files, &project) < 0 ||
        strcmp(project.file.path, path) != 0)
        return "unused";
    return project_check_trust(&project, state, &files, &(struct file){0}) == PROJECT_TRUSTED
               ? "trusted"
               : "changed";
}

static void list(const struct state *state)
{
    size_t unnamed;
    const review_list reviews = reviews_list(state, &unnamed);
    string_list paths = {0};
    FOR_EACH(record, &reviews)
        string_list_add(&paths, record->file.path);
    string_list_sort(&paths);
    struct columns table = {0};
    FOR_EACH(path, &paths)
        columns_add(&table, TONE_PLAIN, NAMES(state_of(state, *path), *path));
    columns_print(&table);
    if (unnamed > 0)
        say("%zu approved by version 0.1, which kept no paths; `mcpconf trust` in a project lists "
            "it here.",
            unnamed);
}

static struct project find_project(const char *folder, struct files *files)
{
    if (!files_is_folder(files, folder))
        die("%s is not a folder; name the project's folder, not its file", folder);
    struct project project;
    const int error = project_find(folder, files, &project);
    if (error == -ENOENT)
        die("there is no project file (.mcp.json, .cursor/mcp.json, .vscode/mcp.json or another "
            "client's) from %s up to its git root",
            folder);
    if (error < 0)
        die("cannot search %s: %s", folder, file_fault(error).cause);
    return project;
}

static enum exit_status command_trust(const struct invocation *invocation)
{
    if (options.revoke + options.show + options.list > 1 ||
        (options.list && invocation->arguments.count > 0))
        die_of_usage("trust takes one of --revoke, --show and --list, and --list takes no DIR");
    const struct state *state = require_state(invocation);
    struct files files = {0};
    if (options.list) {
        list(state);
        return STATUS_OK;
    }
    const char *folder = argument_path(
        invocation, invocation->arguments.count > 0 ? invocation->arguments.items[0] : ".");
    if (options.revoke && withdraw_gone(invocation, state, folder, &files))
        return STATUS_OK;
    const struct project project = find_project(folder, &files);
    if (options.revoke)
        withdraw(invocation, state, project.file);
    else
        review(invocation, state, &project, &files);
    return STATUS_OK;
}

static const struct flag flags[] = {
    {"revoke", .on = &options.revoke},
    {"show", .on = &options.show},
    {"list", .on = &options.list},
    {0},
};

const struct command trust_command = {
    .name = "trust",
    .run = command_trust,
    .flags = flags,
    .most_arguments = 1,
};
