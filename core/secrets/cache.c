#include "core/secrets/cache.h"

#include <stdlib.h>

#include "core/base/digest.h"
#include "core/base/path.h"

#define REVISIONS_FILE "revisions"

/* The file has a line for each item that has changed: its digest and revision, as a key starts. */
enum { LINE_DIGITS = ITEM_DIGITS + REVISION_DIGITS };

int cache_read_revisions(const struct state *state, struct files *files, struct text *revisions)
{
    struct file file = {.content = text_of("")};
    const int error = files_read(files, path_join(state->folder, REVISIONS_FILE), &file);
    *revisions = file.content;
    return file_is_absent(error) ? 0 : error;
}

/* The profile is no part of it, since several profiles may name one item of a manager. */
static const char *item_digest(const struct secret *secret)
{
    const char *item = secret->address ? secret->address : join(&secret->command, "\n");
    return digest_of(text_of(format("%s://%s", secret->manager->name, item)));
}

/* Takes a key or an item's digest. An item with no line has never changed. */
static const char *revision_digits(struct text revisions, const char *item)
{
    while (revisions.size > 0) {
        const struct text line = text_take_until(&revisions, '\n');
        if (line.size == LINE_DIGITS && memcmp(line.data, item, ITEM_DIGITS) == 0)
            return line.data + ITEM_DIGITS;
    }
    return "00000000";
}

const char *cache_key(const struct secret *secret, struct text revisions, const char *request)
{
    const char *item = item_digest(secret);
    return format("%.*s%.*s%.*s", ITEM_DIGITS, item, REVISION_DIGITS,
                  revision_digits(revisions, item), CACHE_KEY_DIGITS - LINE_DIGITS,
                  digest_of(text_of(request)));
}

bool cache_key_is_current(const char *key, struct text revisions)
{
    return memcmp(key + ITEM_DIGITS, revision_digits(revisions, key), REVISION_DIGITS) == 0;
}

static int raise_revision(const struct state *state, const char *item)
{
    struct text old;
    const int error = cache_read_revisions(state, &(struct files){0}, &old);
    if (error < 0)
        return error;
    const unsigned next = (unsigned)strtoul(revision_digits(old, item), NULL, 16) + 1;
    struct buffer new = {0};
    buffer_format(&new, "%.*s%0*x\n", ITEM_DIGITS, item, REVISION_DIGITS, next);
    while (old.size > 0) {
        const struct text line = text_take_until(&old, '\n');
        if (line.size == LINE_DIGITS && memcmp(line.data, item, ITEM_DIGITS) != 0)
            buffer_format(&new, "%s\n", text_string(line));
    }
    return state_replace(state, path_join(state->folder, REVISIONS_FILE), buffer_text(&new),
                         SURVIVES_CRASH);
}

int cache_outdate(const struct state *state, const struct secret *secret)
{
    if (!secret || !secret->manager || !secret->manager->command)
        return 0;
    int *lock = arena_fd();
    int error = state_lock(state, lock);
    if (error == 0)
        error = raise_revision(state, item_digest(secret));
    private_unlock(lock);
    return error;
}

/* Two flags and the time on one line, and then the text. */
struct text cached_secret_encode(const struct cached_secret *cached)
{
    struct buffer encoded = {0};
    buffer_format(&encoded, "%d%d%.3f\n", cached->has_failed, cached->lasts_for_run,
                  cached->seconds);
    buffer_add(&encoded, cached->text);
    return buffer_text(&encoded);
}

bool cached_secret_decode(struct text encoded, struct cached_secret *cached)
{
    const struct text head = text_take_until(&encoded, '\n');
    if (head.size < 3)
        return false;
    const double seconds = strtod(text_string(text_after(head, 2)), NULL);
    *cached = (struct cached_secret){head.data[0] == '1', encoded, seconds, head.data[1] == '1'};
    return true;
}
