#include "core/resolve/project.h"

#include <errno.h>

#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/parse/document.h"
#include "core/resolve/layers.h"
#include "core/state/checkout.h"

/* A repository can cause these errors by its own content, so they must not fail the session. */
static bool is_passed_over(int error)
{
    return file_leads_nowhere(error) || error == -EDEADLK || error == -EXDEV || error == -EACCES ||
           error == -ELOOP || error == -ENAMETOOLONG || error == -ENXIO;
}

/* A file that cannot be read or parsed may have servers, and the user must hear of it. */
static bool may_have_servers(struct files *files, const char *path, const char *folder)
{
    struct file file;
    struct source source = {path, .is_project = true};
    if (files_read(files, path, &file) < 0 ||
        document_parse(path, file.content, &source.root, &(struct fault){0}) < 0)
        return true;
    return entries_of_source(&source, folder, files).count > 0;
}

/* Looks for a project file in `holder`: the folder, or its place in the main checkout. */
static int search_in(const char *holder, const char *folder, struct checkout checkout,
                     struct files *files, struct project *project)
{
    const char *main_folder = checkout_in_main(checkout, folder);
    const string_list names = client_project_files();
    FOR_EACH(name, &names) {
        const char *path = path_join(holder, *name);
        const int error = files_locate(files, path, &(struct file){0});
        if (is_passed_over(error))
            continue;
        if (error < 0)
            return error;
        project->has_servers = may_have_servers(files, path, folder);
        if (project->has_servers || project->passed_over.count == 0) {
            project->file =
                (struct approval_key){path, path_join(main_folder, *name),
                                      checkout_in_family(checkout, path_join(folder, *name))};
            project->folder = folder;
            project->main_folder = main_folder;
        }
        if (project->has_servers)
            return 0;
        string_list_add(&project->passed_over, path);
    }
    return -ENOENT;
}

int project_find(const char *workspace, struct files *files, struct project *project)
{
    struct file start;
    int error = files_locate(files, workspace, &start);
    if (error < 0)
        return is_passed_over(error) ? -ENOENT : error;
    const struct checkout checkout = checkout_around(start.path, files);
    *project = (struct project){.is_known_to_family = checkout.is_known_to_family};
    for (const char *folder = start.path;; folder = path_parent(folder)) {
        const char *main_folder = checkout_in_main(checkout, folder);
        error = search_in(folder, folder, checkout, files, project);
        if (error == -ENOENT && main_folder != folder)
            error = search_in(main_folder, folder, checkout, files, project);
        if (error != -ENOENT || strcmp(folder, checkout.root) == 0)
            return error == -ENOENT && project->passed_over.count > 0 ? 0 : error;
    }
}

const char *project_folder_of(const char *path)
{
    const string_list names = client_project_files();
    FOR_EACH(name, &names)
        if (text_ends_with(text_of(path), format("/%s", *name)))
            return path_from("/", format("%.*s", (int)(strlen(path) - strlen(*name) - 1), path));
    return path_parent(path);
}

enum project_trust project_check_trust(const struct project *project, const struct state *state,
                                       struct files *files, struct file *file)
{
    const char *const names[] = {project->file.shared_path,
                                 project->is_known_to_family ? project->file.family_path : NULL};
    enum project_trust trust = PROJECT_NEVER_TRUSTED;
    for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++) {
        struct file record;
        if (files_read(files, approval_record_path(state, names[i]), &record) < 0)
            continue;
        /* If the record goes, that is a revocation and no save. */
        saves_remember(files->saves, record.path, false);
        if (files_read(files, project->file.path, file) == 0 &&
            approval_covers(record.content, file->content))
            return PROJECT_TRUSTED;
        trust = PROJECT_CHANGED;
    }
    return trust;
}
