#include "core/state/approvals.h"

#include <errno.h>

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/path.h"

/*
 * A record has one line for each approval, newest first: the digest of the file's path in the
 * checkout that gave it, and that of the file's bytes.
 */

enum { MOST_PER_CHECKOUT = 64 };

const char *approval_record_path(const struct state *state, const char *shared_path)
{
    return state_path(state, "approvals", shared_path);
}

bool approval_covers(struct text record, struct text content)
{
    return text_contains(record, format(" %s\n", digest_of(content)));
}

static int grant_under(const struct state *state, const char *shared_path, const char *own_path,
                       struct text content)
{
    const char *path = approval_record_path(state, shared_path);
    const char *checkout = digest_of(text_of(own_path));
    const char *newest = format("%s %s", checkout, digest_of(content));
    struct text before = text_of("");
    const int error = io_read_file(path, LIMIT_INPUT_BYTES, &before);
    if (error < 0 && error != -ENOENT)
        return error;

    struct buffer record = {0};
    buffer_format(&record, "%s\n", newest);
    for (size_t own = 1; before.size > 0;) {
        const struct text line = text_take_until(&before, '\n');
        if (!text_is(line, newest) &&
            (!text_starts_with(line, checkout) || ++own <= MOST_PER_CHECKOUT))
            buffer_format(&record, "%s\n", text_string(line));
    }
    return state_replace(state, path, buffer_text(&record), SURVIVES_POWER_LOSS);
}

int approval_grant(const struct state *state, struct approval_key key, struct text content)
{
    int *lock = arena_fd();
    int error = state_lock(state, lock);
    if (error == 0 && key.family_path)
        error = grant_under(state, key.family_path, key.path, content);
    if (error == 0)
        error = grant_under(state, key.shared_path, key.path, content);
    private_unlock(lock);
    return error;
}

int approval_revoke(const struct state *state, struct approval_key key)
{
    int *lock = arena_fd();
    int error = state_lock(state, lock);
    /* It is enough that one of the two records existed. */
    const int of_family = error == 0 && key.family_path
                              ? io_remove(approval_record_path(state, key.family_path))
                              : -ENOENT;
    if (error == 0)
        error = io_remove(approval_record_path(state, key.shared_path));
    private_unlock(lock);
    return error == -ENOENT || (error == 0 && of_family != -ENOENT) ? of_family : error;
}

/* A review's record has NAME=value entries that end in NUL, as a session's does. */

int review_save(const struct state *state, struct approval_key key, json_t *fingerprint)
{
    struct buffer record = {0};
    environment_block_add(&record, "path", key.path);
    environment_block_add(&record, "shared-path", key.shared_path);
    environment_block_add(&record, "family-path", key.family_path);
    environment_block_add(&record, "fingerprint", json_line(fingerprint));
    return state_save(state, state_path(state, "reviews", key.path), buffer_text(&record));
}

static struct review_record read_review(const char *file)
{
    const struct environment fields = environment_from_block(io_content(file, LIMIT_OUTPUT_BYTES));
    const char *printed = environment_setting(&fields, "fingerprint");
    return (struct review_record){{environment_setting(&fields, "path"),
                                   environment_setting(&fields, "shared-path"),
                                   environment_setting(&fields, "family-path")},
                                  printed ? json_loads(printed, JSON_ALLOW_NUL, NULL) : NULL};
}

json_t *review_load(const struct state *state, struct approval_key key)
{
    json_t *own = read_review(state_path(state, "reviews", key.path)).fingerprint;
    return own ? own : read_review(state_path(state, "reviews", key.shared_path)).fingerprint;
}

review_list reviews_list(const struct state *state, size_t *unnamed)
{
    string_list approvals = {0}, names = {0}, named = {0};
    io_list_folder(path_join(state->folder, "approvals"), &approvals);
    io_list_folder(path_join(state->folder, "reviews"), &names);
    review_list reviews = {0};
    FOR_EACH(name, &names) {
        const struct review_record review =
            read_review(format("%s/reviews/%s", state->folder, *name));
        for (const char *const *path = NAMES(review.file.shared_path, review.file.family_path);
             *path; path++)
            string_list_add(&named, digest_of(text_of(*path)));
        if (review.file.path && review.file.shared_path &&
            string_list_has(&approvals, digest_of(text_of(review.file.shared_path))))
            *VECTOR_ADD(&reviews) = review;
    }
    *unnamed = 0;
    FOR_EACH(approval, &approvals)
        *unnamed += !string_list_has(&named, *approval);
    return reviews;
}
