/* `import --clean`: taking imported servers out of their clients' files. */
#pragma once

#include "core/import/found.h"

/* How many of the file's servers would be taken out, once a plan has judged them. */
size_t clean_count(const struct found_file *file);

/* Call it only once the servers and their secrets are saved. False after a message. */
bool clean_files(const found_list *found);
