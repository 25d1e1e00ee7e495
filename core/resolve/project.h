/* The config that a repository commits. */
#pragma once

#include "core/state/files.h"
#include "core/state/approvals.h"

struct project {
    struct approval_key file;
    bool is_known_to_family; /* so approvals under the family's name count for it */
    const char *folder;      /* in this checkout, even where the file is the main one's */
    const char *env_path;
    const char *main_env_path;
    bool has_servers;        /* false only if no file has any: then this is the first file */
    string_list passed_over; /* the files before it, which have none */
};

/* Fails with -ENOENT if there is none, and otherwise if a filesystem keeps that from being told. */
int project_find(const char *workspace, struct files *files, struct project *project);

enum project_trust { PROJECT_NEVER_TRUSTED, PROJECT_CHANGED, PROJECT_TRUSTED };

/* Gives the file if it is trusted: the very bytes that were checked. */
enum project_trust project_check_trust(const struct project *project, const struct state *state,
                                       struct files *files, struct file *file);
