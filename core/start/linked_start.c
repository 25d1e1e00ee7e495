#include "core/start/linked_start.h"

#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/config/profile.h"
#include "core/start/access.h"

/* This reaches a client that is a script, which starts a binary, which starts a shell. */
enum { MOST_ANCESTORS = 5 };

/*
 * Some clients hide two variables from their servers, and this finds them again. MCPCONF_SESSION is
 * that of a run, which is named after an ancestor. A folder rule may depend on the links in PWD.
 */
static void recover_variables(struct environment *environment, const struct state *state)
{
    struct process_family family = {.parent = process_own_parent()};
    for (int steps = 0; steps < MOST_ANCESTORS && family.parent > 1; steps++) {
        const bool has_session = environment_setting(environment, "MCPCONF_SESSION");
        const bool has_pwd = environment_setting(environment, "PWD");
        struct process_id ancestor;
        if ((has_session && has_pwd) || process_identify(family.parent, &ancestor) < 0)
            return;
        if (!has_session && session_exists(state, session_id_for("run", ancestor)))
            environment_set(environment, "MCPCONF_SESSION", session_id_for("run", ancestor));
        struct environment theirs = {0};
        if (!has_pwd && process_environment(ancestor.pid, &theirs) == 0 &&
            environment_setting(&theirs, "PWD"))
            environment_set(environment, "PWD", environment_setting(&theirs, "PWD"));
        if (process_family(ancestor.pid, &family) < 0)
            return;
    }
}

/* A client that was started somewhere else inside a run is not that run's client. */
static bool is_for_this_client(const struct session *session, const char *directory)
{
    const char *owners = session->settings.value[SETTING_CWD];
    return !session->owner.pid || session->follows_client ||
           (owners && is_same_folder(owners, directory)) ||
           (session->client && process_directory(session->holder.pid, &owners) == 0 &&
            is_same_folder(owners, directory));
}

/*
 * Joins the session that the client runs in, or takes its settings if it is another folder's. One
 * that has ended counts for nothing, since an editor outlives the terminal that started it.
 */
static void take_outer_session(struct request *request)
{
    struct environment *environment = &request->process.environment;
    const char *id = environment_setting(environment, "MCPCONF_SESSION");
    environment_set(environment, "MCPCONF_SESSION", "");
    struct session session;
    if (!id || session_load(request->state, id, &session) < 0)
        return;
    const struct settings inherited = settings_inheritance(&session.settings);
    if (is_for_this_client(&session, request->process.directory))
        request->session_id = id;
    else
        settings_fall_back(&request->settings, &inherited);
}

static struct profile profile_in(const struct linked_start *start, const char *folder)
{
    return profile_choose(&start->request, folder, &(struct files){0}, &(struct findings){0});
}

/* Desktop apps start their servers in these two, whichever folder is open. */
static bool is_home_or_root(const char *directory, const struct environment *environment)
{
    return strcmp(directory, "/") == 0 || is_same_folder(directory, environment_home(environment));
}

static string_list folders_in_variable(const struct environment *environment, const char *name)
{
    string_list folders = {0};
    const char *rest = name ? environment_setting(environment, name) : NULL;
    /* A comma may also be part of a path, but then no slash follows it. */
    while (rest && path_is_absolute(rest)) {
        const char *end = strstr(rest, ",/");
        string_list_add(&folders, end ? text_string(text_between(rest, end)) : rest);
        rest = end ? end + 1 : NULL;
    }
    return folders;
}

/* Whether the program serves many folders, so that its own directory says nothing. */
static bool is_service(const struct calling_program *program)
{
    FOR_EACH(word, &program->argv)
        if (program->client &&
            patterns_match(program->client->starter.service_words, text_of(*word)))
            return true;
    return false;
}

/* Decides whether our directory is the client's folder, and if not, how else to learn that. */
static void locate_folder(struct linked_start *start, const struct client *client)
{
    const struct process_env *here = &start->request.process;
    const struct calling_program program = program_of_process(process_own_parent());
    const bool serves_many = is_service(&program);
    enum folder_sign sign = client->starter.folder_sign;
    if (program.client && program.client->starter.folder_sign == BY_OWN_DIRECTORY)
        sign = BY_OWN_DIRECTORY;
    else if (!serves_many &&
             patterns_match(client->starter.terminal_programs, text_of(program.name)))
        sign = BY_DIRECTORY;
    const bool is_nowhere = is_home_or_root(here->directory, &here->environment);
    start->starter = sign == BY_OWN_DIRECTORY && program.client ? program.client : client;
    if (sign == BY_DIRECTORY && !is_nowhere)
        return;
    /* With one account everywhere, a guess at the folder can do no harm. */
    const struct profile anywhere = profile_in(start, NULL);
    const bool accounts_vary = anywhere.varies_by_folder;
    if (!is_nowhere && !accounts_vary && !start->fallback_profile)
        return;

    const char *theirs = NULL;
    if (sign == BY_ROOTS)
        start->folders = folders_in_variable(&here->environment, client->starter.folders_variable);
    else if (sign != HAS_NO_FOLDER && accounts_vary && !serves_many &&
             process_directory(program.pid, &theirs) == 0 &&
             !is_home_or_root(theirs, &here->environment))
        string_list_add(&start->folders, theirs);
    start->needs_roots = start->folders.count == 0;
    start->only_profile = accounts_vary || start->fallback_profile ? NULL : anywhere.folder;
    start->fallback_folder =
        sign == BY_ROOTS && !is_nowhere ? here->directory : environment_home(&here->environment);
    start->may_be_anywhere = accounts_vary && sign != HAS_NO_FOLDER &&
                             (sign == BY_ROOTS || serves_many || strcmp(here->directory, "/") == 0);
}

struct linked_start linked_start_locate(const struct request *given, const struct client *client)
{
    struct linked_start start = {*given, .starter = client};
    struct request *found = &start.request;
    /* A launch file's entry names its session or its folder. */
    const bool is_told = found->session_id || found->settings.value[SETTING_CWD];
    if (client && is_told)
        environment_set(&found->process.environment, "MCPCONF_SESSION", "");
    if (!client || is_told)
        return start;
    start.fallback_profile = found->settings.value[SETTING_PROFILE];
    found->settings.value[SETTING_PROFILE] = NULL;
    recover_variables(&found->process.environment, found->state);
    take_outer_session(found);
    const struct request bare = {.process = found->process};
    if (!found->session_id && workspace_choose(&bare).step == WORKSPACE_FROM_PROCESS)
        locate_folder(&start, client);
    return start;
}

struct settings linked_start_settings(const struct linked_start *start, const string_list *folders)
{
    struct settings settings = start->request.settings;
    if (folders->count > 0 || start->needs_roots)
        settings.value[SETTING_CWD] =
            folders->count > 0 ? folders->items[0] : start->fallback_folder;
    if (folders->count > 0 || !start->needs_roots || settings.value[SETTING_PROFILE] ||
        environment_setting(&start->request.process.environment, "MCPCONF_PROFILE"))
        return settings;
    settings.value[SETTING_PROFILE] = start->fallback_profile;
    settings.folder_is_unknown = start->may_be_anywhere && !start->fallback_profile;
    return settings;
}

const char *linked_start_clash(const struct linked_start *start, const string_list *folders)
{
    for (size_t i = 1; i < folders->count; i++) {
        const char *first = profile_in(start, folders->items[0]).name;
        const char *other = profile_in(start, folders->items[i]).name;
        if (!first || !other || strcmp(first, other) != 0)
            return format("the client's folders have different profiles: %s has %s, and %s has %s",
                          folders->items[0], first ? first : "none", folders->items[i],
                          other ? other : "none");
    }
    return NULL;
}
