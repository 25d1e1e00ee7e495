/* Deciding which server of mcpconf.yaml each found entry becomes. Nothing here changes a file. */
#pragma once

#include "core/link/planned.h"

/*
 * Merges each found server into an equal one of the result's profile, or plans a new one. It sets
 * that server's `own_name`, or its `problem`, or says in `stays_because` why it is not taken.
 */
void plan_make(struct import_plan *plan, const struct result *result, found_list *found);
