#include "core/state/approvals.h"

#include <errno.h>

#include "core/base/digest.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"

/* A record has one line for each approval: the digests of the file's path and of its bytes. */

enum { MOST_PER_CHECKOUT = 64 };

struct job {
    const struct state *state;
    struct approval_key key;
    struct text content;
};

const char *approval_record_path(const struct state *state, const char *shared_path)
{
    return format("%s/approvals/%s", state->folder, digest_of(text_of(shared_path)));
}

bool approval_covers(struct text record, struct text content)
{
    return text_contains(record, format(" %s\n", digest_of(content)));
}

static int grant_under(const struct job *job, const char *shared_path)
{
    const char *path = approval_record_path(job->state, shared_path);
    const char *checkout = digest_of(text_of(job->key.path));
    const char *newest = format("%s %s", checkout, digest_of(job->content));
    struct text before = text_of("");
    const int error = io_read_file(path, LIMIT_INPUT_BYTES, &before);
    if (error < 0 && error != -ENOENT)
        return error;

    struct buffer record = {0};
    buffer_add_string(&record, format("%s\n", newest));
    for (size_t own = 1; before.size > 0;) {
        const struct text line = text_take_until(&before, '\n');
        if (!text_is(line, newest) &&
            (!text_starts_with(line, checkout) || ++own <= MOST_PER_CHECKOUT))
            buffer_add_string(&record, format("%s\n", text_string(line)));
    }
    return state_replace(job->state, path, buffer_text(&record), SURVIVES_POWER_LOSS);
}

static int grant(void *context)
{
    const struct job *job = context;
    const int error = job->key.family_path ? grant_under(job, job->key.family_path) : 0;
    return error < 0 ? error : grant_under(job, job->key.shared_path);
}

int approval_grant(const struct state *state, struct approval_key key, struct text content)
{
    return state_write_locked(state, grant, &(struct job){state, key, content});
}

static int remove_record(void *context)
{
    const struct job *job = context;
    const char *family = job->key.family_path;
    const int family_error = family ? io_remove(approval_record_path(job->state, family)) : -ENOENT;
    const int error = io_remove(approval_record_path(job->state, job->key.shared_path));
    return error == -ENOENT || (error == 0 && family_error != -ENOENT) ? family_error : error;
}

int approval_revoke(const struct state *state, struct approval_key key)
{
    return state_write_locked(state, remove_record, &(struct job){state, key});
}
