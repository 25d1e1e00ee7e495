#include "core/input/project.h"

#include <errno.h>

#include "core/base/path.h"
#include "core/input/checkout.h"

const char *const project_file_names[] = {
    ".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".gemini/settings.json", "opencode.json",
    NULL,
};

/* What a repository can cause by its own content must not fail the session. */
static bool is_passed_over(int error)
{
    return file_is_absent(error) || error == -EDEADLK || error == -EXDEV || error == -EACCES ||
           error == -ELOOP || error == -ENAMETOOLONG || error == -ENXIO;
}

static int find_in(const char *folder, struct files *files, const char **found_name)
{
    for (const char *const *name = project_file_names; *name; name++) {
        const int error = files_locate(files, path_join(folder, *name), &(struct file){0});
        if (!is_passed_over(error)) {
            *found_name = *name;
            return error;
        }
    }
    return -ENOENT;
}

static int find_at_level(const char *folder, struct checkout checkout, struct files *files,
                         struct project *project)
{
    const char *main_folder = checkout_in_main(checkout, folder);
    const char *holder = folder;
    const char *name = NULL;
    int error = find_in(folder, files, &name);
    if (error == -ENOENT && main_folder != folder) {
        holder = main_folder;
        error = find_in(main_folder, files, &name);
    }
    if (error == 0)
        *project = (struct project){
            .file = {path_join(holder, name), path_join(main_folder, name)},
            .folder = folder,
            .env_path = path_join(folder, ".env"),
            .main_env_path = path_join(main_folder, ".env"),
        };
    return error;
}

int project_find(const char *workspace, struct files *files, struct project *project)
{
    struct file start;
    int error = files_locate(files, workspace, &start);
    if (error < 0)
        return is_passed_over(error) ? -ENOENT : error;
    const struct checkout checkout = checkout_around(start.path, files);
    for (const char *folder = start.path;; folder = path_parent(folder)) {
        error = find_at_level(folder, checkout, files, project);
        if (error != -ENOENT || strcmp(folder, checkout.root) == 0)
            return error;
    }
}

enum project_trust project_check_trust(const struct project *project, const struct store *store,
                                       struct files *files, struct file *file)
{
    struct file record;
    if (files_read(files, approval_record_path(store, project->file), &record) < 0)
        return PROJECT_NEVER_TRUSTED;
    struct file read;
    if (files_read(files, project->file.path, &read) < 0 ||
        !approval_covers(record.content, read.content))
        return PROJECT_CHANGED;
    *file = read;
    return PROJECT_TRUSTED;
}
