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

/* The folder that a key such as "~/work" or "$HOME/work" names, with any final glob dropped. */
const char *folder_rule_path(struct text key, const char *user_home);

/* The keys of the rules for exactly this folder, however each spells it, in the file's order. */
string_list folder_rule_keys(const struct node *root, const char *folder, const char *user_home);

/* The last of those, which beats the others; or if there is none, a key for a new rule. */
const char *rule_key_for(const struct node *root, const char *folder, const char *user_home);

/* With links resolved, as far as the path exists. */
const char *folder_canonical(const char *path, struct files *files);
