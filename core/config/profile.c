#include "core/config/profile.h"

#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/parse/document.h"

static bool is_there(struct files *files, const char *path)
{
    return !file_is_absent(files_locate(files, path, &(struct file){0}));
}

const char *profile_source_in(const char *folder, struct files *files)
{
    const char *yaml = path_join(folder, "config.yaml"), *json = path_join(folder, "mcp.json");
    return is_there(files, yaml) ? yaml : is_there(files, json) ? json : NULL;
}

bool profile_has_config(const char *folder, struct files *files)
{
    return is_there(files, path_join(folder, OWN_FILE_NAME)) || profile_source_in(folder, files);
}

string_list profile_names(const char *home)
{
    string_list folders = {0};
    string_list names = string_list_of(NAMES("default"));
    io_list_folder(path_join(home, "profiles"), &folders);
    FOR_EACH(folder, &folders)
        if (profile_name_is_valid(text_of(*folder)) && strcmp(*folder, "default") != 0)
            string_list_add(&names, *folder);
    return names;
}

const char *profile_path(const char *home, const char *name)
{
    return strcmp(name, "default") == 0 ? home : format("%s/profiles/%s", home, name);
}

string_list profile_folders(const char *home)
{
    const string_list names = profile_names(home);
    FOR_EACH(name, &names)
        *name = profile_path(home, *name);
    return names;
}

const char *profile_home_folder(const struct process_env *process, struct files *files)
{
    const struct environment *environment = &process->environment;
    const char *user_home = path_from(process->directory, environment_home(environment));
    const char *named = environment_setting(environment, "MCPCONF_HOME");
    named = named ? named : environment_setting(environment, "HERMES_HOME");
    if (named)
        return path_from(process->directory, path_expand_home(named, user_home));

    const char *config = environment_folder(environment, "XDG_CONFIG_HOME", ".config");
    const char *own = path_join(path_from(process->directory, config), "mcpconf");
    const char *hermes = path_join(user_home, ".hermes");
    /* Without Hermes, a lone .env for a team's project file belongs in our own folder. */
    return profile_has_config(own, files) ||
                   file_leads_nowhere(files_locate(files, hermes, &(struct file){0}))
               ? own
               : hermes;
}

const char *profile_folder(const char *home, const char *name, struct files *files,
                           struct findings *findings)
{
    const char *path = profile_path(home, name);
    if (path == home)
        return home;
    struct file folder = {0};
    const int error = files_locate(files, path, &folder);
    if (error == 0 && S_ISDIR(folder.mode))
        return path;
    struct fault fault = file_fault(error);
    if (error == 0 || file_is_absent(error)) {
        const string_list names = profile_names(home);
        fault = (struct fault){
            format("the profile \"%s\" has no folder%s", name, did_you_mean(name, &names)),
            format("correct the name, or run: mkdir -p %s", path_quoted(path))};
    }
    findings_report(findings, FINDING_MISSING_PROFILE, (struct position){path}, fault.cause,
                    fault.cure);
    return NULL;
}

static void take_name(struct profile *profile, struct text name, const char *chosen_by,
                      struct position at, struct findings *findings)
{
    profile->chosen_by = chosen_by;
    if (profile_name_is_valid(name))
        profile->name = text_string(name);
    else
        findings_report(
            findings, FINDING_BAD_PROFILE, at,
            format("%s does not hold a profile's name", profile->rule ? "this rule" : chosen_by),
            "use up to 64 lower-case letters, digits, _ and -, in UTF-8");
}

static void read_active_profile(struct profile *profile, struct files *files,
                                struct findings *findings)
{
    const struct position at = {path_join(profile->config_home, "active_profile")};
    struct file file = {.content = text_of("")};
    const int error = files_read(files, at.file, &file);
    struct text name = file.content;
    decode(file.content, &name, &(struct fault){0});
    if (error < 0 && !file_is_absent(error))
        findings_report(findings, FINDING_UNUSABLE_FILE, at, file_fault(error).cause,
                        file_fault(error).cure);
    else if (text_trim(name).size > 0)
        take_name(profile, text_trim(name), "active_profile", at, findings);
    else
        profile->name = profile->chosen_by = "default";
}

/*
 * A rule for ~ holds in ~/work too, but was written for the profile that ~ has. So a rule is
 * inherited unless it, or else the nearest rule around it that names a profile, names this one.
 */
static void mark_inherited_rules(struct profile *profile)
{
    bool is_inherited = true;
    FOR_EACH(rule, &profile->rules) {
        const struct node *name = node_get(rule->written->value, "profile");
        is_inherited = name ? !text_is(name->text, profile->name) : is_inherited;
        rule->is_inherited = is_inherited;
    }
}

static void choose_name(const struct request *request, struct profile *profile, struct files *files,
                        struct findings *findings)
{
    const struct settings *settings = &request->settings;
    const char *named = settings->value[SETTING_PROFILE];
    const char *variable = environment_setting(&request->process.environment, "MCPCONF_PROFILE");
    const struct position nowhere = {0};
    const struct folder_rule *rule = NULL;
    FOR_EACH(candidate, &profile->rules)
        rule = node_get(candidate->written->value, "profile") ? candidate : rule;

    if (named) {
        take_name(profile, text_of(named), "setting", nowhere, findings);
    } else if (variable) {
        take_name(profile, text_of(variable), "MCPCONF_PROFILE", nowhere, findings);
    } else if (request->is_confined && (!rule || rule->is_by_remote) &&
               node_or_empty(node_get(profile->main_file.root, "remotes"))->members.count > 0) {
        findings_report(findings, FINDING_BAD_PROFILE, (struct position){profile->main_file.path},
                        "a sandbox can change its git remote, so that cannot choose its profile",
                        "give the session a --profile, or its folder a rule");
    } else if (rule) {
        profile->rule = text_label(rule->written->key);
        take_name(profile, node_get(rule->written->value, "profile")->text,
                  rule->is_by_remote ? "remote-rule" : "folder-rule",
                  (struct position){profile->main_file.path, rule->written->line}, findings);
    } else if (settings->inherited_profile) {
        take_name(profile, text_of(settings->inherited_profile), "outer-session", nowhere,
                  findings);
    } else {
        read_active_profile(profile, files, findings);
    }
}

string_list profile_rule_keys(const struct own_file *main_file, const char *section,
                              const char *name)
{
    string_list keys = {0};
    FOR_EACH_MEMBER(rule, node_get(main_file->root, section))
        if (text_is(node_text(node_get(rule->value, "profile")), name))
            string_list_add(&keys, text_string(rule->key));
    return keys;
}

/* What the rules have under `profile`, be it a valid name or not. */
static string_list names_in_rules(const struct own_file *main_file)
{
    string_list names = {0};
    for (const char *const *section = RULE_SECTIONS; *section; section++)
        FOR_EACH_MEMBER(rule, node_get(main_file->root, *section))
            if (node_get(rule->value, "profile"))
                string_list_add(&names, text_string(node_get(rule->value, "profile")->text));
    return names;
}

/* Whether a rule chooses this profile, and it is not the default one. */
static bool is_ruled(const struct own_file *main_file, const char *name)
{
    const string_list names = names_in_rules(main_file);
    return strcmp(name, "default") != 0 && string_list_has(&names, name);
}

bool profile_is_isolated(const struct own_file *main_file, const struct own_file *own,
                         const char *name, struct findings *findings)
{
    const struct node *value = node_get(own->root, "isolated");
    if (!value)
        return is_ruled(main_file, name);
    const enum truth truth = truth_of(node_text(value));
    if (truth == SAYS_NEITHER)
        findings_report(findings, FINDING_WRONG_KIND, (struct position){own->path, value->line},
                        "\"isolated\" is neither true nor false, and counts as true",
                        "write isolated: true, or isolated: false");
    /* Only a clear "no" opens a profile, so that a slip cannot let the shell's tokens in. */
    return truth != SAYS_NO;
}

string_list profile_names_with_rules(const struct profile *profile)
{
    string_list names = profile_names(profile->config_home);
    const string_list named = names_in_rules(&profile->main_file);
    FOR_EACH(name, &named)
        if (profile_name_is_valid(text_of(*name)))
            string_list_add(&names, *name);
    return string_list_unique(&names);
}

/* Git keeps no empty folder, so on a second machine a profile may exist only in a rule. */
static const char *choose_folder(const struct profile *profile, struct files *files,
                                 struct findings *findings)
{
    const char *path = profile_path(profile->config_home, profile->name);
    if (!is_ruled(&profile->main_file, profile->name) || is_there(files, path))
        return profile_folder(profile->config_home, profile->name, files, findings);
    /* A misspelt rule would otherwise give a folder a profile with no secrets, and say nothing. */
    const string_list names = profile_names(profile->config_home);
    FOR_EACH(name, &names)
        if (is_one_typo_away(text_of(profile->name), text_of(*name)))
            findings_report(findings, FINDING_MISSPELT_PROFILE,
                            (struct position){profile->main_file.path},
                            format("the profile \"%s\" has no folder; did you mean \"%s\"?",
                                   profile->name, *name),
                            format("correct the rule, or run: mkdir -p %s", path_quoted(path)));
    return path;
}

struct profile profile_choose(const struct request *request, const char *workspace,
                              struct files *files, struct findings *findings)
{
    struct profile profile = {.config_home = profile_home_folder(&request->process, files)};
    profile.main_file = own_file_load(profile.config_home, files, findings);
    profile.varies_by_folder = names_in_rules(&profile.main_file).count > 0;
    if (workspace)
        profile.rules = folder_rules_for(workspace, &profile.main_file,
                                         &request->process.environment, files, findings);
    choose_name(request, &profile, files, findings);
    const bool is_named = profile.name && strcmp(profile.name, "default") != 0;
    if (is_named)
        mark_inherited_rules(&profile);
    if (is_named && request->makes_profile)
        profile.folder = profile_path(profile.config_home, profile.name);
    else if (profile.name)
        profile.folder = choose_folder(&profile, files, findings);
    return profile;
}

const char *profile_by_rule(const struct process_env *process, const char *folder)
{
    const struct arena_mark mark = arena_mark();
    const struct profile profile = profile_choose(&(struct request){.process = *process}, folder,
                                                  &(struct files){0}, &(struct findings){0});
    if (profile.rule && profile.name)
        return arena_rewind_keeping(mark, profile.name, strlen(profile.name));
    arena_rewind(mark);
    return NULL;
}

const char *profile_cure_for_no_source(const struct profile *profile, struct files *files)
{
    static const char *const slips[] = {"config.yml",  "mcp.yaml",  "mcp.yml",
                                        "config.json", ".mcp.json", "mcpconf.yml"};
    for (size_t i = 0; i < COUNT_OF(slips); i++)
        if (is_there(files, path_join(profile->config_home, slips[i])))
            return format("rename %s to %s", path_join(profile->config_home, slips[i]),
                          strstr(slips[i], "json")      ? "mcp.json"
                          : strstr(slips[i], "mcpconf") ? OWN_FILE_NAME
                                                        : "config.yaml");

    return format("run `mcpconf import --link` or `mcpconf add`, or put your servers in %s",
                  path_join(profile->config_home, OWN_FILE_NAME));
}
