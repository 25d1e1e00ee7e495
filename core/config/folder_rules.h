/* The rules under `folders` in the home folder's mcpconf.yaml. */
#pragma once

#include "core/config/own_file.h"

struct folder_rule {
    const struct member *written;
    size_t rank; /* higher for an inner one */
};

typedef VECTOR(struct folder_rule) rule_list;

/* Those that hold for the workspace, the outermost first. */
rule_list folder_rules_for(const char *workspace, const struct own_file *file,
                           const char *user_home, struct files *files, struct findings *findings);

/* With links resolved, as far as the path exists. */
const char *folder_canonical(const char *path, struct files *files);
