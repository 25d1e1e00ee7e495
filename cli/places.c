#include "cli/places.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/digest.h"
#include "core/base/path.h"

enum { FOLDER_DIGITS = 12 };

/* Tells apart the mounts of one user's several homes and state folders. */
static const char *own_suffix(const struct invocation *invocation)
{
    const char *home = path_join(environment_home(&invocation->process.environment), "");
    return short_digest(format("%s\n%s", home, state_folder(invocation)), FOLDER_DIGITS);
}

/* Whether this is one of the user's own mounts, but for another home or state folder. */
static bool serves_another(const struct invocation *invocation, const struct mount *mount)
{
    if (!mount || !mount->state_folder || mount->owner != geteuid())
        return false;
    if (!is_same_folder(mount->state_folder, state_folder(invocation)))
        return true;
    const char *home =
        mount_record_load(&(struct state){mount->state_folder}, mount->folder).user_home;
    return home && !is_same_folder(home, environment_home(&invocation->process.environment));
}

const char *fallback_mount_folder(const struct invocation *invocation)
{
    return format("/tmp/mcpconf-%u/%s", geteuid(), own_suffix(invocation));
}

static const char *default_among(const struct invocation *invocation, const mount_list *mounts)
{
    const struct environment *environment = &invocation->process.environment;
    const char *named = environment_setting(environment, "MCPCONF_MOUNT");
    const char *runtime = environment_setting(environment, "XDG_RUNTIME_DIR");
    if (!named && !(runtime && path_is_absolute(runtime)))
        return fallback_mount_folder(invocation);
    const char *usual = named ? argument_path(invocation, named) : path_join(runtime, "mcpconf");
    const char *beside =
        format("%s-%s", path_from(path_parent(usual), text_string(path_basename(usual))),
               own_suffix(invocation));
    const bool is_taken = serves_another(invocation, mounts_find(mounts, usual));
    return is_taken || mounts_find(mounts, beside) ? beside : usual;
}

const char *default_mount_folder(const struct invocation *invocation)
{
    mount_list mounts = {0};
    mounts_list(&mounts);
    return default_among(invocation, &mounts);
}

const char *session_folder(const char *mount_folder, const char *id)
{
    return path_join(path_join(mount_folder, "sessions"), id);
}

const char *state_folder(const struct invocation *invocation)
{
    const struct process_env *here = &invocation->process;
    const char *parent = environment_folder(&here->environment, "XDG_STATE_HOME", ".local/state");
    return path_from(here->directory, path_join(parent, "mcpconf"));
}

const struct state *require_state(const struct invocation *invocation)
{
    struct state *state = arena_alloc(sizeof *state);
    const int error = state_open(state_folder(invocation), state);
    if (error < 0)
        die("%s", state_describe_error(state_folder(invocation), error));
    return state;
}

enum exit_status complain_of_session(const struct state *state, const char *id, int error)
{
    if (error == -ENOENT)
        return complain("there is no session \"%s\"; `mcpconf session ls` lists them", id);
    return complain("session \"%s\": %s", id, state_describe_error(state->folder, error));
}

void inherit_settings(const struct invocation *invocation, const struct state *state,
                      struct settings *settings)
{
    const char *id = environment_setting(&invocation->process.environment, "MCPCONF_SESSION");
    struct session outer = {0};
    const int error = id ? session_load(state, id, &outer) : 0;
    if (error < 0 && !settings->value[SETTING_PROFILE])
        die("MCPCONF_SESSION names \"%s\", a session that is %s, so its profile is unknown; "
            "run: unset MCPCONF_SESSION",
            id, error == -EUCLEAN ? "damaged" : "gone");
    const struct settings inherited = settings_inheritance(&outer.settings);
    settings_fall_back(settings, &inherited);
}

void let_mount_forget(const char *mount_folder, const char *id)
{
    lstat(session_folder(mount_folder, id), &(struct stat){0});
}

/* A daemon of another version does not count, since it would not apply this one's rules. */
static bool mount_serves(const struct mount *mount, const struct state *state)
{
    return mount && mount->owner == geteuid() && mount->state_folder &&
           is_same_folder(mount->state_folder, state->folder) && mountpoint_is_current(mount);
}

const struct mount *live_mount(const struct invocation *invocation, const struct state *state)
{
    mount_list mounts = {0};
    mounts_list(&mounts);
    const struct mount *preferred = mounts_find(&mounts, default_among(invocation, &mounts));
    if (mount_serves(preferred, state))
        return preferred;
    FOR_EACH(mount, &mounts)
        if (mount_serves(mount, state) && !serves_another(invocation, mount))
            return mount;
    return NULL;
}
