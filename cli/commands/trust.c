#include <errno.h>
#include <stdlib.h>

#include "cli/columns.h"
#include "cli/commands/command_table.h"
#include "cli/query.h"
#include "core/base/path.h"
#include "core/resolve/project.h"
#include "core/views/trust_review.h"
#include "core/parse/document.h"
#include "core/resolve/layers.h"
#include "core/state/approvals.h"

static struct {
    bool revoke, show, list;
} options;

static enum exit_status withdraw(const struct state *state, const struct project *project)
{
    const int error = approval_revoke(state, project->file);
    if (error < 0 && error != -ENOENT)
        return complain("%s", state_describe_error(state->folder, error));
    say(error == 0 ? "%s is no longer trusted." : "%s was not trusted.", project->file.path);
    return STATUS_OK;
}

/* False after a message. What is shown and what is approved are the same bytes, read once. */
static bool read_project(const struct project *project, struct files *files, struct text *content,
                         entry_list *servers)
{
    const char *path = project->file.path;
    struct file file;
    const int error = files_read(files, path, &file);
    if (error < 0) {
        complain("cannot read %s: %s; %s", path, file_fault(error).cause, file_fault(error).cure);
        return false;
    }
    struct source *source = arena_copy(&(struct source){path, .is_project = true}, sizeof *source);
    struct fault fault;
    if (document_parse(path, file.content, &source->root, &fault) < 0) {
        complain("%s: %s; %s. It is not trusted.",
                 position_label((struct position){path, fault.line, fault.column}), fault.cause,
                 fault.cure);
        return false;
    }
    *content = file.content;
    *servers = entries_of_source(source, project->folder, files);
    return true;
}

/* Resolving asks no manager and runs nothing, so it is safe before the file is trusted. */
static void print_refusals(const struct invocation *invocation, const struct project *project)
{
    struct invocation there = *invocation;
    there.settings.value[SETTING_CWD] = project->folder;
    const struct result *current = query_resolve(&there);
    if (!current)
        return;
    struct request request = *current->request;
    request.previews_project = true;
    const struct result *preview = resolve_request(&request, &(struct files){0});
    FOR_EACH(finding, &preview->findings.listed[LEVEL_WARNING])
        if (is_one_of(finding->code,
                      NAMES("bound-secret", "foreign-secrets", "secrets-withheld")) &&
            strcmp(finding->at.file, project->file.path) == 0)
            say("Refused in the profile %s: server \"%s\": %s.", preview->inputs.profile.name,
                finding->server, finding->message);
}

static enum exit_status approve(const struct invocation *invocation, const struct state *state,
                                const struct project *project, struct files *files)
{
    struct text content;
    entry_list servers;
    if (!read_project(project, files, &content, &servers))
        return STATUS_FAILED;
    say("%s", project->file.path);
    print_text(stdout, review_servers(&servers));
    print_refusals(invocation, project);
    int error = review_save(state, project->file, review_fingerprint(&servers));
    if (error == 0)
        error = approval_grant(state, project->file, content);
    if (error < 0)
        return complain("%s", state_describe_error(state->folder, error));
    say("Trusted until it is edited. To undo that: mcpconf trust --revoke");
    return STATUS_OK;
}

static enum exit_status show(const struct invocation *invocation, const struct state *state,
                             const struct project *project, struct files *files)
{
    entry_list servers;
    if (!read_project(project, files, &(struct text){0}, &servers))
        return STATUS_FAILED;
    const enum project_trust trust = project_check_trust(project, state, files, &(struct file){0});
    json_t *approved = trust == PROJECT_CHANGED ? review_load(state, project->file) : NULL;
    say("%s", project->file.path);
    print_text(stdout, review_changes(&servers, approved));
    print_refusals(invocation, project);
    if (trust == PROJECT_TRUSTED)
        say("It is trusted.");
    else
        say("%s To approve it: mcpconf trust %s",
            approved ? "It has changed since it was trusted: + is new, and - is gone."
            : trust == PROJECT_CHANGED ? "It has changed since it was trusted."
                                       : "It is not trusted.",
            path_quoted(project->folder));
    return STATUS_OK;
}

static const char *state_of(const struct state *state, const char *path)
{
    struct files files = {0};
    if (files_locate(&files, path, &(struct file){0}) < 0)
        return "gone";
    /* A project file is at most three names below its project's folder. */
    const char *folder = path;
    for (int level = 0; level < 3; level++) {
        struct project project;
        folder = path_parent(folder);
        if (project_find(folder, &files, &project) == 0 && strcmp(project.file.path, path) == 0)
            return project_check_trust(&project, state, &files, &(struct file){0}) ==
                           PROJECT_TRUSTED
                       ? "trusted"
                       : "changed";
    }
    return "unused";
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct review_record *)left)->path,
                  ((const struct review_record *)right)->path);
}

static enum exit_status list(const struct state *state)
{
    size_t unnamed;
    const review_list reviews = reviews_list(state, &unnamed);
    if (reviews.count > 0)
        qsort(reviews.items, reviews.count, sizeof *reviews.items, by_path);
    struct columns table = {0};
    FOR_EACH(review, &reviews)
        columns_add(&table, TONE_PLAIN, NAMES(state_of(state, review->path), review->path));
    columns_print(&table);
    if (unnamed > 0)
        say("%zu approved by version 0.1, which kept no paths; `mcpconf trust` in a project lists "
            "it here.",
            unnamed);
    return STATUS_OK;
}

static enum exit_status command_trust(const struct invocation *invocation)
{
    if (options.revoke + options.show + options.list > 1 ||
        (options.list && invocation->arguments.count > 0))
        return complain_of_usage(
            "trust takes one of --revoke, --show and --list, and --list takes no DIR");
    const char *folder = argument_path(
        invocation, invocation->arguments.count > 0 ? invocation->arguments.items[0] : ".");
    struct state state;
    if (!open_state(state_folder(invocation), &state))
        return STATUS_FAILED;
    if (options.list)
        return list(&state);
    struct files files = {0};
    struct project project;
    if (!files_is_folder(&files, folder))
        return complain("%s is not a folder; name the project's folder, not its file", folder);
    const int error = project_find(folder, &files, &project);
    if (error == -ENOENT)
        return complain(
            "there is no project file (.mcp.json, .cursor/mcp.json, .vscode/mcp.json or "
            "another client's) from %s up to its git root",
            folder);
    if (error < 0)
        return complain("cannot search %s: %s", folder, file_fault(error).cause);
    if (options.revoke)
        return withdraw(&state, &project);
    return (options.show ? show : approve)(invocation, &state, &project, &files);
}

static const struct flag flags[] = {
    {"revoke", .on = &options.revoke},
    {"show", .on = &options.show},
    {"list", .on = &options.list},
    {0},
};

const struct command trust_command = {
    .name = "trust",
    .synopsis = "[--revoke | --show] [DIR] | --list",
    .summary = "show what a project file would do, and approve it",
    .run = command_trust,
    .flags = flags,
    .most_arguments = 1,
};
