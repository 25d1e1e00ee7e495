/* Finds mcpconf's home folder, and chooses the profile in it that a request gets. */
#pragma once

#include "core/config/folder_rules.h"
#include "core/config/request.h"

struct profile {
    const char *config_home;
    struct own_file main_file;
    rule_list rules;       /* of that file, for this workspace */
    bool varies_by_folder; /* Some folder rule names a profile, so accounts differ by folder. */
    const char *name;      /* NULL if it cannot be told */
    const char *chosen_by;
    const char *rule;   /* the folder of the rule that chose it, as written */
    const char *folder; /* NULL after an error */
};

const char *profile_home_folder(const struct process_env *process, struct files *files);

/* Chooses the profile, and finds the folder rules that hold. With no workspace, none does. */
struct profile profile_choose(const struct request *request, const char *workspace,
                              struct files *files, struct findings *findings);

/* The name of the profile that a rule gives this folder, or NULL. It leaves only that in the arena.
 */
const char *profile_by_rule(const struct process_env *process, const char *folder);

/* Where a profile's folder is, or would be. That of "default" is the home folder itself. */
const char *profile_path(const char *config_home, const char *name);

/* The same, if the folder is there. Otherwise it gives an error finding and NULL. */
const char *profile_folder(const char *config_home, const char *name, struct files *files,
                           struct findings *findings);

/* The names of the profiles that have a folder, with "default" first. */
string_list profile_names(const char *config_home);

/* The same, followed by the profiles that only a folder rule names. */
string_list profile_names_with_rules(const struct profile *profile);

/* The paths of the profiles' folders, with the home folder first. */
string_list profile_folders(const char *config_home);

/*
 * Whether the profile takes nothing personal from the shell or from other profiles. Its own file
 * decides. Where that is silent, a named profile is isolated once a folder rule names it. The
 * default profile is the personal one, so a rule that leads back to it does not isolate it.
 */
bool profile_is_isolated(const struct own_file *main_file, const struct own_file *own,
                         const char *name, struct findings *findings);

/* The keys of the rules under `folders` or `remotes` that choose this profile. */
string_list profile_rule_keys(const struct own_file *main_file, const char *section,
                              const char *name);

/* Whether the folder has a config.yaml, mcp.json or mcpconf.yaml. */
bool profile_has_config(const char *folder, struct files *files);

/* The folder's config.yaml, else its mcp.json, else NULL. The file may yet be unusable. */
const char *profile_source_in(const char *folder, struct files *files);

/* What to do about a home folder with no source, going by the files that the user does have. */
const char *profile_cure_for_no_source(const struct profile *profile, struct files *files);
