/* Which clients get a server, for `ls`, `show` and the explanation. */
#pragma once

#include "core/config/entry.h"

/* Each client that gets it -> its name there. JSON's null if all get it under its own name. */
json_t *recipients_of(const struct entry *entry);

/* Like "all", "claude, codex (as gh)" or "all but codex". `name` is the server's own. */
const char *recipients_label(const json_t *recipients, const char *name);
