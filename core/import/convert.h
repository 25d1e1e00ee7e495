/* Rewriting a client's entry as one for mcpconf.yaml that means the same, with no secret in it. */
#pragma once

#include "core/import/extract.h"
#include "core/resolve/lookup.h"

struct conversion {
    struct scope scope; /* with the entry to convert */
    struct secret_extractor *extractor;
    const char *needs_editor; /* set to a reference that only the client can answer, if any */
};

json_t *convert_entry(struct conversion *conversion);
