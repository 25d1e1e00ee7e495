/* The steps that `import` and `add` share. */
#pragma once

#include "cli/edit/secret_store.h"
#include "core/link/import_plan.h"

/* Makes the plan, and its edits in memory. False, after a message, if any cannot be proved right.
 */
bool importing_prepare(struct config_edit *config, struct import_plan *plan, found_list *found,
                       const struct manager *store);

/* Stores the secrets, and then saves the files. */
enum exit_status importing_commit(struct config_edit *config, const struct import_plan *plan,
                                  const struct manager *store);

/* Prints the names of the new secrets, and their store. */
void importing_tell_of_secrets(const struct config_edit *config, const struct import_plan *plan,
                               const struct manager *store);
