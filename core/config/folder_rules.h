/* The rules under `folders` and `remotes` in the home folder's mcpconf.yaml. */
#pragma once

#include "core/config/own_file.h"
#include "core/system/environment.h"

#define RULE_SECTIONS NAMES("folders", "remotes")

struct folder_rule {
    const struct member *written;
    size_t rank; /* higher for an inner one */
    bool is_by_remote;
    bool is_inherited; /* Its own folder has another profile than the workspace has. */
};

typedef VECTOR(struct folder_rule) rule_list;

/* The rules that hold for the workspace, however it was reached. A later one beats an earlier. */
rule_list folder_rules_for(const char *workspace, const struct own_file *file,
                           const struct environment *environment, struct files *files,
                           struct findings *findings);

/* The folder that a key such as "~/work" or "$HOME/work" names, with any final glob dropped. */
const char *folder_rule_path(struct text key, const char *user_home);

/* The keys of the rules for exactly this folder, however each spells it, in the file's order. */
string_list folder_rule_keys(const struct node *root, const char *folder, const char *user_home);

/* The key under which to write this folder's rule: the last that it has, or else a new one. */
const char *rule_key_for(const struct node *root, const char *folder, const char *user_home);

/* Resolves the links in a path, as far as the path exists. */
const char *folder_canonical(const char *path, struct files *files);
