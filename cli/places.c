#include "cli/places.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/versions.h"
#include "core/base/digest.h"
#include "core/base/path.h"
#include "core/state/mount_record.h"
#include "core/system/io.h"

enum { FOLDER_DIGITS = 12 };

static const char *home_of(const struct invocation *invocation)
{
    return environment_home(&invocation->process.environment);
}

static const char *own_mark(const struct invocation *invocation)
{
    return format("%.*s", FOLDER_DIGITS,
                  digest_of(text_of(format("%s\n%s", path_join(home_of(invocation), ""),
                                           state_folder(invocation)))));
}

bool is_same_folder(const char *one, const char *other)
{
    return strcmp(one, other) == 0 ||
           strcmp(mountpoint_canonical(one), mountpoint_canonical(other)) == 0;
}

/* One of this user's own mounts, but for another home or state folder. */
static bool serves_another(const struct invocation *invocation, const struct mount *mount)
{
    if (!mount || !mount->state_folder || mount->owner != geteuid())
        return false;
    if (!is_same_folder(mount->state_folder, state_folder(invocation)))
        return true;
    const char *home =
        mount_record_load(&(struct state){mount->state_folder}, mount->folder).user_home;
    return home && !is_same_folder(home, home_of(invocation));
}

const char *former_mount_folder(const struct invocation *invocation)
{
    return path_join(state_folder(invocation), "mount");
}

const char *fallback_mount_folder(const struct invocation *invocation)
{
    return format("/tmp/mcpconf-%u/%s", geteuid(), own_mark(invocation));
}

static const char *default_among(const struct invocation *invocation, const mount_list *mounts)
{
    const struct environment *environment = &invocation->process.environment;
    const char *named = environment_setting(environment, "MCPCONF_MOUNT");
    const char *runtime = environment_setting(environment, "XDG_RUNTIME_DIR");
    if (!named && !(runtime && path_is_absolute(runtime))) {
        /* A live mount of version 0.1 stays where it is. */
        const struct mount *former = mounts_find(mounts, former_mount_folder(invocation));
        const bool is_link = io_read_link(former_mount_folder(invocation), &(const char *){0}) == 0;
        return former && !is_link ? former_mount_folder(invocation)
                                  : fallback_mount_folder(invocation);
    }
    const char *usual = named ? argument_path(invocation, named) : path_join(runtime, "mcpconf");
    const char *beside =
        format("%s-%s", path_from(path_parent(usual), text_string(path_basename(usual))),
               own_mark(invocation));
    const bool is_taken = serves_another(invocation, mounts_find(mounts, usual));
    return is_taken || mounts_find(mounts, beside) ? beside : usual;
}

const char *default_mount_folder(const struct invocation *invocation)
{
    mount_list mounts = {0};
    mounts_list(&mounts);
    return default_among(invocation, &mounts);
}

const char *chosen_mount_folder(const struct invocation *invocation)
{
    const string_list *arguments = &invocation->arguments;
    return arguments->count > 0 ? argument_path(invocation, arguments->items[0])
                                : default_mount_folder(invocation);
}

const char *session_folder(const char *mount_folder, const char *id)
{
    return path_join(path_join(mount_folder, "sessions"), id);
}

const char *state_folder(const struct invocation *invocation)
{
    const struct process_env *here = &invocation->process;
    return path_from(here->directory, state_default_folder(&here->environment));
}

bool open_state(const char *folder, struct state *state)
{
    const int error = state_open(folder, state);
    if (error < 0)
        complain("%s", state_describe_error(folder, error));
    return error == 0;
}

enum exit_status complain_of_session(const struct state *state, const char *id, int error)
{
    if (error == -ENOENT)
        return complain("there is no session \"%s\"; `mcpconf session ls` lists them", id);
    return complain("session \"%s\": %s", id, state_describe_error(state->folder, error));
}

bool inherit_settings(const struct invocation *invocation, const struct state *state,
                      struct settings *settings)
{
    const char *id = environment_setting(&invocation->process.environment, "MCPCONF_SESSION");
    struct session outer = {0};
    const int error = id ? session_load(state, id, &outer) : 0;
    if (error < 0 && !settings->value[SETTING_PROFILE]) {
        complain("MCPCONF_SESSION names \"%s\", a session that is %s, so its profile is unknown; "
                 "run: unset MCPCONF_SESSION",
                 id, error == -EUCLEAN ? "damaged" : "gone");
        return false;
    }
    const struct settings inherited = settings_inheritance(&outer.settings);
    settings_fall_back(settings, &inherited);
    return true;
}

void let_mount_forget(const char *mount_folder, const char *id)
{
    lstat(session_folder(mount_folder, id), &(struct stat){0});
}

bool mount_serves(const struct mount *mount, const struct state *state)
{
    return mount && mount->owner == geteuid() && mount->state_folder &&
           is_same_folder(mount->state_folder, state->folder) &&
           mount_protocol(mount) == PROTOCOL_VERSION;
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
