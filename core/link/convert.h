/* Rewriting a client's entry as one for mcpconf.yaml that means the same, with no secret in it. */
#pragma once

#include "core/link/extract.h"
#include "core/resolve/lookup.h"
#include "core/resolve/resolve.h"

struct conversion {
    struct scope scope; /* with the entry to convert */
    struct secret_extractor *extractor;
    bool reads_shell; /* Its references mean the shell's variables, and not the stored ones. */
                      /* The conversion sets these. */
    const char *needs_client; /* why only its client can give one of its values, or NULL */
    text_list literal_secrets;
};

json_t *convert_entry(struct conversion *conversion);

/* Whether converting the entry would take a secret out of it. */
bool entry_has_literal_secret(const struct result *result, const struct entry *entry);
