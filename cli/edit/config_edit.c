#include "cli/edit/config_edit.h"

#include <errno.h>

#include "cli/link/links.h"
#include "core/base/path.h"
#include "core/state/checkout.h"
#include "core/system/io.h"
#include "core/system/user_file.h"

const char *config_label(const struct config_edit *config, const char *path)
{
    return path_with_tilde(path, config->user_home);
}

static struct saved_file *open_own_file(const char *folder)
{
    const struct saved_file file = saved_open(path_join(folder, OWN_FILE_NAME));
    return arena_copy(&file, sizeof file);
}

/* A run's session has the profile that its user is working with. Its other inputs are not the
 * home's. */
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
    request.settings.value[SETTING_CWD] =
        use & CONFIG_FOR_HERE ? invocation->process.directory : "/dev/null";
    return request;
}

static bool lock_home_folder(const struct request *request)
{
    struct findings ignored = {.unlisted = 0};
    const char *folder = profile_choose(request, NULL, &(struct files){0}, &ignored).config_home;
    const int error = user_folder_lock(folder);
    if (error < 0)
        complain("cannot use the home folder %s: %s", folder, strerror(-error));
    else
        links_recover(request);
    return error == 0;
}

static int recover(void *request)
{
    return lock_home_folder(request) ? 0 : -EIO;
}

bool config_open(const struct invocation *invocation, unsigned use, struct config_edit *config)
{
    *config = (struct config_edit){invocation,
                                   .user_home = environment_home(&invocation->process.environment)};
    if (!open_state(state_folder(invocation), &config->state))
        return false;
    struct request request = request_for(config, use);
    if ((use & CONFIG_TO_ASK) && links_need_recovery(&request) && arena_run(recover, &request) < 0)
        return false;
    if ((use & CONFIG_TO_EDIT) && !lock_home_folder(&request))
        return false;
    config->result =
        resolve_request(arena_copy(&request, sizeof request), arena_alloc(sizeof(struct files)));
    FOR_EACH(error, &config->result->findings.listed[LEVEL_ERROR]) {
        complain("%s%s%s; %s", error->at.file ? position_label(error->at) : "",
                 error->at.file ? ": " : "", error->message, error->cure);
        return false;
    }
    const struct profile *profile = &config->result->inputs.profile;
    config->main = open_own_file(profile->config_home);
    config->own =
        profile->folder == profile->config_home ? config->main : open_own_file(profile->folder);
    config->secrets = saved_open(path_join(profile->folder, ".env"));
    return true;
}

bool config_lock_late(struct config_edit *config)
{
    if (!lock_home_folder(config->result->request))
        return false;
    const struct saved_file *const files[] = {&config->secrets, config->own, config->main};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!text_equals(saved_open(files[i]->path).original, files[i]->original)) {
            complain("%s was edited meanwhile, so nothing was changed; run the command again",
                     config_label(config, files[i]->path));
            return false;
        }
    return true;
}

const char *config_here(const struct config_edit *config)
{
    struct files files = {0};
    const struct checkout checkout =
        checkout_around(folder_canonical(config->invocation->process.directory, &files), &files);
    return checkout.main == checkout.family ? checkout.root : checkout.main;
}

const char *config_rule_key(struct config_edit *config, const char *folder)
{
    return rule_key_for(edit_root(config->main), folder, config->user_home);
}

const char *config_rule_of_source(const struct config_edit *config, const struct source *source)
{
    FOR_EACH(rule, &config->result->inputs.profile.rules)
        if (node_get(rule->written->value, "mcp_servers") == source->root)
            return text_string(rule->written->key);
    return NULL;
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

enum exit_status config_check(struct config_edit *config)
{
    keep_default_servers(config);
    struct saved_file *const files[] = {&config->secrets, config->own, config->main};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const struct fault fault = saved_check(files[i]);
        if (fault.cause)
            return complain_of_file(files[i]->path, fault);
    }
    return STATUS_OK;
}

/* The home folder is meant for a dotfiles repository. An existing .gitignore is the user's. */
static void ignore_secret_files(struct config_edit *config)
{
    const bool is_first_save = !config->main->original.data && saved_is_changed(config->main);
    if (is_first_save || saved_is_changed(&config->secrets))
        user_file_replace(path_join(path_parent(config->main->path), ".gitignore"),
                          (struct text){0}, text_of("# These files hold secrets.\n.env\n"),
                          S_IRUSR | S_IWUSR);
}

/* Secrets first: one that nothing refers to does no harm. */
enum exit_status config_save_alone(struct config_edit *config)
{
    if (config_check(config) != STATUS_OK)
        return STATUS_FAILED;
    const char *folder = config->result->inputs.profile.folder;
    const int error = io_make_folders(folder);
    if (error < 0)
        return complain("cannot make %s: %s", folder, strerror(-error));
    ignore_secret_files(config);
    struct saved_file *const files[] = {&config->secrets, config->own, config->main};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const struct fault fault = saved_write(files[i]);
        if (fault.cause)
            return complain_of_file(files[i]->path, fault);
    }
    return STATUS_OK;
}

enum exit_status config_save(struct config_edit *config)
{
    const enum exit_status status = config_save_alone(config);
    if (status == STATUS_OK)
        links_refresh(config->invocation, &config->state);
    return status;
}
