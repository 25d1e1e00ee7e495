#include "core/state/sessions.h"

#include <errno.h>
#include <stdint.h>

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"

enum { LONGEST_ID = 200 };

/* What a store operation needs, for passing through arena_run() and state_write_locked(). */
struct job {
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

/* -ESRCH if its process has ended; -EREMOTE if that runs where we cannot tell. */
static int check_life(const struct state *state, const struct session *session)
{
    if (!session->owner.pid)
        return 0;
    if (strcmp(session->pid_scope.boot, state->pid_scope.boot) != 0)
        return -ESRCH;
    if (strcmp(session->pid_scope.pid_namespace, state->pid_scope.pid_namespace) != 0)
        return -EREMOTE;
    return process_is_running(session->owner) ? 0 : -ESRCH;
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
        error = record_decode(record, session);
    return error < 0 ? error : check_life(state, session);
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
    const struct job *job = context;
    return load(job->state, job->id, &(struct session){0});
}

/* In an arena of its own, so that a loop over every session stays small. */
static int probe(const struct state *state, const char *id)
{
    return arena_run(probe_in_arena, &(struct job){state, id});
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
    return state_replace(state, session_record_path(state, id), record_encode(&session),
                         session.owner.pid ? SURVIVES_CRASH : SURVIVES_POWER_LOSS);
}

static int reap(void *context)
{
    const struct job *job = context;
    if (probe(job->state, job->id) != -ESRCH)
        return -EBUSY;
    return io_remove(session_record_path(job->state, job->id));
}

/* Counts the sessions, and clears away those that have ended. */
static uint32_t take_census(const struct state *state)
{
    string_list ids = {0};
    uint32_t count = 0;
    io_list_folder(sessions_folder(state), &ids);
    FOR_EACH(id, &ids)
        count += reap(&(struct job){state, *id}) < 0;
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
    const struct job *job = context;
    const int probed = probe(job->state, job->id);
    if (probed != -ENOENT && probed != -ESRCH)
        return probed == 0 || probed == -EUCLEAN || probed == -EREMOTE ? -EEXIST : probed;
    const int error = admit_one_more(job->state);
    return error < 0 ? error : save(job->state, job->id, *job->session);
}

int session_create(const struct state *state, const char *id, const struct session *session)
{
    if (!session_id_is_valid(id))
        return -EINVAL;
    return state_write_locked(state, create, &(struct job){state, id, session});
}

static int update(void *context)
{
    const struct job *job = context;
    struct session session;
    int error = session_load(job->state, job->id, &session);
    if (error < 0)
        return error;
    const struct text before = record_encode(&session);
    error = job->change(&session, job->context);
    if (error < 0 || text_equals(before, record_encode(&session)))
        return error;
    return save(job->state, job->id, session);
}

int session_update(const struct state *state, const char *id,
                   int (*change)(struct session *session, const void *context), const void *context)
{
    return state_write_locked(state, update, &(struct job){state, id, NULL, change, context});
}

static int remove_present(void *context)
{
    const struct job *job = context;
    if (!session_exists(job->state, job->id))
        return -ENOENT;
    return io_remove(session_record_path(job->state, job->id));
}

int session_remove(const struct state *state, const char *id)
{
    return state_write_locked(state, remove_present, &(struct job){state, id});
}

int session_reap(const struct state *state, const char *id)
{
    const int probed = probe(state, id);
    /* Asked first without the lock, which would bring back a state folder that was deleted. */
    return probed == -ESRCH ? state_write_locked(state, reap, &(struct job){state, id}) : probed;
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
