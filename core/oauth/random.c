#include "core/oauth/random.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/base/base64.h"

const char *random_word(size_t bytes)
{
    char *random = arena_alloc(bytes);
    /* It fails only on a kernel that is too old to run us at all. */
    if (getentropy(random, bytes) < 0)
        abort();
    return base64url_of((struct text){random, bytes});
}
