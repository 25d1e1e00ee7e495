/* `import --clean`: taking imported servers out of their clients' files. */
#pragma once

#include "cli/edit/config_edit.h"
#include "core/import/plan.h"

/* How many of the file's servers would leave it. */
size_t clean_count(const struct import_plan *plan, const struct found_file *file);

/* Only once the servers and their secrets are saved. False after a message. */
bool clean_file(const struct import_plan *plan, const struct found_file *file);
