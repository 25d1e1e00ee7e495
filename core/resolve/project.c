#include "core/resolve/project.h"

#include <errno.h>

#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/state/checkout.h"
#include "core/parse/document.h"
#include "core/resolve/layers.h"

/* What a repository can cause by its own content must not fail the session. */
static bool is_passed_over(int error)
{
    return file_is_absent(error) || error == -EDEADLK || error == -EXDEV || error == -EACCES ||
           error == -ELOOP || error == -ENAMETOOLONG || error == -ENXIO;
}

struct search {
    struct files *files;
    struct checkout checkout;
    string_list names;
    struct project found;
    struct project first_without_servers;
    string_list passed_over;
};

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

/* `holder` is the folder itself, or the same folder in the main checkout. */
static int search_in(struct search *search, const char *folder, const char *holder)
{
    const char *main_folder = checkout_in_main(search->checkout, folder);
    FOR_EACH(name, &search->names) {
        const char *path = path_join(holder, *name);
        const int error = files_locate(search->files, path, &(struct file){0});
        if (is_passed_over(error))
            continue;
        if (error < 0)
            return error;
        const struct project project = {
            .file = {path, path_join(main_folder, *name),
                     checkout_in_family(search->checkout, path_join(folder, *name))},
            .is_known_to_family = search->checkout.is_known_to_family,
            .folder = folder,
            .env_path = path_join(folder, ".env"),
            .main_env_path = path_join(main_folder, ".env"),
        };
        if (may_have_servers(search->files, path, folder)) {
            search->found = project;
            return 0;
        }
        if (search->passed_over.count == 0)
            search->first_without_servers = project;
        string_list_add(&search->passed_over, path);
    }
    return -ENOENT;
}

static int search_upward(struct search *search, const char *start)
{
    for (const char *folder = start;; folder = path_parent(folder)) {
        const char *main_folder = checkout_in_main(search->checkout, folder);
        int error = search_in(search, folder, folder);
        if (error == -ENOENT && main_folder != folder)
            error = search_in(search, folder, main_folder);
        if (error != -ENOENT || strcmp(folder, search->checkout.root) == 0)
            return error;
    }
}

int project_find(const char *workspace, struct files *files, struct project *project)
{
    struct file start;
    int error = files_locate(files, workspace, &start);
    if (error < 0)
        return is_passed_over(error) ? -ENOENT : error;
    struct search search = {files, checkout_around(start.path, files), client_project_files()};
    error = search_upward(&search, start.path);
    if (error < 0 && (error != -ENOENT || search.passed_over.count == 0))
        return error;
    *project = error == 0 ? search.found : search.first_without_servers;
    project->has_servers = error == 0;
    project->passed_over = search.passed_over;
    return 0;
}

enum project_trust project_check_trust(const struct project *project, const struct state *state,
                                       struct files *files, struct file *file)
{
    const char *const names[] = {project->file.shared_path,
                                 project->is_known_to_family ? project->file.family_path : NULL};
    enum project_trust trust = PROJECT_NEVER_TRUSTED;
    for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++) {
        struct file record;
        struct file read;
        if (files_read(files, approval_record_path(state, names[i]), &record) < 0)
            continue;
        saves_remember(files->saves, record.path, false); /* if it goes, it was revoked */
        if (files_read(files, project->file.path, &read) == 0 &&
            approval_covers(record.content, read.content)) {
            *file = read;
            return PROJECT_TRUSTED;
        }
        trust = PROJECT_CHANGED;
    }
    return trust;
}
