#include "cli/edit/config_edit.h"

#include "core/base/path.h"
#include "core/files/checkout.h"
#include "core/import/plan.h"
#include "core/system/io.h"
#include "core/system/user_file.h"

enum exit_status complain_of_file(const char *path, struct fault fault)
{
    return complain("cannot change %s: %s; %s",
                    position_label((struct position){path, fault.line, fault.column}), fault.cause,
                    fault.cure);
}

const char *home_label(const struct home *home, const char *path)
{
    return path_with_tilde(path, home->user_home);
}

static struct saved_file *open_own_file(const char *folder)
{
    const struct saved_file file = saved_open(path_join(folder, OWN_FILE_NAME));
    return arena_copy(&file, sizeof file);
}

/* A run's session has the profile that its user is working with. Its other inputs are not the
 * home's. */
static struct request request_for(const struct home *home, unsigned use)
{
    const struct invocation *invocation = home->invocation;
    struct request request = {.store = &home->store,
                              .settings = invocation->settings,
                              .surroundings = invocation->surroundings};
    const char *id = environment_setting(&invocation->surroundings.environment, "MCPCONF_SESSION");
    struct session session = {0};
    if (id && session_load(&home->store, id, &session) < 0 &&
        !request.settings.value[SETTING_PROFILE])
        request.missing_id = id;
    const struct settings outer = settings_inheritance(&session.settings);
    settings_fall_back(&request.settings,
                       &(struct settings){.value[SETTING_PROFILE] = outer.value[SETTING_PROFILE],
                                          .inherited_profile = outer.inherited_profile});
    request.settings.value[SETTING_CWD] =
        use & HOME_FOR_HERE ? invocation->surroundings.directory : "/dev/null";
    return request;
}

static bool prepare_folders(const struct request *request, unsigned use)
{
    struct findings ignored = {.unlisted = 0};
    const char *folder = profile_choose(request, NULL, &(struct files){0}, &ignored).home;
    const char *named = request->settings.value[SETTING_PROFILE];
    int error = use & HOME_TO_EDIT ? user_folder_lock(folder) : 0;
    if (error == 0 && (use & HOME_MAKES_PROFILE) && named && strcmp(named, "default") != 0)
        error = io_make_folders(format("%s/profiles/%s", folder, named));
    if (error < 0)
        complain("cannot use the home folder %s: %s", folder, strerror(-error));
    return error == 0;
}

bool home_open(const struct invocation *invocation, unsigned use, struct home *home)
{
    *home = (struct home){invocation,
                          .user_home = environment_home(&invocation->surroundings.environment)};
    if (!open_store(state_folder(invocation), &home->store))
        return false;
    const struct request request = request_for(home, use);
    if (!prepare_folders(&request, use))
        return false;
    home->result =
        resolve_request(arena_copy(&request, sizeof request), arena_alloc(sizeof(struct files)));
    FOR_EACH(error, &home->result->findings.listed[LEVEL_ERROR]) {
        complain("%s%s%s; %s", error->at.file ? position_label(error->at) : "",
                 error->at.file ? ": " : "", error->message, error->cure);
        return false;
    }
    const struct profile *profile = &home->result->inputs.profile;
    home->main = open_own_file(profile->home);
    home->own = profile->folder == profile->home ? home->main : open_own_file(profile->folder);
    home->secrets = saved_open(path_join(profile->folder, ".env"));
    return true;
}

const char *home_here(const struct home *home)
{
    struct files files = {0};
    const struct checkout checkout =
        checkout_around(folder_canonical(home->invocation->surroundings.directory, &files), &files);
    return checkout.main == checkout.family ? checkout.root : checkout.main;
}

const char *home_rule_key(struct home *home, const char *folder)
{
    return rule_key_for(edit_root(home->main), folder, home->user_home);
}

/* A profile with no config uses the default's, and must go on doing so once it has this file. */
static void keep_default_servers(struct home *home)
{
    struct saved_file *own = home->own;
    if (own != home->main && !own->original.data && saved_is_changed(own) &&
        !node_get(edit_root(own), "extends") &&
        !profile_source_in(path_parent(own->path), &(struct files){0}))
        saved_splice(own, (struct text){own->plain.data, 0}, "extends: default\n");
}

enum exit_status home_check(struct home *home)
{
    keep_default_servers(home);
    struct saved_file *const files[] = {&home->secrets, home->own, home->main};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const struct fault fault = saved_check(files[i]);
        if (fault.cause)
            return complain_of_file(files[i]->path, fault);
    }
    return STATUS_OK;
}

/* Secrets first: one that nothing refers to does no harm. */
enum exit_status home_save(struct home *home)
{
    if (home_check(home) != STATUS_OK)
        return STATUS_FAILED;
    struct saved_file *const files[] = {&home->secrets, home->own, home->main};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const struct fault fault = saved_write(files[i]);
        if (fault.cause)
            return complain_of_file(files[i]->path, fault);
    }
    return STATUS_OK;
}
