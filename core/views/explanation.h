/* Describes a result for programs and for people, with no secret's value. */
#pragma once

#include "core/base/json.h"
#include "core/resolve/resolve.h"

/* A string of the entry with its references as written, and its likely secrets masked. */
struct text written_masked(const struct entry *entry, struct text text, const struct place *place);

/*
 * The host that an entry's secrets are sent to, with its references as written. It is NULL for a
 * local server.
 */
const char *written_host(const struct entry *entry);

/*
 * Maps each client that gets the server to its name there. It is JSON's null if all get it under
 * its own name.
 */
json_t *recipients_of(const struct entry *entry);

/* Like "all", "claude, codex (as gh)" or "all but codex". */
const char *recipients_label(const struct entry *entry);

json_t *explain_json(const struct result *result);

enum colouring { WITHOUT_COLOUR, WITH_COLOUR };

struct text explain_text(const struct result *result, enum colouring colouring);

/* Prints only the errors and warnings, and the notes about `client` if one is named. */
struct text explain_problems(const struct findings *findings, const char *client,
                             enum colouring colouring);
