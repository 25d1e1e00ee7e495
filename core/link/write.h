/* Making a plan's edits to mcpconf.yaml in memory, and proving them. */
#pragma once

#include "core/edit/saved.h"
#include "core/link/planned.h"

/*
 * Puts the servers into the profile's mcpconf.yaml, or those of a folder into the main one; the two
 * may be the same. Then it checks that each new one resolves from there to what its clients had,
 * and returns the name of one that does not, or NULL.
 */
const char *plan_write(const struct import_plan *plan, struct saved_file *own_file,
                       struct saved_file *main_file);
