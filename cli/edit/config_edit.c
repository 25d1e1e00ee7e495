#include "cli/edit/config_edit.h"

#include "cli/link/links.h"
#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/config/home_paths.h"
#include "core/state/checkout.h"
#include "core/system/io.h"
#include "core/system/user_file.h"

static struct saved_file *open_own_file(const char *folder)
{
    const struct saved_file file = saved_open(path_join(folder, OWN_FILE_NAME));
    return arena_copy(&file, sizeof file);
}

/*
 * Inside `mcpconf run`, a command edits the profile of that run's session. It ignores the session's
 * other settings, such as --source, which name files outside the home folder.
 */
static struct request request_for(const struct config_edit *config, unsigned use)
{
    const struct invocation *invocation = config->invocation;
    struct request request = {
        .state = &config->state, .settings = invocation->settings, .process = invocation->process};
    request.makes_profile = (use & CONFIG_MAKES_PROFILE) && request.settings.value[SETTING_PROFILE];
    const char *id = environment_setting(&invocation->process.environment, "MCPCONF_SESSION");
    struct session session = {0};
    if (id && session_load(&config->state, id, &session) < 0 &&
        !request.settings.value[SETTING_PROFILE])
        request.missing_id = id;
    const struct settings outer = settings_inheritance(&session.settings);
    settings_fall_back(&request.settings,
                       &(struct settings){.value[SETTING_PROFILE] = outer.value[SETTING_PROFILE],
                                          .inherited_profile = outer.inherited_profile});
    /* No folder rule holds for /dev/null, and it has no project. */
    request.settings.value[SETTING_CWD] =
        use & CONFIG_FOR_HERE ? invocation->process.directory : "/dev/null";
    return request;
}

static void lock_home_folder(const struct request *request)
{
    const char *folder = profile_home_folder(&request->process, &(struct files){0});
    const int error = user_folder_lock(folder);
    if (error < 0)
        die("cannot use the home folder %s: %s", folder, strerror(-error));
    home_remember_path(folder, &request->process.environment);
    links_recover(request);
}

bool config_has_links(const struct process_env *process)
{
    return link_record_paths(process).count > 0;
}

struct config_edit *config_open(const struct invocation *invocation, unsigned use)
{
    struct config_edit *config = arena_alloc(sizeof *config);
    config->invocation = invocation;
    config->user_home = environment_home(&invocation->process.environment);
    config->state = *require_state(invocation);
    const struct request request = request_for(config, use);
    if (use & CONFIG_TO_EDIT) {
        lock_home_folder(&request);
    } else if ((use & CONFIG_TO_ASK) && config_has_links(&request.process)) {
        const struct arena_mark unlocked = arena_mark();
        lock_home_folder(&request);
        arena_rewind(unlocked);
    }
    config->result =
        resolve_request(arena_copy(&request, sizeof request), arena_alloc(sizeof(struct files)));
    FOR_EACH(error, &config->result->findings.listed[LEVEL_ERROR]) {
        complain("%s; %s", finding_placed_message(error), error->cure);
        die_unless(use & CONFIG_IF_VALID);
        return NULL;
    }
    const struct profile *profile = config->profile = &config->result->inputs.profile;
    config->main = open_own_file(profile->config_home);
    config->own =
        profile->folder == profile->config_home ? config->main : open_own_file(profile->folder);
    config->secrets = saved_open(path_join(profile->folder, ".env"));
    return config;
}

struct config_edit *config_open_profile(const struct invocation *invocation, const char *name,
                                        unsigned use)
{
    struct invocation *there = arena_copy(invocation, sizeof *there);
    there->settings.value[SETTING_PROFILE] = name;
    return config_open(there, use);
}

void config_lock(const struct config_edit *config)
{
    lock_home_folder(config->result->request);
}

void config_lock_late(const struct config_edit *config)
{
    config_lock(config);
    const struct saved_file *const files[] = {&config->secrets, config->own, config->main};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!text_equals(saved_open(files[i]->path).original, files[i]->original))
            die("%s was edited meanwhile, so nothing was changed; run the command again",
                config_label(config, files[i]->path));
}

const char *folder_here(const struct invocation *invocation)
{
    struct files files = {0};
    return checkout_project(
        checkout_around(folder_canonical(invocation->process.directory, &files), &files));
}

const char *config_rule_here(const struct config_edit *config)
{
    return rule_key_for(config->profile->main_file.root, folder_here(config->invocation),
                        config->user_home);
}

const char *config_rule_of_source(const struct config_edit *config, const struct source *source)
{
    FOR_EACH(rule, &config->profile->rules)
        if (node_get(rule->written->value, "mcp_servers") == source->root)
            return text_string(rule->written->key);
    return NULL;
}

struct own_file config_file_of(const struct config_edit *config, const char *profile)
{
    const char *folder = profile_path(config->profile->config_home, profile);
    return strcmp(profile, "default") == 0
               ? config->profile->main_file
               : own_file_load(folder, &(struct files){0}, &(struct findings){0});
}

/* A profile with no config uses the default's, and must go on doing so once it has this file. */
static void keep_default_servers(struct config_edit *config)
{
    struct saved_file *own = config->own;
    if (own != config->main && !own->original.data && saved_is_changed(own) &&
        !node_get(edit_root(own), "extends") &&
        !profile_source_in(path_parent(own->path), &(struct files){0}))
        saved_splice(own, (struct text){own->plain.data, 0}, "extends: default\n");
}

/* The secrets come first, since one that nothing refers to does no harm. */
static void for_each_file(struct config_edit *config, struct fault (*step)(struct saved_file *))
{
    struct saved_file *const files[] = {&config->secrets, config->own, config->main};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        die_of_file(files[i]->path, step(files[i]));
}

void config_check(struct config_edit *config)
{
    keep_default_servers(config);
    for_each_file(config, saved_check);
}

/* The home folder is meant for a dotfiles repository. An existing .gitignore is the user's. */
static void ignore_secret_files(struct config_edit *config)
{
    const bool is_first_save = !config->main->original.data && saved_is_changed(config->main);
    if (is_first_save || saved_is_changed(&config->secrets))
        saved_create(path_join(path_parent(config->main->path), ".gitignore"),
                     "# These files hold secrets.\n.env\n..env.mcpconf-*\n");
}

/* A misspelt --profile makes a profile, and the one that was meant would keep its old value. */
static void tell_if_new(const struct config_edit *config)
{
    const struct profile *profile = config->profile;
    if (config->own == config->main || files_is_folder(config->result->files, profile->folder))
        return;
    const string_list names = profile_names(profile->config_home);
    string_list others = {0};
    FOR_EACH(name, &names)
        if (strcmp(*name, profile->name) != 0)
            string_list_add(&others, *name);
    const char *near = did_you_mean(profile->name, &others);
    tell("%s is a new profile%s", profile->name, near[0] ? near : ".");
}

void config_save_alone(struct config_edit *config)
{
    config_check(config);
    const int error = io_make_folders(config->profile->folder);
    if (error < 0)
        die("cannot make %s: %s", config->profile->folder, strerror(-error));
    ignore_secret_files(config);
    for_each_file(config, saved_write);
    tell_if_new(config);
}

void config_save(struct config_edit *config)
{
    config_save_alone(config);
    links_refresh(config->invocation, &config->state);
}
