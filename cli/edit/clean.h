/* `import --clean`: taking imported servers out of their clients' files. */
#pragma once

#include "core/import/found.h"

/* Call it only once the servers and their secrets are saved. False after a message. */
bool clean_files(const found_list *found);
