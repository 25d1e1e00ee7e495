#include "core/state/approvals.h"

#include <errno.h>

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"

/* A record has one line for each approval: the digests of the file's path and of its bytes. */

enum { MOST_PER_CHECKOUT = 64 };

struct approval {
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

static int grant_under(const struct approval *approval, const char *shared_path)
{
    const char *path = approval_record_path(approval->state, shared_path);
    const char *checkout = digest_of(text_of(approval->key.path));
    const char *newest = format("%s %s", checkout, digest_of(approval->content));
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
    return state_replace(approval->state, path, buffer_text(&record), SURVIVES_POWER_LOSS);
}

static int grant(void *context)
{
    const struct approval *approval = context;
    const int error =
        approval->key.family_path ? grant_under(approval, approval->key.family_path) : 0;
    return error < 0 ? error : grant_under(approval, approval->key.shared_path);
}

int approval_grant(const struct state *state, struct approval_key key, struct text content)
{
    return state_write_locked(state, grant, &(struct approval){state, key, content});
}

static int remove_record(void *context)
{
    const struct approval *approval = context;
    const char *family = approval->key.family_path;
    const int family_error =
        family ? io_remove(approval_record_path(approval->state, family)) : -ENOENT;
    const int error = io_remove(approval_record_path(approval->state, approval->key.shared_path));
    return error == -ENOENT || (error == 0 && family_error != -ENOENT) ? family_error : error;
}

int approval_revoke(const struct state *state, struct approval_key key)
{
    return state_write_locked(state, remove_record, &(struct approval){state, key});
}

/* A review's record has NAME=value entries that end in NUL, as a session's does. */

static const char *review_path(const struct state *state, const char *path)
{
    return format("%s/reviews/%s", state->folder, digest_of(text_of(path)));
}

int review_save(const struct state *state, struct approval_key key, json_t *fingerprint)
{
    struct buffer record = {0};
    environment_block_add(&record, "path", key.path);
    environment_block_add(&record, "shared-path", key.shared_path);
    environment_block_add(&record, "family-path", key.family_path);
    environment_block_add(&record, "fingerprint", json_line(fingerprint));
    return state_save(state, review_path(state, key.path), buffer_text(&record));
}

static struct environment fields_of(const char *path)
{
    struct text record = text_of("");
    io_read_file(path, LIMIT_OUTPUT_BYTES, &record);
    return environment_from_block(record);
}

static json_t *fingerprint_in(const struct environment *fields)
{
    const char *printed = environment_setting(fields, "fingerprint");
    return printed ? json_loads(printed, JSON_ALLOW_NUL, NULL) : NULL;
}

json_t *review_load(const struct state *state, struct approval_key key)
{
    const struct environment own = fields_of(review_path(state, key.path));
    const struct environment shared = fields_of(review_path(state, key.shared_path));
    json_t *fingerprint = fingerprint_in(&own);
    return fingerprint ? fingerprint : fingerprint_in(&shared);
}

/* Returns whether there is an approval under the path in that field. */
static bool tick_off(json_t *is_named, const struct environment *fields, const char *field)
{
    const char *path = environment_setting(fields, field);
    const char *name = path ? digest_of(text_of(path)) : "";
    return json_object_get(is_named, name) && json_object_set(is_named, name, json_true()) == 0;
}

review_list reviews_list(const struct state *state, size_t *unnamed)
{
    string_list approvals = {0};
    string_list names = {0};
    io_list_folder(path_join(state->folder, "approvals"), &approvals);
    io_list_folder(path_join(state->folder, "reviews"), &names);
    json_t *is_named = json_object();
    FOR_EACH(approval, &approvals)
        json_object_set_nocheck(is_named, *approval, json_false());

    review_list reviews = {0};
    FOR_EACH(name, &names) {
        const struct environment fields = fields_of(format("%s/reviews/%s", state->folder, *name));
        const char *path = environment_setting(&fields, "path");
        tick_off(is_named, &fields, "family-path");
        if (tick_off(is_named, &fields, "shared-path") && path)
            *VECTOR_ADD(&reviews) = (struct review_record){path, fingerprint_in(&fields)};
    }
    *unnamed = 0;
    FOR_EACH(approval, &approvals)
        *unnamed += json_is_false(json_object_get(is_named, *approval));
    return reviews;
}
