/* The last step of `import --link` and `import --clean`: changing the clients' files. */
#pragma once

#include "cli/edit/config_edit.h"
#include "core/link/import_plan.h"

/* Call it only once the servers and their secrets are saved. False after a message. */
bool move_in(const struct config_edit *config, const struct import_plan *plan,
             const found_list *found);
