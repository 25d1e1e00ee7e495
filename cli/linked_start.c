#include "cli/linked_start.h"

#include <unistd.h>

#include "cli/places.h"
#include "core/config/profile.h"
#include "core/config/workspace.h"

/* Enough for a client that is a script, which starts a binary, which starts a shell. */
enum { MOST_ANCESTORS = 5 };

/* An entry passes a variable on as "$NAME", which the client makes empty if it is unset. */
static struct environment without_empty_variables(const struct environment *environment)
{
    struct environment kept = {0};
    const struct table *all = &environment->values;
    for (void *at = table_first(all); at; at = table_next(all, at))
        if (*(const char *)table_value(at))
            table_put(&kept.values, table_key(at), table_value(at));
    return kept;
}

/* Some clients hide MCPCONF_SESSION from their servers, but a run's session is named after it. */
static const char *session_of_ancestor(const struct state *state)
{
    struct process_family family = {.parent = getppid()};
    for (int steps = 0; steps < MOST_ANCESTORS && family.parent > 1; steps++) {
        struct process_id ancestor;
        if (process_identify(family.parent, &ancestor) < 0)
            break;
        const char *id = session_id_for("run", ancestor);
        if (session_exists(state, id))
            return id;
        if (process_family(ancestor.pid, &family) < 0)
            break;
    }
    return NULL;
}

/* A client that was started somewhere else inside a run is not that run's client. */
static bool is_for_this_client(const struct session *session, const char *directory)
{
    const char *owners = session->settings.value[SETTING_CWD];
    if (!session->owner.pid || session->follows_client ||
        (owners && is_same_folder(owners, directory)))
        return true;
    return session->client && process_directory(session->holder.pid, &owners) == 0 &&
           is_same_folder(owners, directory);
}

/* A session that has ended counts for nothing: an editor outlives the terminal that started it. */
static void take_outer_session(struct invocation *invocation)
{
    struct environment *environment = &invocation->process.environment;
    const char *id = environment_setting(environment, "MCPCONF_SESSION");
    environment_set(environment, "MCPCONF_SESSION", "");
    struct state state;
    struct session session;
    if (state_open(state_folder(invocation), &state) < 0)
        return;
    id = id ? id : session_of_ancestor(&state);
    if (!id || session_load(&state, id, &session) < 0)
        return;
    const struct settings inherited = settings_inheritance(&session.settings);
    if (is_for_this_client(&session, invocation->process.directory))
        invocation->session = id;
    else
        settings_fall_back(&invocation->settings, &inherited);
}

static bool lacks_folder(const struct invocation *invocation)
{
    const struct request request = {.settings = invocation->settings,
                                    .process = invocation->process};
    const struct workspace workspace = workspace_choose(&request);
    return !invocation->session && workspace.step == WORKSPACE_FROM_PROCESS &&
           (strcmp(workspace.path, "/") == 0 ||
            is_same_folder(workspace.path, environment_home(&request.process.environment)));
}

struct linked_start linked_start_locate(const struct invocation *invocation)
{
    struct linked_start start = {*invocation, invocation->settings.value[SETTING_PROFILE]};
    struct invocation *found = &start.invocation;
    found->settings.value[SETTING_PROFILE] = NULL;
    found->given[SETTING_PROFILE] = false;
    struct environment *environment = &found->process.environment;
    *environment = without_empty_variables(environment);
    environment_extend_path(environment, environment_setting(environment, "MCPCONF_PATH"));
    if (!found->session)
        take_outer_session(found);
    start.lacks_folder = lacks_folder(found);
    return start;
}

struct invocation linked_start_in(const struct linked_start *start, const char *root)
{
    struct invocation invocation = start->invocation;
    const struct environment *environment = &invocation.process.environment;
    struct settings *settings = &invocation.settings;
    settings->value[SETTING_CWD] = root ? root : environment_home(environment);
    if (!root && !settings->value[SETTING_PROFILE] &&
        !environment_setting(environment, "MCPCONF_PROFILE"))
        settings->value[SETTING_PROFILE] = start->fallback_profile;
    return invocation;
}

static const char *profile_in(const struct linked_start *start, const char *root)
{
    const struct request request = {.settings = start->invocation.settings,
                                    .process = start->invocation.process};
    const char *name =
        profile_choose(&request, root, &(struct files){0}, &(struct findings){0}).name;
    return name ? name : "unknown";
}

const char *linked_start_clash(const struct linked_start *start, const string_list *roots)
{
    for (size_t i = 1; i < roots->count; i++) {
        const char *first = profile_in(start, roots->items[0]);
        const char *other = profile_in(start, roots->items[i]);
        if (strcmp(first, other) != 0)
            return format("the client's folders have different profiles: %s has %s, and %s has %s",
                          roots->items[0], first, roots->items[i], other);
    }
    return NULL;
}
