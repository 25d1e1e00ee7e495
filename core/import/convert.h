/* Rewriting a client's entry as one for mcpconf.yaml that means the same, with no secret in it. */
#pragma once

#include "core/import/extract.h"
#include "core/resolve/lookup.h"
#include "core/resolve/resolve.h"

struct conversion {
    struct scope scope; /* with the entry to convert */
    struct secret_extractor *extractor;
    bool reads_shell; /* Its references mean the shell's variables, and not the stored ones. */
    const char *needs_editor; /* set to a reference that only the client can answer, if any */
};

json_t *convert_entry(struct conversion *conversion);

/* Whether converting the entry would take a secret out of it. */
bool entry_has_literal_secret(const struct result *result, const struct entry *entry);
