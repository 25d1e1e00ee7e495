/* One string of a client's entry, rewritten to mean the same in mcpconf.yaml. */
#pragma once

#include "core/import/extract.h"
#include "core/resolve/lookup.h"

struct conversion {
    struct scope scope;
    struct secret_extractor *extractor;
    const char *needs_editor; /* a reference that the client answers by itself, if there is one */
};

/* References become portable, secrets become references, and the home becomes ${userHome}. */
struct text convert_string(struct conversion *conversion, const struct node *string,
                           const struct place *place);
