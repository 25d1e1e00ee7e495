/* Findings about an entry's `only` and `clients`, where a slip would pass in silence. */
#pragma once

#include "core/config/entry.h"

/* Checks the entry and each change to it. */
void client_keys_check(const struct entry *entry, struct findings *findings);
