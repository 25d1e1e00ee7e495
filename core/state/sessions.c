#include "core/state/sessions.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "core/base/limits.h"
#include "core/base/path.h"

enum { LONGEST_PROFILE_NAME = 64 };

static bool is_path(struct text value)
{
    /* A folder's name may hold a newline, but "\n/" is far more likely a second path. */
    return text_starts_with(value, "/") && value.size < PATH_MAX && !text_contains(value, "\n/");
}

static bool is_path_or_in_home(struct text value)
{
    return text_is(value, "~") || is_path(text_after(value, text_starts_with(value, "~/")));
}

static string_list nonblank_lines(struct text text)
{
    string_list lines = {0};
    while (text.size > 0) {
        struct text line = text_take_until(&text, '\n');
        line.size -= text_ends_with(line, "\r");
        if (text_trim(line).size > 0)
            string_list_add(&lines, text_string(line));
    }
    return lines;
}

static bool is_path_list(struct text value)
{
    const string_list lines = nonblank_lines(value);
    FOR_EACH(line, &lines)
        if (!is_path(text_of(*line)))
            return false;
    return true;
}

bool profile_name_is_valid(struct text name)
{
    return name.size <= LONGEST_PROFILE_NAME && text_span(name, ASCII_LOWER ASCII_DIGITS) > 0 &&
           text_span(name, ASCII_LOWER ASCII_DIGITS "_-") == name.size;
}

static const struct {
    const char *name;
    bool (*is_valid)(struct text value);
} kinds[SETTING_COUNT] = {
    [SETTING_CWD] = {"cwd", is_path},
    [SETTING_OVERRIDE] = {"override", is_path_or_in_home},
    [SETTING_PROFILE] = {"profile", profile_name_is_valid},
    [SETTING_SOURCES] = {"sources", is_path_list},
    [SETTING_ENV_FILES] = {"env-files", is_path_list},
};

const char *setting_name(enum setting setting)
{
    return kinds[setting].name;
}

int settings_set(struct settings *settings, enum setting setting, struct text value)
{
    if (setting == SETTING_PROFILE)
        settings->profile_is_implicit = false;
    const bool is_empty = text_span(value, "\r\n") == value.size;
    if (!is_empty && (value.size > LIMIT_SETTING_BYTES || memchr(value.data, '\0', value.size) ||
                      !kinds[setting].is_valid(value)))
        return -EINVAL;
    settings->value[setting] = is_empty ? NULL : text_string(value);
    return 0;
}

const char *settings_file_content(const struct settings *settings, enum setting setting)
{
    return settings->value[setting] ? format("%s\n", settings->value[setting]) : "";
}

int settings_write(struct settings *settings, enum setting setting, size_t offset,
                   struct text written)
{
    if (offset == 0)
        text_skip(&written, BYTE_ORDER_MARK);

    struct buffer content = {0};
    buffer_add(&content, text_slice(text_of(settings_file_content(settings, setting)), 0, offset));
    buffer_add(&content, written);
    return settings_set(settings, setting, text_without_newline(buffer_text(&content)));
}

string_list settings_paths(const struct settings *settings, enum setting setting)
{
    return nonblank_lines(text_of(settings_file_content(settings, setting)));
}

void settings_fall_back(struct settings *settings, const struct settings *fallback)
{
    if (!settings->value[SETTING_PROFILE])
        settings->profile_is_implicit = fallback->profile_is_implicit;
    if (!settings->inherited_profile)
        settings->inherited_profile = fallback->inherited_profile;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (!settings->value[setting])
            settings->value[setting] = fallback->value[setting];
    settings->no_env |= fallback->no_env;
}

struct settings settings_inheritance(const struct settings *settings)
{
    struct settings inherited = *settings;
    inherited.value[SETTING_CWD] = inherited.value[SETTING_OVERRIDE] = NULL;
    inherited.no_env = inherited.profile_is_implicit = false;
    if (settings->profile_is_implicit) {
        inherited.inherited_profile = settings->value[SETTING_PROFILE];
        inherited.value[SETTING_PROFILE] = NULL;
    }
    return inherited;
}

/* A record has NAME=value entries that end in NUL. It is no JSON, as a path need not be UTF-8. */
static const char first_entry[] = "mcpconf-session=1";
static const char last_entry[] = "end=1";

static void put_process(struct buffer *record, const char *name, struct process_id id)
{
    environment_block_add(record, name, id.pid ? format("%d %llu", id.pid, id.started) : NULL);
}

struct text session_encode(const struct session *session)
{
    struct buffer record = {0};
    buffer_add_terminated(&record, first_entry);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        environment_block_add(&record, setting_name(setting), session->settings.value[setting]);
    environment_block_add(&record, "no-env", session->settings.no_env ? "1" : NULL);
    environment_block_add(&record, "profile-is-unasked",
                          session->settings.profile_is_implicit ? "1" : NULL);
    environment_block_add(&record, "inherited-profile", session->settings.inherited_profile);
    environment_block_add(&record, "made-by-hook", session->made_by_hook ? "1" : NULL);
    environment_block_add(&record, "client", session->client);
    put_process(&record, "owner", session->owner);
    /* Format 1 calls the holder "keeper". */
    put_process(&record, "keeper", session->holder);
    environment_block_add(&record, "boot", session->pid_scope.boot);
    environment_block_add(&record, "pid-namespace", session->pid_scope.pid_namespace);
    environment_block_add(&record, "machine", session->pid_scope.machine);
    environment_block_add(&record, "follows-client", session->follows_client ? "1" : NULL);
    buffer_add_terminated(&record, last_entry);
    return buffer_text(&record);
}

static bool get_process(const struct environment *fields, const char *name, struct process_id *id)
{
    const char *value = environment_setting(fields, name);
    if (!value)
        return true;
    char *end = NULL;
    const long pid = strtol(value, &end, 10);
    *id = (struct process_id){(pid_t)pid, strtoull(end, &end, 10)};
    return pid > 0 && pid <= INT_MAX && *end == '\0';
}

/*
 * A record is whole if it has its first and last entry and no run of zeroes, which is what a lost
 * disk block reads as.
 */
static bool is_whole(struct text record)
{
    return record.size >= sizeof first_entry + sizeof last_entry &&
           memcmp(record.data, first_entry, sizeof first_entry) == 0 &&
           memcmp(text_end(record) - sizeof last_entry, last_entry, sizeof last_entry) == 0 &&
           !memmem(record.data, record.size, "\0\0", 2);
}

int session_decode(struct text record, struct session *session)
{
    if (!is_whole(record))
        return -EUCLEAN;
    const struct environment fields = environment_from_block(record);
    struct session decoded = {
        .settings.no_env = environment_setting(&fields, "no-env") != NULL,
        .settings.inherited_profile = environment_setting(&fields, "inherited-profile"),
        .client = environment_setting(&fields, "client"),
        .made_by_hook = environment_setting(&fields, "made-by-hook") != NULL,
        .pid_scope.boot = environment_setting(&fields, "boot"),
        .pid_scope.pid_namespace = environment_setting(&fields, "pid-namespace"),
        .pid_scope.machine = environment_setting(&fields, "machine"),
        .follows_client = environment_setting(&fields, "follows-client") != NULL,
    };
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *value = environment_setting(&fields, setting_name(setting));
        if (value && settings_set(&decoded.settings, setting, text_of(value)) < 0)
            return -EUCLEAN;
    }
    decoded.settings.profile_is_implicit =
        environment_setting(&fields, "profile-is-unasked") != NULL;
    if (!get_process(&fields, "owner", &decoded.owner) ||
        !get_process(&fields, "keeper", &decoded.holder) ||
        (decoded.owner.pid && !(decoded.pid_scope.boot && decoded.pid_scope.pid_namespace)))
        return -EUCLEAN;
    *session = decoded;
    return 0;
}

enum { LONGEST_ID = 200 };

bool session_id_is_valid(const char *id)
{
    for (const unsigned char *at = (const unsigned char *)id; *at; at++) {
        const bool is_c1_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f;
        if (*at == '/' || *at < ' ' || *at == 0x7f || is_c1_control)
            return false;
    }
    return id[0] && id[0] != '.' && strlen(id) <= LONGEST_ID;
}

const char *session_id_for(const char *kind, struct process_id process)
{
    return format("%s-%d-%llu", kind, process.pid, process.started);
}

const char *session_record_path(const struct state *state, const char *id)
{
    return format("%s/sessions/%s", state->folder, id);
}

/* Besides the errors of session_load(), this gives those of process_check_life(). */
static int load(const struct state *state, const char *id, struct session *session)
{
    struct text record;
    int error = session_id_is_valid(id)
                    ? io_read_file(session_record_path(state, id), LIMIT_INPUT_BYTES, &record)
                    : -ENOENT;
    if (error == -EISDIR || error == -EFBIG || error == -EIO)
        return -EUCLEAN;
    if (error < 0 || (error = session_decode(record, session)) < 0 || !session->owner.pid)
        return error;
    return process_check_life(session->owner, &session->pid_scope, &state->pid_scope);
}

static bool means_absent(int error)
{
    return error == -ENOENT || error == -ENOTDIR || error == -ESRCH || error == -EREMOTE;
}

int session_load(const struct state *state, const char *id, struct session *session)
{
    struct session loaded = {0};
    const int error = load(state, id, &loaded);
    if (error == 0)
        *session = loaded;
    return means_absent(error) ? -ENOENT : error;
}

/* Gives the error of load(), and its memory back, so that a loop over every session stays small. */
static int probe(const struct state *state, const char *id)
{
    const struct arena_mark before = arena_mark();
    const int error = load(state, id, &(struct session){0});
    arena_rewind(before);
    return error;
}

bool session_exists(const struct state *state, const char *id)
{
    return !means_absent(probe(state, id));
}

static int save(const struct state *state, const char *id, struct session session)
{
    if (session.owner.pid)
        session.pid_scope = state->pid_scope;
    return state_replace(state, session_record_path(state, id), session_encode(&session),
                         session.owner.pid ? SURVIVES_CRASH : SURVIVES_POWER_LOSS);
}

/* The caller holds the lock. */
static int remove_if_ended(const struct state *state, const char *id)
{
    return probe(state, id) == -ESRCH ? io_remove(session_record_path(state, id)) : -EBUSY;
}

/*
 * Enforces LIMIT_SESSIONS, and clears away ended sessions. Counting the sessions at every creation
 * would be quadratic. So the file `tally` holds how many more may be made before they are counted
 * again, which is when their number may have doubled.
 */
static int admit_one_more(const struct state *state)
{
    enum { LEAST_ALLOWANCE = 256 };
    const char *path = path_join(state->folder, "tally");
    const struct text tally = io_content(path, LIMIT_INPUT_BYTES);
    uint32_t allowance = 0;
    memcpy(&allowance, tally.data, MIN(tally.size, sizeof allowance));
    if (!allowance || allowance > LIMIT_SESSIONS) {
        string_list ids = {0};
        uint32_t count = 0;
        io_list_folder(path_join(state->folder, "sessions"), &ids);
        FOR_EACH(id, &ids)
            count += remove_if_ended(state, *id) < 0;
        if (count >= LIMIT_SESSIONS)
            return -EDQUOT;
        allowance = MIN(count + LEAST_ALLOWANCE, LIMIT_SESSIONS - count);
    }
    allowance--;
    return private_overwrite(path, (struct text){(const char *)&allowance, sizeof allowance});
}

int session_create(const struct state *state, const char *id, const struct session *session)
{
    int *lock = arena_fd();
    int error = session_id_is_valid(id) ? state_lock(state, lock) : -EINVAL;
    const int probed = error == 0 ? probe(state, id) : 0;
    if (probed == -ENOENT || probed == -ESRCH)
        error = admit_one_more(state);
    else if (error == 0)
        error = probed == 0 || probed == -EUCLEAN || probed == -EREMOTE ? -EEXIST : probed;
    if (error == 0)
        error = save(state, id, *session);
    private_unlock(lock);
    return error;
}

int session_update(const struct state *state, const char *id,
                   int (*change)(struct session *session, const void *context), const void *context)
{
    int *lock = arena_fd();
    struct session session = {0};
    int error = state_lock(state, lock);
    if (error == 0)
        error = session_load(state, id, &session);
    const struct text before = session_encode(&session);
    if (error == 0)
        error = change(&session, context);
    if (error == 0 && !text_equals(before, session_encode(&session)))
        error = save(state, id, session);
    private_unlock(lock);
    return error;
}

int session_remove(const struct state *state, const char *id)
{
    int *lock = arena_fd();
    int error = state_lock(state, lock);
    const int probed = error == 0 ? probe(state, id) : 0;
    if (error == 0)
        error = means_absent(probed) && probed != -EREMOTE
                    ? -ENOENT
                    : io_remove(session_record_path(state, id));
    private_unlock(lock);
    return error;
}

int session_reap(const struct state *state, const char *id)
{
    /* This asks first without the lock, which would bring back a state folder that was deleted. */
    int error = probe(state, id);
    if (error != -ESRCH)
        return error;
    const struct arena_mark before = arena_mark();
    int *lock = arena_fd();
    if ((error = state_lock(state, lock)) == 0)
        error = remove_if_ended(state, id);
    private_unlock(lock);
    arena_rewind(before);
    return error;
}

int sessions_list(const struct state *state, string_list *ids)
{
    string_list names = {0};
    const int error = io_list_folder(path_join(state->folder, "sessions"), &names);
    FOR_EACH(name, &names) {
        const int probed = probe(state, *name);
        if (!means_absent(probed))
            string_list_add(ids, *name);
        else if (probed == -ESRCH)
            session_reap(state, *name);
    }
    return error == -ENOENT ? 0 : error;
}

/*
 * A mount's record has the FUSE options and the home, each ending in NUL. A session's record
 * follows, with the mount's settings and the daemon as its owner.
 */

struct mount_record mount_record_load(const struct state *state, const char *folder)
{
    struct text content = io_content(state_path(state, "mounts", folder), LIMIT_INPUT_BYTES);
    const struct text options = text_take_until(&content, '\0');
    const struct text user_home = text_take_until(&content, '\0');
    struct session session;
    if (session_decode(content, &session) < 0)
        return (struct mount_record){0};
    const string_list fuse_options = string_list_of(NAMES(options.size > 0 ? options.data : NULL));
    return (struct mount_record){session.settings, fuse_options, user_home.data, session.owner};
}

int mount_record_save(const struct state *state, const char *folder,
                      const struct mount_record *record)
{
    struct buffer content = {0};
    buffer_add_terminated(&content, join(&record->fuse_options, ","));
    buffer_add_terminated(&content, record->user_home);
    buffer_add(&content, session_encode(&(struct session){record->settings, record->daemon,
                                                          .pid_scope = state->pid_scope}));
    return state_save(state, state_path(state, "mounts", folder), buffer_text(&content));
}

void mount_record_remove(const struct state *state, const char *folder)
{
    io_remove(state_path(state, "mounts", folder));
}
