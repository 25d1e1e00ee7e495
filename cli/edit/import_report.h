/* The plan that `import` shows before it asks. */
#pragma once

#include "cli/edit/config_edit.h"
#include "core/link/planned.h"

/* Says on stderr which files and entries could not be read. Returns how many files. */
size_t report_unreadable(const struct config_edit *config, const found_list *found);

/* One row for each server of mcpconf.yaml that an entry becomes. */
void report_servers(const struct config_edit *config, const struct import_plan *plan);

/* For each client's file: what changes, what stays and why, and which secrets leave it. */
void report_files(const struct config_edit *config, const struct import_plan *plan,
                  const found_list *found);

/* What --share adds to each client's file. Returns how many entries that is. */
size_t report_shared(const struct import_plan *plan, const found_list *found);
