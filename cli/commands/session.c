#include <errno.h>
#include <unistd.h>

#include "cli/columns.h"
#include "cli/commands/command_table.h"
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

/* For a command whose argument is a session's id. */
static enum exit_status change_session(const struct invocation *invocation,
                                       int (*change)(const struct invocation *invocation,
                                                     const struct state *state, const char *id))
{
    const char *id = invocation->arguments.items[0];
    struct state state;
    if (!check_session_id(id))
        return STATUS_USAGE;
    if (!open_state(state_folder(invocation), &state))
        return STATUS_FAILED;
    const int error = change(invocation, &state, id);
    return error < 0 ? complain_of_session(&state, id, error) : STATUS_OK;
}

static int create_or_update(const struct invocation *invocation, const struct state *state,
                            const char *id)
{
    const int error =
        session_create(state, id, &(struct session){.settings = invocation->settings});
    return error == -EEXIST ? session_update(state, id, apply_flags, invocation) : error;
}

static int remove_everywhere(const struct invocation *invocation, const struct state *state,
                             const char *id)
{
    const int error = session_remove(state, id);
    if (error == 0)
        let_mount_forget(default_mount_folder(invocation), id);
    return error;
}

static enum exit_status command_session_set(const struct invocation *invocation)
{
    return change_session(invocation, create_or_update);
}

static enum exit_status command_session_rm(const struct invocation *invocation)
{
    return change_session(invocation, remove_everywhere);
}

static json_t *describe_paths(const struct settings *settings, enum setting setting)
{
    const string_list paths = settings_paths(settings, setting);
    return json_from_strings(&paths);
}

static json_t *describe(const struct state *state, const char *id)
{
    struct session session = {0};
    const bool is_damaged = session_load(state, id, &session) == -EUCLEAN;
    const struct settings *settings = &session.settings;
    return json_pack("{so so so so so so so sb}", "id", json_from_label(id), "cwd",
                     json_from_label(settings->value[SETTING_CWD]), "override",
                     json_from_label(settings->value[SETTING_OVERRIDE]), "profile",
                     json_from_label(settings->value[SETTING_PROFILE]), "sources",
                     describe_paths(settings, SETTING_SOURCES), "env_files",
                     describe_paths(settings, SETTING_ENV_FILES), "pid",
                     session.owner.pid ? json_integer(session.owner.pid) : json_null(), "damaged",
                     is_damaged);
}

struct row {
    const struct state *state;
    const char *id;
    const char *before;
};

/* In an arena of its own: there may be 100,000. */
static int print_row(void *context)
{
    const struct row *row = context;
    printf("%s\n  %s", row->before, json_line(describe(row->state, row->id)));
    return 0;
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
                    NAMES(*id, value[SETTING_PROFILE] ? value[SETTING_PROFILE] : "-",
                          session.owner.pid ? format("%d", session.owner.pid) : "-",
                          is_damaged ? "(damaged)"
                          : folder   ? folder
                                     : "-"));
    }
    columns_print(&table);
}

static enum exit_status command_session_ls(const struct invocation *invocation)
{
    struct state state;
    if (!open_state(state_folder(invocation), &state))
        return STATUS_FAILED;
    string_list ids = {0};
    const int error = sessions_list(&state, &ids);
    if (error < 0)
        return complain("%s", state_describe_error(state.folder, error));
    if (!options.json && isatty(STDOUT_FILENO)) {
        print_table(&state, &ids);
        return STATUS_OK;
    }
    if (!options.json) {
        FOR_EACH(id, &ids)
            puts(*id);
        return STATUS_OK;
    }
    FOR_EACH(id, &ids)
        if (arena_run(print_row, &(struct row){&state, *id, id == ids.items ? "[" : ","}) < 0)
            arena_exhausted();
    puts(ids.count > 0 ? "\n]" : "[]");
    return STATUS_OK;
}

static const struct flag set_flags[] = {
    CWD_FLAG, OVERRIDE_FLAG, PROFILE_FLAG, SOURCE_FLAG, ENV_FILE_FLAG, {0},
};

static const struct flag ls_flags[] = {{"json", .on = &options.json}, {0}};

const struct command session_set_command = {
    .name = "session set",
    .synopsis =
        "ID [--cwd DIR] [--override DIR] [--profile NAME] [--source FILE]... [--env-file FILE]...",
    .summary = "make or change a session; an empty value clears a setting",
    .run = command_session_set,
    .flags = set_flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_sessions,
};

const struct command session_rm_command = {
    .name = "session rm",
    .synopsis = "ID",
    .summary = "end a session",
    .run = command_session_rm,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_sessions,
};

const struct command session_ls_command = {
    .name = "session ls",
    .synopsis = "[--json]",
    .summary = "list the sessions",
    .run = command_session_ls,
    .flags = ls_flags,
};
