#include "core/secrets/cache.h"

#include <stdlib.h>

#include "core/base/digest.h"

const char *vault_key_start(const char *profile_folder, const char *name)
{
    return format("%.*s%.*s", VAULT_PART_DIGITS, digest_of(text_of(profile_folder)),
                  VAULT_PART_DIGITS, name ? digest_of(text_of(name)) : "");
}

/* Two flags and the time on one line, and then the text. */
struct text outcome_encode(const struct outcome *outcome)
{
    struct buffer encoded = {0};
    buffer_add_string(&encoded, format("%d%d%.3f\n", outcome->has_failed, outcome->stays_while_held,
                                       outcome->seconds));
    buffer_add(&encoded, outcome->text);
    return buffer_text(&encoded);
}

bool outcome_decode(struct text encoded, struct outcome *outcome)
{
    const struct text head = text_take_until(&encoded, '\n');
    if (head.size < 3)
        return false;
    *outcome =
        (struct outcome){head.data[0] == '1', encoded,
                         strtod(text_string(text_after(head, 2)), NULL), head.data[1] == '1'};
    return true;
}
