/* The steps that `import` and `add` share. */
#pragma once

#include "cli/edit/secrets.h"
#include "core/link/import_plan.h"

/* Makes the plan, and its edits in memory. It dies if any cannot be proved right. */
void importing_prepare(struct config_edit *config, struct import_plan *plan, found_list *found);

/* Stores the secrets, and then saves the files. */
void importing_commit(struct config_edit *config, const struct import_plan *plan);

/* Prints the names of the new secrets, and their store. */
void importing_tell_of_secrets(const struct config_edit *config, const struct import_plan *plan);

/* The plan that `import` shows before it asks: import_report.c. */

/* Says on stderr which files and entries could not be read. Returns how many files. */
size_t report_unreadable(const struct config_edit *config, const struct import_plan *plan);

/*
 * Prints the servers that the entries become, their secrets, and for each client's file what
 * changes, what stays and why. Returns whether the import changes anything.
 */
bool report_plan(struct config_edit *config, const struct import_plan *plan);
