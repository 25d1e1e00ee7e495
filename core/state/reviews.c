#include "core/state/reviews.h"

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/system/io.h"

/* A record has NAME=value entries that end in NUL, as a session's does. */

static const char *record_path(const struct state *state, const char *path)
{
    return format("%s/reviews/%s", state->folder, digest_of(text_of(path)));
}

struct job {
    const struct state *state;
    const char *path;
    struct text record;
};

static int save(void *context)
{
    const struct job *job = context;
    return state_replace(job->state, job->path, job->record, SURVIVES_CRASH);
}

static void add_field(struct buffer *record, const char *name, const char *value)
{
    if (value) {
        buffer_add_string(record, format("%s=%s", name, value));
        buffer_add_char(record, '\0');
    }
}

int review_save(const struct state *state, struct approval_key key, json_t *fingerprint)
{
    struct buffer record = {0};
    add_field(&record, "path", key.path);
    add_field(&record, "shared-path", key.shared_path);
    add_field(&record, "family-path", key.family_path);
    add_field(&record, "fingerprint", json_line(fingerprint));
    return state_write_locked(
        state, save, &(struct job){state, record_path(state, key.path), buffer_text(&record)});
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
    const struct environment own = fields_of(record_path(state, key.path));
    const struct environment shared = fields_of(record_path(state, key.shared_path));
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
