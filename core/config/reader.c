#include "core/config/reader.h"

#include <errno.h>

static int own_family(pid_t thread, struct process_family *family)
{
    const int error = thread > 0 ? process_family(thread, family) : -ESRCH;
    return error == 0 && family->user != process_own_user() ? -ESRCH : error;
}

static bool is_guarded(int error)
{
    return error == -EACCES || error == -EPERM;
}

int reader_inspect(pid_t thread, struct reader *reader)
{
    struct process_family family = {0};
    int error = own_family(thread, &family);
    if (error < 0)
        return error;
    struct reader found = {.pid = family.leader};
    while (is_guarded(error = process_inspect(thread, &found.process))) {
        found.uses_ancestor = true;
        thread = family.parent;
        if (own_family(thread, &family) < 0)
            return -EACCES;
    }
    if (error == 0)
        *reader = found;
    return error;
}

int reader_identify(pid_t thread, struct reader *reader)
{
    *reader = (struct reader){.pid = thread};
    return process_is_leader(thread) &&
                   process_environment(thread, &reader->process.environment) == 0
               ? 0
               : reader_inspect(thread, reader);
}

/* `run` becomes its command, so no ancestor of a guarded command knows the session. */
static const char *session_run_as(const struct state *state, pid_t pid)
{
    string_list ids = {0};
    sessions_list(state, &ids);
    struct process_family family = {0};
    for (; own_family(pid, &family) == 0; pid = family.parent) {
        if (!is_guarded(process_inspect(pid, &(struct process_env){0})))
            break;
        FOR_EACH(id, &ids) {
            struct session session;
            if (session_load(state, *id, &session) == 0 && session.holder.pid &&
                session.owner.pid == pid)
                return *id;
        }
    }
    return NULL;
}

const char *reader_session(const struct reader *reader, const struct state *state)
{
    const char *id = reader->uses_ancestor ? session_run_as(state, reader->pid) : NULL;
    if (!id)
        id = environment_setting(&reader->process.environment, "MCPCONF_SESSION");
    return id && session_exists(state, id) ? id : NULL;
}
