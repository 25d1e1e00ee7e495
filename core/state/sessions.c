#include "core/state/sessions.h"

#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"

/* A record has NAME=value entries that end in NUL, like an environment: a path need not be UTF-8.
 */
static const char first_entry[] = "mcpconf-session=1";
static const char last_entry[] = "end=1";

static void put_process(struct buffer *record, const char *name, struct process_id id)
{
    environment_block_add(record, name, id.pid ? format("%d %llu", id.pid, id.started) : NULL);
}

struct text session_encode(const struct session *session)
{
    struct buffer record = {0};
    buffer_add(&record, (struct text){first_entry, sizeof first_entry});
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
    buffer_add(&record, (struct text){last_entry, sizeof last_entry});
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

/* A run of zeroes is what a lost disk block reads as. */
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

/* An operation's arguments, for passing through arena_run() and state_write_locked(). */
struct operation {
    const struct state *state;
    const char *id;
    const struct session *session;
    int (*change)(struct session *session, const void *context);
    const void *context;
};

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

static const char *sessions_folder(const struct state *state)
{
    return path_join(state->folder, "sessions");
}

const char *session_record_path(const struct state *state, const char *id)
{
    return path_join(sessions_folder(state), id);
}

static int load(const struct state *state, const char *id, struct session *session)
{
    if (!session_id_is_valid(id))
        return -ENOENT;
    struct text record;
    int error = io_read_file(session_record_path(state, id), LIMIT_INPUT_BYTES, &record);
    if (error == -EISDIR || error == -EFBIG || error == -EIO)
        return -EUCLEAN;
    if (error == 0)
        error = session_decode(record, session);
    if (error < 0 || !session->owner.pid)
        return error;
    return process_check_life(session->owner, &session->pid_scope, &state->pid_scope);
}

int session_load(const struct state *state, const char *id, struct session *session)
{
    struct session loaded = {0};
    const int error = load(state, id, &loaded);
    if (error == 0)
        *session = loaded;
    return error == -ESRCH || error == -EREMOTE || error == -ENOTDIR ? -ENOENT : error;
}

static int probe_in_arena(void *context)
{
    const struct operation *operation = context;
    return load(operation->state, operation->id, &(struct session){0});
}

/* In an arena of its own, so that a loop over every session stays small. */
static int probe(const struct state *state, const char *id)
{
    return arena_run(probe_in_arena, &(struct operation){state, id});
}

static bool means_present(int probed)
{
    return probed != -ENOENT && probed != -ENOTDIR && probed != -ESRCH && probed != -EREMOTE;
}

bool session_exists(const struct state *state, const char *id)
{
    return means_present(probe(state, id));
}

static int save(const struct state *state, const char *id, struct session session)
{
    if (session.owner.pid)
        session.pid_scope = state->pid_scope;
    return state_replace(state, session_record_path(state, id), session_encode(&session),
                         session.owner.pid ? SURVIVES_CRASH : SURVIVES_POWER_LOSS);
}

static int reap(void *context)
{
    const struct operation *operation = context;
    if (probe(operation->state, operation->id) != -ESRCH)
        return -EBUSY;
    return io_remove(session_record_path(operation->state, operation->id));
}

/* Counts the sessions, and clears away those that have ended. */
static uint32_t take_census(const struct state *state)
{
    string_list ids = {0};
    uint32_t count = 0;
    io_list_folder(sessions_folder(state), &ids);
    FOR_EACH(id, &ids)
        count += reap(&(struct operation){state, *id}) < 0;
    return count;
}

/*
 * Counting at every creation would be quadratic. The tally file holds how many more sessions may
 * be made before the next census, which comes when their number may have doubled.
 */
static int admit_one_more(const struct state *state)
{
    enum { LEAST_ALLOWANCE = 256 };
    const char *path = path_join(state->folder, "tally");
    uint32_t allowance = 0;
    struct text tally;
    if (io_read_file(path, LIMIT_INPUT_BYTES, &tally) == 0 && tally.size >= sizeof allowance)
        memcpy(&allowance, tally.data, sizeof allowance);
    if (!allowance || allowance > LIMIT_SESSIONS) {
        const uint32_t count = take_census(state);
        if (count >= LIMIT_SESSIONS)
            return -EDQUOT;
        allowance = count + LEAST_ALLOWANCE;
        if (allowance > LIMIT_SESSIONS - count)
            allowance = LIMIT_SESSIONS - count;
    }
    allowance--;
    return private_overwrite(path, (struct text){(const char *)&allowance, sizeof allowance});
}

static int create(void *context)
{
    const struct operation *operation = context;
    const int probed = probe(operation->state, operation->id);
    if (probed != -ENOENT && probed != -ESRCH)
        return probed == 0 || probed == -EUCLEAN || probed == -EREMOTE ? -EEXIST : probed;
    const int error = admit_one_more(operation->state);
    return error < 0 ? error : save(operation->state, operation->id, *operation->session);
}

int session_create(const struct state *state, const char *id, const struct session *session)
{
    if (!session_id_is_valid(id))
        return -EINVAL;
    return state_write_locked(state, create, &(struct operation){state, id, session});
}

static int update(void *context)
{
    const struct operation *operation = context;
    struct session session = {0};
    int error = session_load(operation->state, operation->id, &session);
    if (error < 0)
        return error;
    const struct text before = session_encode(&session);
    error = operation->change(&session, operation->context);
    if (error < 0 || text_equals(before, session_encode(&session)))
        return error;
    return save(operation->state, operation->id, session);
}

int session_update(const struct state *state, const char *id,
                   int (*change)(struct session *session, const void *context), const void *context)
{
    return state_write_locked(state, update, &(struct operation){state, id, NULL, change, context});
}

static int remove_present(void *context)
{
    const struct operation *operation = context;
    const int probed = probe(operation->state, operation->id);
    if (!means_present(probed) && probed != -EREMOTE)
        return -ENOENT;
    return io_remove(session_record_path(operation->state, operation->id));
}

int session_remove(const struct state *state, const char *id)
{
    return state_write_locked(state, remove_present, &(struct operation){state, id});
}

int session_reap(const struct state *state, const char *id)
{
    const int probed = probe(state, id);
    /* Asked first without the lock, which would bring back a state folder that was deleted. */
    return probed == -ESRCH ? state_write_locked(state, reap, &(struct operation){state, id})
                            : probed;
}

int sessions_list(const struct state *state, string_list *ids)
{
    string_list names = {0};
    const int error = io_list_folder(sessions_folder(state), &names);
    FOR_EACH(name, &names) {
        const int probed = probe(state, *name);
        if (means_present(probed))
            string_list_add(ids, *name);
        else if (probed == -ESRCH)
            session_reap(state, *name);
    }
    return error == -ENOENT ? 0 : error;
}
