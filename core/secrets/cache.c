#include "core/secrets/cache.h"

#include <stdlib.h>

#include "core/base/digest.h"

const char *cache_key_prefix(const char *profile_folder, const char *name)
{
    return format("%.*s%.*s", CACHE_PART_DIGITS, digest_of(text_of(profile_folder)),
                  CACHE_PART_DIGITS, name ? digest_of(text_of(name)) : "");
}

/* Two flags and the time on one line, and then the text. */
struct text cached_secret_encode(const struct cached_secret *cached)
{
    struct buffer encoded = {0};
    buffer_add_string(
        &encoded, format("%d%d%.3f\n", cached->has_failed, cached->lasts_for_run, cached->seconds));
    buffer_add(&encoded, cached->text);
    return buffer_text(&encoded);
}

bool cached_secret_decode(struct text encoded, struct cached_secret *cached)
{
    const struct text head = text_take_until(&encoded, '\n');
    if (head.size < 3)
        return false;
    *cached =
        (struct cached_secret){head.data[0] == '1', encoded,
                               strtod(text_string(text_after(head, 2)), NULL), head.data[1] == '1'};
    return true;
}
