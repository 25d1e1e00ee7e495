#include "core/config/profile.h"

#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/parse/decode.h"
#include "core/system/io.h"

static bool is_there(struct files *files, const char *path)
{
    return !file_is_absent(files_locate(files, path, &(struct file){0}));
}

const char *profile_source_in(const char *folder, struct files *files)
{
    const char *yaml = path_join(folder, "config.yaml");
    if (is_there(files, yaml))
        return yaml;
    const char *json = path_join(folder, "mcp.json");
    return is_there(files, json) ? json : NULL;
}

bool profile_has_config(const char *folder, struct files *files)
{
    return is_there(files, path_join(folder, OWN_FILE_NAME)) || profile_source_in(folder, files);
}

string_list profile_names(const char *home)
{
    string_list folders = {0};
    string_list names = {0};
    io_list_folder(path_join(home, "profiles"), &folders);
    string_list_add(&names, "default");
    FOR_EACH(folder, &folders)
        if (profile_name_is_valid(text_of(*folder)) && strcmp(*folder, "default") != 0)
            string_list_add(&names, *folder);
    return names;
}

const char *profile_home_folder(const struct process_env *process, struct files *files)
{
    const struct environment *environment = &process->environment;
    const char *user_home = path_from(process->directory, environment_home(environment));
    const char *named = environment_setting(environment, "MCPCONF_HOME");
    if (!named)
        named = environment_setting(environment, "HERMES_HOME");
    if (named)
        return path_from(process->directory, path_expand_home(named, user_home));

    const char *config = environment_folder(environment, "XDG_CONFIG_HOME", ".config");
    const char *own = path_join(path_from(process->directory, config), "mcpconf");
    const char *hermes = path_join(user_home, ".hermes");
    /* Without Hermes, a lone .env for a team's project file belongs in our own folder. */
    return profile_has_config(own, files) || !is_there(files, hermes) ? own : hermes;
}

static void read_active_profile(struct profile *profile, struct files *files,
                                struct findings *findings)
{
    const struct position at = {path_join(profile->config_home, "active_profile")};
    struct file file = {.content = text_of("")};
    const int error = files_read(files, at.file, &file);
    if (error < 0 && !file_is_absent(error)) {
        const struct fault fault = file_fault(error);
        findings_error(findings, "unusable-file", at, fault.cause, fault.cure);
        return;
    }
    struct text name = file.content;
    decode(file.content, &name, &(struct fault){0});
    name = text_trim(name);
    profile->chosen_by = name.size > 0 ? "active_profile" : "default";
    if (name.size == 0 || profile_name_is_valid(name))
        profile->name = name.size > 0 ? text_string(name) : "default";
    else
        findings_error(findings, "bad-profile", at, "this file does not hold a profile's name",
                       "write one name of lower-case letters, digits, _ and -, in UTF-8");
}

const char *profile_folder(const char *home, const char *name, struct files *files,
                           struct findings *findings)
{
    if (strcmp(name, "default") == 0)
        return home;
    const char *path = format("%s/profiles/%s", home, name);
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
    findings_error(findings, "missing-profile", (struct position){path}, fault.cause, fault.cure);
    return NULL;
}

static void take_name(struct profile *profile, struct text name, const char *chosen_by,
                      struct position at, struct findings *findings)
{
    profile->chosen_by = chosen_by;
    if (profile_name_is_valid(name))
        profile->name = text_string(name);
    else
        findings_error(
            findings, "bad-profile", at,
            format("%s does not hold a profile's name", at.file ? "this rule" : chosen_by),
            "use up to 64 lower-case letters, digits, _ and -");
}

static void choose_name(const struct request *request, struct profile *profile, struct files *files,
                        struct findings *findings)
{
    const struct settings *settings = &request->settings;
    const char *variable = environment_setting(&request->process.environment, "MCPCONF_PROFILE");
    const struct member *rule = NULL;
    FOR_EACH(candidate, &profile->rules)
        rule = node_get(candidate->written->value, "profile") ? candidate->written : rule;

    if (settings->value[SETTING_PROFILE]) {
        take_name(profile, text_of(settings->value[SETTING_PROFILE]), "setting",
                  (struct position){0}, findings);
    } else if (variable) {
        take_name(profile, text_of(variable), "MCPCONF_PROFILE", (struct position){0}, findings);
    } else if (rule) {
        profile->rule = text_label(rule->key);
        take_name(profile, node_get(rule->value, "profile")->text, "folder-rule",
                  (struct position){profile->main_file.path, rule->line}, findings);
    } else if (settings->inherited_profile) {
        take_name(profile, text_of(settings->inherited_profile), "outer-session",
                  (struct position){0}, findings);
    } else {
        read_active_profile(profile, files, findings);
    }
}

string_list profile_rule_keys(const struct own_file *main_file, const char *name)
{
    string_list keys = {0};
    FOR_EACH_MEMBER(rule, node_get(main_file->root, "folders"))
        if (text_is(node_text(node_get(rule->value, "profile")), name))
            string_list_add(&keys, text_string(rule->key));
    return keys;
}

string_list profile_names_with_rules(const struct profile *profile)
{
    string_list names = profile_names(profile->config_home);
    FOR_EACH_MEMBER(rule, node_get(profile->main_file.root, "folders")) {
        const struct text name = node_text(node_get(rule->value, "profile"));
        bool is_new = profile_name_is_valid(name);
        FOR_EACH(known, &names)
            is_new &= !text_is(name, *known);
        if (is_new)
            string_list_add(&names, text_string(name));
    }
    return names;
}

/* A misspelt rule would otherwise give a folder a profile with no secrets, and say nothing. */
static void warn_if_misspelt(const struct profile *profile, struct findings *findings)
{
    const string_list names = profile_names(profile->config_home);
    FOR_EACH(name, &names)
        if (is_one_typo_away(text_of(profile->name), text_of(*name)))
            own_file_warn(
                findings, "missing-profile", (struct position){profile->main_file.path},
                format("the profile \"%s\" has no folder; did you mean \"%s\"?", profile->name,
                       *name),
                format("correct the rule, or run: mkdir -p %s", path_quoted(profile->folder)));
}

/* Git keeps no empty folder, so on a second machine a profile may exist only in a rule. */
static void choose_folder(const struct request *request, struct profile *profile,
                          struct files *files, struct findings *findings)
{
    const char *path = format("%s/profiles/%s", profile->config_home, profile->name);
    const bool is_named = strcmp(profile->name, "default") != 0;
    if (is_named && request->makes_profile) {
        profile->folder = path;
    } else if (is_named && profile_rule_keys(&profile->main_file, profile->name).count > 0 &&
               !is_there(files, path)) {
        profile->folder = path;
        warn_if_misspelt(profile, findings);
    } else {
        profile->folder = profile_folder(profile->config_home, profile->name, files, findings);
    }
}

struct profile profile_choose(const struct request *request, const char *workspace,
                              struct files *files, struct findings *findings)
{
    struct profile profile = {.config_home = profile_home_folder(&request->process, files)};
    profile.main_file = own_file_load(profile.config_home, files, findings);
    if (workspace)
        profile.rules =
            folder_rules_for(workspace, &profile.main_file,
                             environment_home(&request->process.environment), files, findings);
    choose_name(request, &profile, files, findings);
    if (profile.name)
        choose_folder(request, &profile, files, findings);
    return profile;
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
