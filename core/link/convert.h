/* Rewriting a client's entry as one for mcpconf.yaml that means the same, with no secret in it. */
#pragma once

#include "core/link/extract.h"
#include "core/resolve/lookup.h"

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

/* The same for some keys of an entry in the client's dialect. */
bool keys_have_literal_secret(const struct request *request, const struct client *client,
                              json_t *keys);

/*
 * Splits a whole command line into `command` and `args`, moves any leading NAME=VALUE to `env`, and
 * drops the `cmd /c` of Windows. Takes a well-formed entry. Returns why that cannot be done, or
 * NULL.
 */
const char *command_line_mend(const struct node **entry);
