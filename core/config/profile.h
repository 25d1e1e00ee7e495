/* The home folder, and the profile in it. */
#pragma once

#include "core/config/folder_rules.h"
#include "core/config/request.h"

struct profile {
    const char *config_home;
    struct own_file main_file;
    rule_list rules;  /* of that file, for this workspace */
    const char *name; /* NULL if it cannot be told */
    const char *chosen_by;
    const char *rule;   /* the folder of the rule that chose it, as written */
    const char *folder; /* NULL after an error */
};

const char *profile_home_folder(const struct process_env *process, struct files *files);

/* With no workspace, no folder rule holds. */
struct profile profile_choose(const struct request *request, const char *workspace,
                              struct files *files, struct findings *findings);

/* NULL, with an error among the findings, if it has no folder. */
const char *profile_folder(const char *config_home, const char *name, struct files *files,
                           struct findings *findings);

/* Those that have a folder, with "default" first. */
string_list profile_names(const char *config_home);

/* Those, and then the ones that only a folder rule names. */
string_list profile_names_with_rules(const struct profile *profile);

/* The keys of the folder rules that choose this profile. */
string_list profile_rule_keys(const struct own_file *main_file, const char *name);

/* Whether the folder has a config.yaml, mcp.json or mcpconf.yaml. */
bool profile_has_config(const char *folder, struct files *files);

/* The folder's config.yaml, else its mcp.json, else NULL. The file may yet be unusable. */
const char *profile_source_in(const char *folder, struct files *files);

/* What to do about a home folder with no source, going by the files that the user does have. */
const char *profile_cure_for_no_source(const struct profile *profile, struct files *files);
