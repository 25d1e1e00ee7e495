#include <errno.h>
#include <unistd.h>

#include "cli/commands/command_table.h"
#include "cli/run/holder.h"
#include "core/base/json.h"

static struct {
    bool json;
} options;

static int apply_flags(struct session *session, const void *context)
{
    const struct invocation *invocation = context;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (invocation->given[setting])
            session->settings.value[setting] = invocation->settings.value[setting];
    session->settings.profile_is_implicit &= !invocation->given[SETTING_PROFILE];
    return 0;
}

static const char *id_argument(const struct invocation *invocation)
{
    if (!check_session_id(invocation->arguments.items[0]))
        arena_abandon(STATUS_USAGE);
    return invocation->arguments.items[0];
}

static enum exit_status command_session_set(const struct invocation *invocation)
{
    const char *id = id_argument(invocation);
    const struct state *state = require_state(invocation);
    int error = session_create(state, id, &(struct session){.settings = invocation->settings});
    if (error == -EEXIST)
        error = session_update(state, id, apply_flags, invocation);
    return error < 0 ? complain_of_session(state, id, error) : STATUS_OK;
}

static enum exit_status command_session_rm(const struct invocation *invocation)
{
    const char *id = id_argument(invocation);
    const struct state *state = require_state(invocation);
    const int error = session_remove(state, id);
    if (error < 0)
        return complain_of_session(state, id, error);
    let_mount_forget(default_mount_folder(invocation), id);
    return STATUS_OK;
}

static json_t *describe(const struct state *state, const char *id)
{
    struct session session = {0};
    const bool is_damaged = session_load(state, id, &session) == -EUCLEAN;
    const char *const *value = session.settings.value;
    const string_list sources = settings_paths(&session.settings, SETTING_SOURCES);
    const string_list env_files = settings_paths(&session.settings, SETTING_ENV_FILES);
    return json_pack(
        "{so so so so so so so sb}", "id", json_from_label(id), "cwd",
        json_from_label(value[SETTING_CWD]), "override", json_from_label(value[SETTING_OVERRIDE]),
        "profile", json_from_label(value[SETTING_PROFILE]), "sources", json_from_strings(&sources),
        "env_files", json_from_strings(&env_files), "pid",
        session.owner.pid ? json_integer(session.owner.pid) : json_null(), "damaged", is_damaged);
}

/* There may be 100,000 sessions, so each row's memory is given back. */
static void print_objects(const struct state *state, const string_list *ids)
{
    const struct arena_mark before = arena_mark();
    FOR_EACH(id, ids) {
        printf("%s\n  %s", id == ids->items ? "[" : ",", json_line(describe(state, *id)));
        arena_rewind(before);
    }
    puts(ids->count > 0 ? "\n]" : "[]");
}

static void print_table(const struct state *state, const string_list *ids)
{
    struct columns table = {0};
    columns_add(&table, TONE_HEADING, NAMES("SESSION", "PROFILE", "PID", "FOLDER"));
    FOR_EACH(id, ids) {
        struct session session = {0};
        const bool is_damaged = session_load(state, *id, &session) == -EUCLEAN;
        const char *const *value = session.settings.value;
        const char *folder = value[SETTING_CWD] ? value[SETTING_CWD] : value[SETTING_OVERRIDE];
        columns_add(&table, is_damaged ? TONE_BAD : TONE_PLAIN,
                    NAMES(*id, or_dash(value[SETTING_PROFILE]),
                          session.owner.pid ? format("%d", session.owner.pid) : "-",
                          is_damaged ? "(damaged)" : or_dash(folder)));
    }
    columns_print(&table);
}

static enum exit_status command_session_ls(const struct invocation *invocation)
{
    const struct state *state = require_state(invocation);
    string_list ids = {0};
    const int error = sessions_list(state, &ids);
    if (error < 0)
        die("%s", state_describe_error(state->folder, error));
    if (options.json)
        print_objects(state, &ids);
    else if (isatty(STDOUT_FILENO))
        print_table(state, &ids);
    else if (ids.count > 0)
        puts(join(&ids, "\n"));
    return STATUS_OK;
}

static const struct flag set_flags[] = {
    CWD_FLAG, OVERRIDE_FLAG, PROFILE_FLAG, SOURCE_FLAG, ENV_FILE_FLAG, {0},
};

static const struct flag ls_flags[] = {{"json", .on = &options.json}, {0}};

const struct command session_set_command = {
    .name = "session set",
    .run = command_session_set,
    .flags = set_flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_sessions,
};

const struct command session_rm_command = {
    .name = "session rm",
    .run = command_session_rm,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_sessions,
};

const struct command session_ls_command = {
    .name = "session ls",
    .run = command_session_ls,
    .flags = ls_flags,
};

const struct command hold_command = {
    .name = "hold",
    .is_hidden = true,
    .run = holder_main,
    .fewest_arguments = HOLD_ARGUMENT_COUNT,
    .most_arguments = HOLD_ARGUMENT_COUNT,
    .skips_revival = true,
    .shielding = SHIELD_NOTHING,
};
