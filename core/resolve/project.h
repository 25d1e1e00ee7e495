/* Finds the config that a repository commits, and tells whether the user has trusted it. */
#pragma once

#include "core/state/approvals.h"
#include "core/state/files.h"

struct project {
    struct approval_key file;
    bool is_known_to_family; /* Approvals under the checkout's `family` count for it. */
    const char *folder;      /* in this checkout, even where the file is the main one's */
    const char *main_folder; /* the same folder in the main checkout */
    bool has_servers;        /* If no file has servers, this is false and `file` is the first. */
    string_list passed_over; /* the files before it, which have none */
};

/* Fails with -ENOENT if there is no project file, and otherwise if a filesystem does not answer. */
int project_find(const char *workspace, struct files *files, struct project *project);

/* The folder of the project whose file this is. */
const char *project_folder_of(const char *path);

enum project_trust { PROJECT_NEVER_TRUSTED, PROJECT_CHANGED, PROJECT_TRUSTED };

/* If the file is trusted, this gives the very bytes that were checked against the approval. */
enum project_trust project_check_trust(const struct project *project, const struct state *state,
                                       struct files *files, struct file *file);
