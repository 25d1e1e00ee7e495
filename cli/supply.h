/* How a command gets secrets: from the daemon's memory, else by fetching and leaving them there. */
#pragma once

#include "cli/options.h"
#include "core/start/fetching.h"

enum prompting { MAY_PROMPT, NEVER_PROMPTS };

struct fetch_options fetch_options_for(const struct invocation *invocation,
                                       const struct state *state, enum prompting prompting);

/* Drops a name, or with NULL the whole profile, from the cache of each of this state's daemons. */
void forget_secrets(const struct state *state, const char *profile_folder, const char *name);
